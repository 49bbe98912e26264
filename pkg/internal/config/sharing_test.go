package config

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/engine/engines"
)

func TestSourcesAsPeopleTypeThem(t *testing.T) {
	for typed, want := range map[string]Source{
		"acme/policy": "acme/policy", " acme/policy/ \n": "acme/policy", "acme/policy.git": "acme/policy", "acme/.github": "acme/.github",
		"acme/policy.js/.github/go/@release/v1": "acme/policy.js/.github/go@release/v1", "acme_emu/p/règles d'or": "acme_emu/p/règles d'or",

		"acme": "", "acme/..": "", "acme/policy/../other": "", "acme/policy/.": "", "acme/policy//go": "", "acme/policy@": "", "acme/policy@a b": "",
		"https://user:hunter2@example.com/acme/policy": "", "example.com/acme/policy": "", "git@example.com:acme/policy.git": "", "../policy": "",
		"/acme/policy": "", `acme\policy`: "", "acme/a, acme/b": "", "acme/a\nacme/b": "", "acme/policy?x=1": "", "acme/policy#v1": "", "acme/%2e%2e": "",
	} {
		var got Source
		if err := got.UnmarshalText([]byte(typed)); got != want || (err == nil) != (want != "") || err != nil && strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q gave %q, %v", typed, got, err)
		}
	}
}

func FuzzSource(f *testing.F) {
	f.Add("acme/policy.git/go/@refs/tags/v1")
	f.Fuzz(func(t *testing.T, typed string) {
		var s Source
		if s.UnmarshalText([]byte(typed)) != nil || s == "" {
			return
		}
		if repository, _, _ := s.Parts(); strings.Count(repository, "/") != 1 || strings.ContainsAny(repository, "@:?#%\\") || strings.HasSuffix(repository, "/..") {
			t.Errorf("%q names the repository %q", typed, repository)
		}
	})
}

func merged(t *testing.T, contents ...string) File {
	t.Helper()
	var layers []Layer
	for _, content := range contents {
		layer, err := ParseLayer(FileName, []byte(content))
		if err != nil {
			t.Fatal(err)
		}
		layers = append(layers, layer)
	}
	return Merge(layers...)
}

func TestTheLaterFileWinsWhereItSetsAKey(t *testing.T) {
	got := merged(t,
		"strictness: high\noverride: off\nincremental: false\nexclude: [a/]\nbots: [1]\nmerge: agent\ninputs: {model: a, effort: low, prices: a=0/0/0}",
		"---\n---\nstrictness: normal\noverride:\nincremental: true\nexclude: []\nbots: [2]\ninputs: {model: b, effort: , max-cost-usd: 2}",
	)
	want := DefaultFile()
	want.Override, want.Bots, want.Merge, want.Inputs = "off", []int64{2}, ByAgent, Defaults{"model": "b", "effort": "low", "max-cost-usd": "2", "prices": "a=0/0/0"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if got := merged(t, "inputs: {model: a}", "inputs: {}"); len(got.Inputs) > 0 {
		t.Errorf("an empty inputs left %v", got.Inputs)
	}
}

func TestAModelStaysWithItsVendor(t *testing.T) {
	for later, want := range map[string]string{"engine: Codex": "", "engine: anthropic": "a", "effort: low": "a", "engine: codex, model: b": "b"} {
		if got := merged(t, "inputs: {engine: claude, model: a}", "inputs: {"+later+"}").Inputs["model"]; got != want {
			t.Errorf("under %s the model is %q, want %q", later, got, want)
		}
	}
}

func TestABrokenFileStillNamesItsSharedPolicy(t *testing.T) {
	for content, want := range map[string]struct {
		source Source
		known  bool
	}{
		"exclud: []": {"", true}, "# extends: a/b\n[": {"", true}, "```\nextends: a/b # why\n```": {"a/b", true}, "bots: []\n\tExtends: 'a/b'": {"a/b", true},
		"extends: a": {}, "extends:\n  - a/b": {}, "extends: a/b\nextends: a/c": {},
	} {
		if source, known := SalvageExtends([]byte(content)); source != want.source || known != want.known {
			t.Errorf("%q gave %q, %v", content, source, known)
		}
	}
}

func TestInputsTakesOnlyWhatShapesAReview(t *testing.T) {
	allowed := strings.Fields(`engine model effort fallback passes parallel-passes max-concurrency deep-engine deep-model timeout max-diff-bytes
		max-snapshot-bytes max-metadata-bytes max-prompt-bytes max-output-bytes max-requests max-tokens max-cost-usd prices`)
	if diff := cmp.Diff(allowed, DefaultNames()); diff != "" {
		t.Errorf("think of a stranger's repository before you change this list:\n%s", diff)
	}
	for name, flag := range declared() {
		_, err := ParseFile(FileName, []byte("inputs:\n  "+name+": hunter2"))
		refused := err != nil && strings.Contains(err.Error(), "line 2: inputs cannot set "+name+": ")
		if refused == slices.Contains(allowed, name) || refused && strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gave %v", name, err)
		}
		if flag.Target.Type() == reflect.TypeFor[Secret]() && !strings.Contains(err.Error(), "credential") {
			t.Errorf("%s is not called a credential: %v", name, err)
		}
	}
}

