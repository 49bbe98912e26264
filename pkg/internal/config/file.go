package config

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/reviewer/static"
)

// DefaultPolicyDir is the default of policy-dir.
const DefaultPolicyDir = ".github/codex-review"

// FileName is the name of the repository's configuration, in the policy directory.
const FileName = "config.yml"

// ProjectPrompt is the name of the file that every pass is given.
const ProjectPrompt = "policy.md"

// File is config.yml.
type File struct {
	Exclude       Globs         `json:"exclude" yaml:"exclude" jsonschema_description:"Paths that are listed in the comment, and not reviewed."`
	Strictness    Level         `json:"strictness,omitempty" yaml:"strictness" jsonschema:"enum=high,enum=normal,enum=low,default=normal" jsonschema_description:"How much a blocker must weigh to block. With high, nothing is weighed and every blocker blocks."`
	Incremental   bool          `json:"incremental" yaml:"incremental" jsonschema:"default=true" jsonschema_description:"Whether a later round reviews only the push. With false, every round reviews the whole change."`
	ConvergeAfter Count         `json:"converge-after" yaml:"converge-after" jsonschema:"minimum=0,default=0" jsonschema_description:"After this many rounds that each fixed a blocker, a new blocker on unchanged lines becomes a follow-up. 0 means never."`
	MaxRebuttals  Count         `json:"max-rebuttals" yaml:"max-rebuttals" jsonschema:"minimum=0,default=3" jsonschema_description:"Rounds that rebuttals can open for one content, and as many for edits of the title or description."`
	Override      Role          `json:"override" yaml:"override" jsonschema:"enum=write,enum=maintain,enum=admin,enum=off,default=maintain" jsonschema_description:"The least role that may override."`
	Bots          []int64       `json:"bots" yaml:"bots" jsonschema_description:"User ids of bots whose pull requests are reviewed unasked."`
	AutoMergeBots bool          `json:"auto-merge-bots" yaml:"auto-merge-bots" jsonschema:"default=false" jsonschema_description:"Whether those bots' pull requests may be auto-merged."`
	Merge         Merger        `json:"merge" yaml:"merge" jsonschema:"enum=person,enum=agent,default=person" jsonschema_description:"With agent, a posted review can be an approval."`
	DeepLabel     string        `json:"deep-label" yaml:"deep-label" jsonschema:"default=deep-review" jsonschema_description:"The label that moves a pull request from the cheap tier to an agent."`
	DeepPaths     Globs         `json:"deep-paths" yaml:"deep-paths" jsonschema_description:"Paths that do the same when they change."`
	SkipLabels    []string      `json:"skip-labels" yaml:"skip-labels" jsonschema_description:"Labels that skip an advisory run. They never skip the gate."`
	ContextWindow Window        `json:"context-window" yaml:"context-window" jsonschema:"minimum=0,default=0" jsonschema_description:"How many tokens the model holds. 0 means as many as the engine knows it to."`
	BatchBytes    BatchSize     `json:"batch-bytes" yaml:"batch-bytes" jsonschema:"oneof_type=string;integer" jsonschema_description:"The most of the diff that goes into one prompt. By default 200 KB, or what fills a quarter of context-window if that is less."`
	Branches      Branches      `json:"branches,omitempty" yaml:"branches" jsonschema_description:"Targets that are reviewed beside the default branch, such as release/*."`
	Stacked       bool          `json:"stacked,omitempty" yaml:"stacked" jsonschema:"default=false" jsonschema_description:"Whether a pull request that targets another open one's branch is reviewed."`
	Imports       []static.Rule `json:"imports" yaml:"imports" jsonschema_description:"Import rules, which the static pass enforces."`

	Conventions bool      `json:"conventions" yaml:"conventions" jsonschema:"default=true" jsonschema_description:"Whether files such as REVIEW.md and AGENTS.md are read. With false, none outside policy-dir is."`
	Rules       []Rule    `json:"rules,omitempty" yaml:"rules" jsonschema_description:"Rules and facts, each for some paths."`
	PassPaths   PassPaths `json:"pass-paths,omitempty" yaml:"pass-paths" jsonschema_description:"The paths that a change must touch for a pass to run, by the pass's name. standard and adversarial always run."`

	Extends Source   `json:"extends,omitempty" yaml:"extends" jsonschema_description:"A shared policy, as OWNER/NAME[/DIR][@REF] on the same server. Its files apply first, and this file's keys win."`
	Inputs  Defaults `json:"inputs,omitempty" yaml:"inputs" jsonschema_description:"Defaults for the inputs that shape a review. An input or flag that is given wins."`

	// Warnings are about patterns that are valid, and probably not what was meant.
	Warnings []string `json:"-" yaml:"-"`
}

