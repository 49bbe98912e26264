package config

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/org/review/pkg/internal/engine/engines"
	"github.com/org/review/pkg/internal/review"
)

func inputs(values map[string]string) (Inputs, error) {
	return ParseInputs(func(name string) string { return values[name] })
}

func TestInputsAsPeopleTypeThem(t *testing.T) {
	in, err := inputs(map[string]string{
		"max-diff-bytes": "8 MB", "max-git-bytes": "512kib", "max-prompt-bytes": "1048576", "timeout": "1.5", "reuse": " False ", "max-requests": "",
		"sandbox": "Read-Only\n", "api-key": "key\r\n", "base-url": "http://host/v1/", "model": "m", "publish": "Comments,\nsticky",
		"passes": "Standard\r\n second = Claude:opus:latest ,, arch=static, own=codex",
	})
	if err != nil {
		t.Fatal(err)
	}
	if in.MaxDiffBytes != 8e6 || in.MaxGitBytes != 512<<10 || in.MaxPromptBytes != 1<<20 || time.Duration(in.Timeout) != 90*time.Second ||
		in.Reuse || in.MaxRequests != 150 || in.Sandbox != "read-only" || in.APIKey != "key" || in.BaseURL != "http://host/v1" {
		t.Errorf("%+v", in)
	}
	passes, _ := in.ParsePasses()
	want := []review.Pass{
		{Name: "standard", Engine: "codex", Model: "m"}, {Name: "second", Engine: "claude", Model: "opus:latest"},
		{Name: "arch", Engine: "static"}, {Name: "own", Engine: "codex", Model: "m"},
	}
	if diff := cmp.Diff(want, passes); diff != "" {
		t.Error(diff)
	}
	if p, _ := in.Publishing(); p != (Publishing{Sticky: true}) {
		t.Errorf("%+v", p)
	}
}

func TestABadInputIsNamed(t *testing.T) {
	for name, value := range map[string]string{
		"max-diff-bytes": "1,5MB", "max-git-bytes": "-1", "max-output-bytes": "0", "timeout": "soon", "max-tokens": "0", "max-cost-usd": "-1",
		"shard": "3/2", "engine": "gemini", "base-url": "host/v1", "effort": `high" x="y`, "policy-dir": "/etc", "review-dir": "..", "passes": "policy", "prices": "m=free",
	} {
		if _, err := inputs(map[string]string{name: value}); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s=%s gave %v", name, value, err)
		}
	}
}

func TestFile(t *testing.T) {
	file, err := ParseFile("config.yml", []byte("\uFEFF---\r\nexclude: /vendor/\r\noverride: Off\r\nbots: [1, 2]\r\nmax-rebuttals:\r\n---\r\n"))
	want := DefaultFile()
	want.Exclude, want.Override, want.Bots = Globs{"vendor/**"}, "off", []int64{1, 2}
	if diff := cmp.Diff(want, file); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestFileAsItIsPasted(t *testing.T) {
	file, err := ParseFile("config.yml", []byte("converge-after:\u00a0'2'\nauto-merge-bots: \"true\"\nbots: ['7']\nexclude:\n\u00a0\u00a0- '*.{js,css}'\n  - a\\,b"))
	want := DefaultFile()
	want.ConvergeAfter, want.AutoMergeBots, want.Bots, want.Exclude = 2, true, []int64{7}, Globs{"*.{js,css}", `a\,b`}
	file.Warnings = nil
	if diff := cmp.Diff(want, file); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestFileErrorsNameTheLine(t *testing.T) {
	for content, want := range map[string]string{
		"bots: []\nexcludes: []":              `line 2: unknown key "excludes"; the nearest known key is "exclude"`,
		"imports:\n- from: a\n  denny: [b]":   `line 3: unknown key "denny"; the nearest known key is "deny"`,
		"imports:\n- deny: [b]":               "line 2: imports",
		"bots: []\nbots: []":                  "line 2: bots is set twice",
		"\nbots: [renovate]":                  "line 2: bots takes a whole number",
		"max-rebuttals: 1.5":                  "line 1: max-rebuttals takes a whole number",
		"converge-after: -1":                  "line 1: converge-after: -1 is below zero",
		"override: owner":                     `line 1: override: "owner" is not one of write, maintain, admin, off`,
		"exclude:\n  - a\n  - **/*.pb.go":     "line 3:",
		"exclude: ['[a']":                     "line 1: exclude:",
		"exclude: ['!keep']":                  "negated",
		"exclude: {a: b}":                     "line 1: exclude takes",
		"exclude: [“vendor/**”]":              "line 1: exclude: “vendor/**” is in curly quotes",
		"imports:\n- from: a\n  deny: ‘b’":    "line 3: deny: ‘b’ is in curly quotes",
		"deep-paths: auth/**, db/**":          "line 1: deep-paths: \"auth/**, db/**\" is several patterns",
		"imports:\n- from: a\n  deny: b, c":   "is several globs",
		"imports:\n- from: a\n  deny: b\\c":   "can match no package",
		`deep-paths: auth\**`:                 "has a backslash",
		"exclude:\n\t- a":                     "line 2: it is indented with a tab",
		"```yaml\nbots: []\n```":              "line 1: a Markdown code fence",
		`max-rebuttals: "1.5"`:                "line 1: max-rebuttals takes a whole number",
		"- exclude":                           "line 1: the file takes lines of key: value",
		"merge: agent\n---\nmerge: person":    "line 2: a second document",
		"exclude: &a [*a]":                    "line 1:",
		"auto-merge-bots: [true]\nmerge: [a]": "line 1: auto-merge-bots takes true or false",
	} {
		if _, err := ParseFile("config.yml", []byte(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %s", content, err, want)
		}
	}
}

func FuzzParseFile(f *testing.F) {
	f.Add("exclude: &a [x]\ndeep-paths: *a\nimports: [{from: a}]\noverride: admin")
	f.Fuzz(func(t *testing.T, content string) {
		file, err := ParseFile("config.yml", []byte(content))
		if _, known := roles[file.Override]; !known || file.MaxRebuttals < 0 || err != nil && !strings.HasPrefix(err.Error(), "config.yml") {
			t.Errorf("%+v, %v", file, err)
		}
	})
}

// The choices of the input are written in its tag, apart from the list of engines.
func TestEveryEngineCanBeChosen(t *testing.T) {
	for _, name := range engines.Names() {
		if _, err := inputs(map[string]string{"engine": name}); err != nil {
			t.Error(err)
		}
	}
}
