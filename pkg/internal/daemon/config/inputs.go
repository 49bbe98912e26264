package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/config"
)

// inputs are some of the action's inputs, by name, as they are written.
type inputs map[string]input

type input struct {
	value string
	line  int
	// flaw is what is wrong with how it is written, or "".
	flaw string
}

// elsewhere has the inputs that the daemon does not take here, each with its hint.
var elsewhere = map[string]string{
	"dry-run":    "move it to the top level of the file",
	"output-dir": "remove it; `reviewd ledger --content` prints a run's report",
}

const actionOnly = "stage input-dir shard admission-digest binary-path download-url download-token workload-identity"

// UnmarshalYAML keeps each value's line. A list is taken as the input's list.
func (in *inputs) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.MappingNode {
		return errors.New("not a mapping")
	}
	*in = inputs{}
	for pair := range slices.Chunk(node.Content, 2) {
		value, found := cmp.Or(pair[1].Alias, pair[1]), input{line: pair[0].Line}
		items := []*yaml.Node{value}
		if value.Kind == yaml.SequenceNode {
			items = value.Content
		}
		var words []string
		for _, item := range items {
			if item = cmp.Or(item.Alias, item); item.Kind != yaml.ScalarNode {
				found.flaw = "takes one value, or a list"
			} else if item.Tag != "!!null" {
				words = append(words, item.Value)
			}
		}
		if _, twice := (*in)[pair[0].Value]; twice {
			found.flaw = "is set twice"
		}
		found.value = strings.Join(words, "\n")
		(*in)[pair[0].Value] = found
	}
	return nil
}

// checkInputs looks at each input by itself, so that an error has a line.
func (s *Settings) checkInputs(path string, in inputs) error {
	var known []string
	for _, described := range config.Describe() {
		known = append(known, described.Name)
	}
	byLine := func(a, b string) int { return in[a].line - in[b].line }
	for _, name := range slices.SortedFunc(maps.Keys(in), byLine) {
		at := func(format string, args ...any) *fault.Error {
			return fault.New("%s, line %d: "+format, append([]any{path, in[name].line}, args...)...)
		}
		switch {
		case !slices.Contains(known, name):
			return at("unknown input %q; the nearest known one is %q", name, config.Nearest(name, known)).Hintf("`review run --help` lists the inputs")
		case slices.ContainsFunc(s.secrets(&config.Inputs{}), func(x secret) bool { return x.name == name }):
			return at("%s is a secret", name).Hintf("put it in a file of its own, and name that under secret-files")
		case elsewhere[name] != "", slices.Contains(strings.Fields(actionOnly), name):
			return at("the daemon does not take %s here", name).Hintf("%s", cmp.Or(elsewhere[name], "remove it; it is for the action alone"))
		case in[name].flaw != "":
			return at("%s %s", name, in[name].flaw).Hintf("correct that line")
		}
		if err := new(Tokens).UnmarshalText([]byte(in[name].value)); name == "max-tokens" && in[name].value != "" && err != nil {
			return at("%s: %w", name, err).Hintf("correct that value")
		}
		if _, err := parseInputs(inputs{name: in[name]}); err != nil {
			return at("%s", strings.TrimPrefix(err.Error(), "--")).Hintf("%s", cmp.Or(fault.From(err).Hint, "correct that value"))
		}
	}
	return nil
}

// parseInputs reads inputs, each from the first set that has it.
func parseInputs(sets ...inputs) (config.Inputs, error) {
	return config.ParseInputs(func(name string) (value string) {
		for _, set := range sets {
			value = cmp.Or(value, set[name].value)
		}
		// The one input that counts tokens can be written as the budget's are.
		if tokens := Tokens(0); name == "max-tokens" && tokens.UnmarshalText([]byte(value)) == nil {
			return strconv.FormatInt(int64(tokens), 10)
		}
		return value
	})
}

func (s *Settings) readInputs(path string) (err error) {
	if err := cmp.Or(s.checkInputs(path, s.Review), s.checkInputs(path, s.Economy)); err != nil {
		return err
	}
	if s.full, err = parseInputs(s.Review); err != nil {
		return fault.New("%s, under review: %w", path, err).Hintf("%s", fault.From(err).Hint)
	}
	cheaper := s.Economy
	if !slices.ContainsFunc(slices.Collect(maps.Values(cheaper)), func(in input) bool { return in.value != "" }) {
		cheaper = inputs{"effort": {value: "low"}}
	}
	if s.economy, err = parseInputs(cheaper, s.Review); err != nil {
		return fault.New("%s, under economy: %w", path, err).Hintf("%s", fault.From(err).Hint)
	}
	if s.economy.Gating != s.full.Gating || s.economy.MaxTokens != s.full.MaxTokens {
		return fault.New("%s: economy changes max-tokens, or what happens on GitHub", path).
			Hintf("keep it to how the review is done, such as effort, model, engine and passes")
	}
	if s.economy.Extends != s.full.Extends {
		return fault.New("%s: economy changes extends, and a change of policy would lift every rejection", path).Hintf("set it under review alone")
	}
	s.full.PricesKept, s.economy.PricesKept = true, true // the ledger is the operator's
	s.full.DryRun, s.economy.DryRun = s.DryRun, s.DryRun
	return nil
}

// Reviewers says in one line who reviews, in the usual or the cheaper settings.
func (s *Settings) Reviewers(economy bool) string {
	in := s.full
	if economy {
		in = s.economy
	}
	passes, _ := in.ParsePasses() // the inputs are checked
	var named []string
	for _, pass := range passes {
		named = append(named, strings.TrimSuffix(pass.Name+"="+pass.Engine+":"+pass.Model, ":"))
	}
	return fmt.Sprintf("%s; effort %s; max-tokens %d; publish %s", strings.Join(named, ", "), in.Effort, in.MaxTokens, strings.ToLower(strings.Join(in.Publish.Items(), ", ")))
}