// DefaultFile is what holds without a config.yml, or with a broken one.
func DefaultFile() File {
	return File{Strictness: "normal", Incremental: true, Conventions: true, MaxRebuttals: 3, Override: "maintain", Merge: "person", DeepLabel: "deep-review"}
}

// Globs are doublestar patterns over paths from the repository's root.
type Globs []Glob

// Match returns the first pattern that matches the path, or "". The path is a
// file's, unless it ends in a slash, as a submodule's does.
func (globs Globs) Match(path string) Glob {
	path, directory := strings.CutSuffix(path, "/")
	for _, glob := range globs {
		if doublestar.MatchUnvalidated(string(glob), path) && (directory || doublestar.MatchUnvalidated(glob.forFiles(), path)) {
			return glob
		}
	}
	return ""
}

// MatchSide reports whether a pattern matches one end of a changed file.
func (globs Globs) MatchSide(side review.Side) bool {
	const submodule = 0o160000
	if side.Mode == submodule {
		side.Path += "/"
	}
	return side.Path != "" && globs.Match(side.Path) != ""
}

// openEnd finds a "/**" that ends a pattern, or a choice in the braces that end it.
var openEnd = regexp.MustCompile(`/\*\*/?((?:,[^{}]*)?\}*)$`)

// forFiles makes "build/**" ask for something inside build. To doublestar it also
// matches build itself, which would take a script of that name for the directory.
func (g Glob) forFiles() string {
	pattern := string(g)
	for openEnd.MatchString(pattern) {
		pattern = openEnd.ReplaceAllString(pattern, "/**/*$1")
	}
	return pattern
}

// windowsPath finds a backslash that has nothing to escape.
var windowsPath = regexp.MustCompile(`(^|[^\\])\\([\pL\d_]|\*\*)`)

// A Glob is one pattern. "dir/" stands for "dir/**", as it does in .gitignore.
type Glob string

// UnmarshalText implements encoding.TextUnmarshaler.
func (g *Glob) UnmarshalText(text []byte) error {
	pattern := strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(string(text)), "./"), "/")
	if strings.HasSuffix(pattern, "/") {
		pattern += "**"
	}
	switch {
	case strings.HasPrefix(pattern, "!"):
		return fmt.Errorf("%q is a negated pattern, which is not supported; list only the paths to match", text)
	case static.Joined(pattern):
		return fmt.Errorf(`%q is several patterns in one; write them as ["a/**", "b/**"]`, text)
	case windowsPath.MatchString(pattern):
		return fmt.Errorf("%q has a backslash between its directories; write a slash", text)
	case pattern == "" || !doublestar.ValidatePattern(pattern):
		return fmt.Errorf(`%q is not a pattern such as "vendor/**"`, text)
	}
	*g = Glob(pattern)
	return nil
}

// A Count is a whole number that is not negative.
type Count int

// Validate refuses a negative count.
func (c Count) Validate() error {
	if c < 0 {
		return fmt.Errorf("%d is below zero", c)
	}
	return nil
}

// Role is the least role that may override, or "off".
type Role string

var roles = map[Role]review.Role{"write": review.RoleWrite, "maintain": review.RoleMaintain, "admin": review.RoleAdmin, "off": review.RoleNone}

// UnmarshalText implements encoding.TextUnmarshaler.
func (r *Role) UnmarshalText(text []byte) error {
	return choose(r, text, "write", "maintain", "admin", "off")
}

// Least returns the role, or review.RoleNone for "off".
func (r Role) Least() review.Role { return roles[r] }

// A Level is a review.Strictness, as a person types it.
type Level string

// UnmarshalText implements encoding.TextUnmarshaler.
func (l *Level) UnmarshalText(text []byte) error { return choose(l, text, "high", "normal", "low") }

// Merger is who has the last word on a merge: "person" or "agent".
type Merger string

// ByAgent lets a posted review be an approval.
const ByAgent Merger = "agent"

// UnmarshalText implements encoding.TextUnmarshaler.
func (m *Merger) UnmarshalText(text []byte) error { return choose(m, text, "person", string(ByAgent)) }

func choose[T ~string](into *T, text []byte, choices ...string) error {
	word := strings.ToLower(strings.TrimSpace(string(text)))
	if !slices.Contains(choices, word) {
		return fmt.Errorf("%q is not one of %s", text, strings.Join(choices, ", "))
	}
	*into = T(word)
	return nil
}

// ParseFile reads config.yml. Its errors name the line.
func ParseFile(name string, data []byte) (File, error) {
	layer, err := ParseLayer(name, data)
	return layer.File, err
}
