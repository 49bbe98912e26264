package config

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/org/review/pkg/internal/review"
)

// A Rule is one entry of `rules`.
type Rule struct {
	Paths Globs  `json:"paths,omitempty" yaml:"paths" jsonschema_description:"The files that it is about. Without any, all files."`
	Text  string `json:"text" yaml:"text" jsonschema_description:"What must hold there, or a fact that a finding is checked against."`

	// Source is the file that has it, and Line where its text begins.
	Source string `json:"-" yaml:"-"`
	Line   int    `json:"-" yaml:"-"`
}

func (r *Rule) decode(name string, node *yaml.Node) error {
	if err := decodeStruct(name, "an entry of rules", node, reflect.ValueOf(r).Elem()); err != nil {
		return err
	}
	if strings.TrimSpace(r.Text) == "" {
		return at(name, node, "a rule has no text").Hintf("write `text:` under `paths:`, with no dash of its own")
	}
	r.Source = name
	for pair := range slices.Chunk(node.Content, 2) {
		switch key, value := pair[0], pair[1]; {
		case key.Value == "paths" && len(r.Paths) == 0:
			return at(name, key, "a rule's paths are empty").Hintf("list some, or remove `paths` for a rule about all files")
		case key.Value == "text" && value.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
			r.Line = value.Line + 1
		case key.Value == "text":
			r.Line = value.Line
		}
	}
	return nil
}

// BesideRules writes out all that a file sets but its rules. It is nil for a file that has none.
func (l Layer) BesideRules() []byte {
	if len(l.Rules) == 0 {
		return nil
	}
	set := map[string]json.RawMessage{}
	for field, value := range reflect.ValueOf(l.File).Fields() {
		if key := field.Tag.Get("yaml"); key != "rules" && l.Sets(key) {
			set[key], _ = json.Marshal(value.Interface()) // the types are plain
		}
	}
	data, _ := json.Marshal(set)
	return data
}

// PassPaths has the paths that a pass is for, by the pass's name in lower case.
type PassPaths map[string]Globs

func (p *PassPaths) decode(name string, node *yaml.Node) error {
	if node.Kind != yaml.MappingNode {
		return at(name, node, "pass-paths takes lines of pass: paths").Hintf(`write each without a dash, as in tenancy: ["db/", "api/"]`)
	}
	*p = PassPaths{}
	for pair := range slices.Chunk(node.Content, 2) {
		var globs Globs
		if err := decodeNode(name, "pass-paths", pair[1], reflect.ValueOf(&globs).Elem()); err != nil {
			return err
		}
		pass := strings.ToLower(strings.TrimSpace(pair[0].Value))
		switch _, twice := (*p)[pass]; {
		case !passName.MatchString(pass):
			return at(name, pair[0], "pass-paths: %.60q is not a pass's name", pair[0].Value).Hintf(`write the pass first, as in tenancy: ["db/", "api/"]`)
		case pass == "standard" || pass == "adversarial":
			return at(name, pair[0], "pass-paths: the %s pass always runs", pass).Hintf("remove that line; `exclude` leaves paths out of every pass")
		case twice:
			return at(name, pair[0], "pass-paths: %s is set twice", pass).Hintf("keep one of them")
		case len(globs) == 0:
			return at(name, pair[0], "pass-paths: %s has no paths, so it would never run", pass).Hintf("list some, or take the pass out of `passes`")
		}
		(*p)[pass] = globs
	}
	return nil
}

// Unused warns of each name that is not among the passes.
func (p PassPaths) Unused(in Reviewing) (warnings []string) {
	passes, _ := in.ParsePasses() // the inputs are checked
	for _, name := range slices.Sorted(maps.Keys(p)) {
		if !slices.ContainsFunc(passes, func(pass review.Pass) bool { return strings.EqualFold(pass.Name, name) }) {
			warnings = append(warnings, "pass-paths names "+name+", which is not in `passes` and so never runs; add it there, or correct the name")
		}
	}
	return warnings
}

// Select leaves out each pass whose paths the change does not touch. If that would
// leave no model to read the change, every pass runs.
func (p PassPaths) Select(passes []review.Pass, files []review.File) []review.Pass {
	kept := slices.DeleteFunc(slices.Clone(passes), func(pass review.Pass) bool {
		globs, limited := p[strings.ToLower(pass.Name)]
		return limited && !slices.ContainsFunc(files, func(f review.File) bool { return globs.MatchSide(f.Old) || globs.MatchSide(f.New) })
	})
	if !review.HasModel(kept) {
		return passes
	}
	return kept
}