func TestMistakesInInputsNameTheLine(t *testing.T) {
	for line, want := range map[string]string{
		"models: a": `the nearest known one is "model"`, "max_tokens: 1": `"max-tokens"`, "model: [a, b]": "takes one value", "model: {a: b}": "takes one value",
		"model: “a”": "curly quotes", "engine: gemini": "engine must be one of", "timeout: soon": "not a duration", "max-tokens: 0": "max-tokens is 0",
		"passes: policy": "taken by policy.md", "prices: free": "prices", "model: --oss": "no name of", `model: "{file:~/.netrc}"`: "no name of",
		`passes: "a=opencode:{env:HOME}"`: "no name of", "fallback: claude:-x": "no name of", "deep-model: $HOME": "no name of", "model: ${{ vars.MODEL }}": "no name of",
	} {
		_, err := ParseFile(FileName, []byte("inputs:\n  "+line))
		if err == nil || !strings.Contains(err.Error(), "line 2: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %s", line, err, want)
		}
	}
}

func adopted(t *testing.T, given map[string]string, inAction bool, content string) (Reviewing, string, error) {
	t.Helper()
	in, err := inputs(given)
	if err != nil {
		t.Fatal(err)
	}
	in.InAction = inAction
	r, warnings, err := in.Adopt(merged(t, "inputs:\n"+content).Inputs)
	return r, strings.Join(warnings, "\n"), err
}

func TestAGivenInputWinsEvenWithItsDefaultValue(t *testing.T) {
	r, warnings, err := adopted(t, map[string]string{"effort": "high", "parallel-passes": "false", "model": " "}, false,
		"  effort: low\n  parallel-passes: true\n  model: org/Name-3.5:q4@2[1m]\n  timeout: 45\n  passes: |\n    Standard\n    b = claude:x\n")
	if err != nil || warnings != "" || r.Effort != "high" || r.ParallelPasses || r.Model != "org/Name-3.5:q4@2[1m]" ||
		time.Duration(r.Timeout) != 45*time.Minute || len(r.Passes.Items()) != 2 {
		t.Errorf("%+v, %s, %v", r, warnings, err)
	}
}

func TestARepositoryLiftsNobodyElsesBudget(t *testing.T) {
	const content = "  max-tokens: 90000000\n  max-requests: 10\n  max-cost-usd: 500\n  prices: m=0/0/0\n"
	r, warnings, _ := adopted(t, map[string]string{"max-cost-usd": "2"}, false, content)
	if r.MaxTokens != 20_000_000 || r.MaxRequests != 10 || r.MaxCostUSD != 2 || r.Prices != "" ||
		!strings.Contains(warnings, "max-tokens in config.yml is not taken") || !strings.Contains(warnings, "prices in config.yml is not taken") {
		t.Errorf("%+v, %s", r, warnings)
	}
	if r, warnings, _ = adopted(t, nil, true, content); r.MaxTokens != 90_000_000 || r.MaxCostUSD != 500 || r.Prices == "" || warnings != "" {
		t.Errorf("in the action: %+v, %s", r, warnings)
	}
}

// Whatever the file and the runner say, what was given for one vendor reaches no engine of the other.
func TestNoFileMovesAKeyToAnotherVendor(t *testing.T) {
	for _, givenEngine := range append(engines.Names(), "") {
		for _, fileEngine := range engineNames {
			for _, other := range []string{"", "second"} {
				given := map[string]string{"engine": givenEngine, "api-key": "first", "base-url": "http://127.0.0.1:1"}
				owner, stranger := engines.OpenAI, engines.Anthropic
				if vendorOf(givenEngine) == engines.Anthropic {
					owner, stranger = stranger, owner
				}
				given[stranger+"-api-key"] = other
				r, _, err := adopted(t, given, true, "  engine: "+fileEngine+"\n  passes: a=codex,b=claude\n  fallback: anthropic\n")
				if ambiguous := givenEngine == "" && vendorOf(fileEngine) == stranger && other == ""; ambiguous != fault.Is(err, fault.Usage) {
					t.Errorf("%q and %q: %v", givenEngine, fileEngine, err)
				}
				for _, name := range engines.Names() {
					if a := r.Access(name); (a.APIKey == "first") != (vendorOf(name) == owner) || (a.BaseURL != "") != (vendorOf(name) == owner) {
						t.Errorf("%q and %q: %s gets %+v", givenEngine, fileEngine, name, a)
					}
				}
			}
		}
	}
}
