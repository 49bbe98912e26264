package config

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/alecthomas/kong"
	"go.yaml.in/yaml/v3"

	"github.com/org/review/pkg/internal/base/fault"
)

// Defaults are config.yml's `inputs`: values as they would be given, by the input's name.
//
// Anyone can publish a repository, and have it cloned. So it can set only the inputs
// that have a `repo` tag, whose value says what to watch for:
//
//	names  it names engines or models, and reaches a program's arguments and settings
//	limit  outside the action, a repository can only lower it
//	free   nothing
type Defaults map[string]string

const repoTag = "repo"

// modelNames leaves out what an engine could take for an option, or expand, as opencode does {file:…}.
var modelNames = regexp.MustCompile(`^\w[\w.@/+\[\]-]*(?:[ \t]*[,=:\n]\s*(?:\w[\w.@/+\[\]-]*)?)*$`)

// declared has the inputs by name. It is only read.
var declared = sync.OnceValue(func() map[string]*kong.Flag { return flagsOf(&Inputs{}) })

func flagsOf[T Inputs | Reviewing](inputs *T) map[string]*kong.Flag {
	flags := map[string]*kong.Flag{}
	for _, flag := range kong.Must(inputs, kong.NoDefaultHelp()).Model.Flags {
		flags[flag.Name] = flag
	}
	return flags
}

// DefaultNames lists the inputs that config.yml can set.
func DefaultNames() (names []string) {
	for _, input := range Describe() {
		if input.InFile {
			names = append(names, input.Name)
		}
	}
	return names
}

// Budget returns those that bound what a whole review may spend.
func (d Defaults) Budget() Defaults {
	budget := maps.Clone(d)
	maps.DeleteFunc(budget, func(name, _ string) bool { return name != "max-tokens" && name != "max-cost-usd" })
	return budget
}

// decode implements selfDecoder.
func (d *Defaults) decode(name string, node *yaml.Node) error {
	if node.Kind != yaml.MappingNode {
		return at(name, node, "inputs takes lines of name: value").Hintf("indent them under it, as in `model: NAME`")
	}
	*d = Defaults{}
	var seen []string
	for pair := range slices.Chunk(node.Content, 2) {
		input := pair[0].Value
		switch flag := declared()[input]; {
		case flag == nil:
			return at(name, pair[0], "inputs: unknown input %q; the nearest known one is %q", input, Nearest(input, slices.Sorted(maps.Keys(declared())))).
				Hintf("inputs takes %s", strings.Join(DefaultNames(), ", "))
		case !flag.Tag.Has(repoTag):
			return at(name, pair[0], "inputs cannot set %s: %s", input, whyNot(flag)).Hintf("give it in the workflow, the daemon's settings or a flag")
		case slices.Contains(seen, input):
			return at(name, pair[0], "%s is set twice", input).Hintf("keep one of them")
		}
		seen = append(seen, input)
		var items []string
		if err := decodeNode(name, input, pair[1], reflect.ValueOf(&items).Elem()); err != nil {
			return err
		}
		value := strings.TrimSpace(strings.Join(items, ","))
		if value == "" {
			continue
		}
		if err := checkDefault(input, value, len(items)); err != nil {
			return at(name, pair[0], "inputs: %s", strings.TrimPrefix(err.Error(), "--")).Hintf("%s", cmp.Or(fault.From(err).Hint, "correct that value"))
		}
		(*d)[input] = value
	}
	return nil
}

func whyNot(flag *kong.Flag) string {
	switch {
	case flag.Target.Type() == reflect.TypeFor[Secret]() || flag.Name == "workload-identity":
		return "a credential does not belong in a file that every reader of the repository has"
	case strings.HasSuffix(flag.Name, "-url"):
		return "a cloned repository could then send its user's key to any address"
	case flag.Name == "sandbox":
		return "a cloned repository could then have its own code run"
	case flag.Name == "extends":
		return "that is a key of its own, at the top of this file"
	case slices.Contains([]string{"policy-dir", "policy-source", "max-git-bytes", "min-free-bytes", "max-diagnostic-bytes"}, flag.Name):
		return "it is needed before this file is read"
	case strings.Contains(flag.Name, "-path") || strings.HasSuffix(flag.Name, "-dir") || flag.Name == "codex-home":
		return "a cloned repository could then choose what is read, written or run on its user's machine"
	}
	return "it does not shape the review, and belongs to whoever runs it"
}

