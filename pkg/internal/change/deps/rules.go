package deps

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"

	"github.com/org/review/pkg/internal/review"
)

//go:embed rules.yml
var builtinRules []byte

type rule struct {
	Kind         string   `yaml:"kind"`
	Repositories []string `yaml:"repositories"`
	Paths        []string `yaml:"paths"`
	Except       []string `yaml:"except"`

	// For the kind "git": a repository on the same server, and the submodule or
	// file that pins it. Pattern's one group finds the commit in that file.
	Source  string `yaml:"source"`
	Pin     string `yaml:"pin"`
	Pattern string `yaml:"pattern"`

	commit *regexp.Regexp
}

// finders turn the files that a rule matched into sources, by the rule's kind.
var finders = map[string]func(*staging, context.Context, rule, []review.File) []source{
	"go":        (*staging).goSources,
	"npm":       (*staging).npmSources,
	"submodule": (*staging).submoduleSources,
	"git":       (*staging).namedSource,
}

func parseRules(data []byte) ([]rule, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	var rules []rule
	if err := decoder.Decode(&rules); err != nil {
		return nil, err
	}
	for i := range rules {
		if err := rules[i].prepare(); err != nil {
			return nil, fmt.Errorf("rule %d: %w", i+1, err)
		}
	}
	return rules, nil
}

func (r *rule) prepare() (err error) {
	if finders[r.Kind] == nil || len(r.Repositories) == 0 || len(r.Paths) == 0 {
		return fmt.Errorf("it needs repositories, paths, and a kind of go, npm, submodule or git, not %q", r.Kind)
	}
	for _, glob := range slices.Concat(r.Repositories, r.Paths, r.Except) {
		if !doublestar.ValidatePattern(glob) {
			return fmt.Errorf("%q is not a glob", glob)
		}
	}
	if r.Kind != "git" {
		return nil
	}
	if !validRepository(r.Source) || r.Pin == "" {
		return fmt.Errorf("it needs a pin, and a source such as owner/name, not %q", r.Source)
	}
	if r.Pattern == "" {
		r.Pattern = `\b([0-9a-f]{40})\b`
	}
	if r.commit, err = regexp.Compile(r.Pattern); err != nil || r.commit.NumSubexp() != 1 {
		return fmt.Errorf("%q is not a regular expression with one group", r.Pattern)
	}
	return nil
}

// matching returns the changed files to which the rule applies.
func (r rule) matching(repository string, files []review.File) []review.File {
	if !slices.ContainsFunc(r.Repositories, func(glob string) bool {
		return doublestar.MatchUnvalidated(strings.ToLower(glob), strings.ToLower(repository))
	}) {
		return nil
	}
	var matched []review.File
	for _, f := range files {
		matches := func(glob string) bool { return doublestar.MatchUnvalidated(glob, f.Path()) }
		if slices.ContainsFunc(r.Paths, matches) && !slices.ContainsFunc(r.Except, matches) {
			matched = append(matched, f)
		}
	}
	return matched
}
