package config

import (
	"strings"
	"testing"
)

func TestRulesAndPassPathsThatWouldBeIgnored(t *testing.T) {
	for content, want := range map[string]string{
		"rules:\n  - paths: [a/]\n  - text: x":     "line 2: a rule has no text",
		"rules:\n  - paths: []\n    text: x":       "line 2: a rule's paths are empty",
		"rules:\n  - path: a/\n    text: x":        `the nearest known key is "paths"`,
		"rules:\n  - Never panic.":                 "line 2: an entry of rules takes lines of key: value",
		"pass-paths:\n  Standard: [a/]":            "line 2: pass-paths: the standard pass always runs",
		"pass-paths:\n  tenancy:":                  "line 2: pass-paths: tenancy has no paths",
		"pass-paths:\n  db/: tenancy":              `"db/" is not a pass's name`,
		"pass-paths:\n  - tenancy: db/":            "line 2: pass-paths takes lines of pass: paths",
		"pass-paths:\n  t: [a/]\n  T: [b/]":        "line 3: pass-paths: t is set twice",
		"pass-paths:\n  tenancy: [\"!generated\"]": "negated pattern",
	} {
		if _, err := ParseFile(FileName, []byte(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %s", content, err, want)
		}
	}
}

// The policy's hash leaves the rules out by BesideRules, which must then lose nothing else.
func TestBesideRules(t *testing.T) {
	seen := map[string]string{}
	for _, content := range []string{
		"", "strictness: low", "strictness: normal", "conventions: false", "stacked: false", "batch-bytes: 5KB", "batch-bytes: 6KB",
		"inputs: {model: a}", "inputs: {model: b}", "pass-paths: {t: a/}", "pass-paths: {t: b/}", "imports: [{from: a, deny: [b]}]", "imports: [{from: a, deny: [c]}]",
	} {
		one, err := ParseLayer(FileName, []byte(content+"\nrules: [{text: one}]"))
		two, _ := ParseLayer(FileName, []byte(content+"\nrules: [{text: two}]"))
		rest := string(one.BesideRules())
		if earlier, twice := seen[rest]; err != nil || twice || rest != string(two.BesideRules()) {
			t.Errorf("%q gives %s, %v; so did %q", content, rest, err, earlier)
		}
		seen[rest] = content
	}
}