// checkDefault looks at one value by itself, so that an error has a line.
func checkDefault(input, value string, items int) error {
	switch {
	case items > 1 && input != "passes" && input != "prices":
		return fault.New("%s takes one value", input)
	case declared()[input].Tag.Get(repoTag) == "names" && !modelNames.MatchString(value):
		return fault.New("%s has %.100q, which is no name of a pass, engine or model", input, value).
			Hintf("a name has letters, digits and . _ - / @ +, and starts with a letter or a digit")
	}
	_, err := ParseInputs(func(name string) string { return Defaults{input: value}[name] })
	return err
}

// AfterApply is called by kong. It notes which inputs were given, by a flag or a
// variable, since one that is given wins even where it has its default value.
func (r *Reviewing) AfterApply(parsed *kong.Context) error {
	for _, element := range parsed.Path {
		if element.Flag != nil {
			r.Give(element.Flag.Name)
		}
	}
	return nil
}

// Give keeps config.yml from changing these inputs.
func (r *Reviewing) Give(names ...string) { r.Given = slices.Concat(r.Given, names) }

// Adopt returns the inputs with a repository's defaults for those that were not
// given. The warnings name the defaults that, unknown to their author, are not taken.
func (r Reviewing) Adopt(d Defaults) (_ Reviewing, warnings []string, err error) {
	if len(d) == 0 {
		return r, nil, nil
	}
	adopted := r
	flags := flagsOf(&adopted)
	for _, name := range slices.Sorted(maps.Keys(d)) {
		flag := flags[name]
		if flag == nil || !flag.Tag.Has(repoTag) || name == "model" && r.leavesVendorOf(d["engine"]) {
			continue
		}
		before := reflect.ValueOf(flag.Target.Interface())
		if err := flag.Parse(kong.ScanFromTokens(kong.Token{Type: kong.FlagValueToken, Value: d[name]}), flag.Target); err != nil {
			return r, nil, fault.Usagef("inputs in %s: %w", FileName, err)
		}
		if slices.Contains(r.Given, name) {
			// A flag is typed for one run. A workflow's line stays, and parts the gate from the terminal.
			if r.InAction && !flag.Target.Equal(before) {
				warnings = append(warnings, fmt.Sprintf("%s in %s is not taken, since this workflow gives another; to use it, remove %[1]s from the workflow", name, FileName))
			}
			flag.Target.Set(before)
		} else if why := r.refusal(flag, before); why != "" {
			flag.Target.Set(before)
			warnings = append(warnings, fmt.Sprintf("%s in %s is not taken, since %s; to use it, set %[1]s where the review is started", name, FileName, why))
		}
	}
	adopted.KeyEngine = r.keyEngine()
	if err := cmp.Or(adopted.checkWhoseKey(), adopted.Check()); err != nil {
		return r, nil, fault.From(fmt.Errorf("with the inputs in %s, %w", FileName, err))
	}
	return adopted, warnings, nil
}

// leavesVendorOf reports whether the engine that was given cannot run the models of the file's.
func (r Reviewing) leavesVendorOf(engine string) bool {
	return slices.Contains(r.Given, "engine") && partVendors(engine, string(r.Engine))
}

// refusal says why a value that has just been set would spend more than whoever pays has
// allowed, or cannot go with what they chose. Otherwise it is "".
func (r Reviewing) refusal(flag *kong.Flag, before reflect.Value) string {
	switch {
	case flag.Name == "prices" && (slices.Contains(r.Given, "max-cost-usd") || r.PricesKept):
		return "a budget that was set elsewhere rests on them"
	case flag.Tag.Get(repoTag) == "limit" && !r.InAction && flag.Target.Int() > before.Int():
		return "only in the action can a repository raise a limit"
	case flag.Name == "parallel-passes" && flag.Target.Bool() && r.Sandbox == WorkspaceWrite:
		return "it needs sandbox read-only"
	}
	return ""
}

// keyEngine is the engine that api-key, base-url, api-headers and workload-identity are for.
func (r Reviewing) keyEngine() Word { return cmp.Or(r.KeyEngine, r.Engine) }

// checkWhoseKey refuses to guess. If config.yml moves to another vendor, a lone api-key
// may be that vendor's, or the default engine's; a wrong guess would hand it to a stranger.
func (r Reviewing) checkWhoseKey() error {
	vendor := vendorOf(string(r.Engine))
	unnamed := r.APIKey != "" || r.BaseURL != "" || r.APIHeaders != "" || r.WorkloadIdentity != ""
	if vendor == "" || vendor == vendorOf(string(r.keyEngine())) || !unnamed || r.GivenAccess(vendor).APIKey != "" {
		return nil
	}
	return fault.Usagef("the engine is %s, and nothing says that api-key and base-url are for its vendor", r.Engine).
		Hintf("give that vendor's key as %s-api-key, or give engine beside api-key", vendor)
}
