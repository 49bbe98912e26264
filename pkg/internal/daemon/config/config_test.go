package config

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/org/review/pkg/internal/base/fault"
)

// least has six lines.
const least = "name: '@Review-Bot'\nserver-url: https://ghe.example\nrepositories: [Org/App, org/app.git]\nallow: {authors: 010}\nbudget:\n  day: 2.5M\n"

func home(name string) string { return map[string]string{"HOME": "/home/operator"}[name] }

func TestValues(t *testing.T) {
	s, err := Parse("/etc/team.yml", []byte(least+`  week: 10 000 000
  share: 50 %
retention: {max-age: 2w}
secret-files: {github-token: token, api-key: ~/key}
dry-run: yes
version: "1"
log: {level: Warning}
economy: {effort: }
review:
  passes: [standard, design]
  max-tokens: 500k
  reuse: no
  model:
`), home)
	if err != nil {
		t.Fatal(err)
	}
	windows := s.Budget.Limits().Windows
	for what, good := range map[string]bool{
		"name": s.Name == "review-bot", "repositories": len(s.Repositories) == 1, "id": s.Allow.Author(10) && s.Allow.Asker(10) && !s.Allow.Asker(8),
		"windows": len(windows) == 2 && windows[0].Tokens == 1_250_000 && windows[1].Tokens == 5_000_000,
		"max-age": s.Retention.MaxAge == Span(14*24*time.Hour), "api-url": s.APIURL == "https://ghe.example/api/v3",
		"paths":   s.StateDir == "/home/operator/.local/state/reviewd/team" && s.SecretFiles.GitHubToken == "/etc/token" && s.SecretFiles.APIKey == "/home/operator/key",
		"level":   s.Log.Level.Level == slog.LevelWarn,
		"inputs":  s.full.DryRun && s.economy.DryRun && !s.full.Reuse && s.full.Effort == "high",
		"economy": s.Reviewers(true) == "standard=codex, design=codex; effort low; max-tokens 500000; publish comments",
	} {
		if !good {
			t.Errorf("%s is misread: %+v", what, s.File)
		}
	}
}

func TestErrors(t *testing.T) {
	for more, want := range map[string]string{
		"  weak: 1M":                           `line 7: unknown key "weak"; the nearest known key is "week"`,
		"  week: 1,500":                        "line 7: week: \"1,500\" is not a number of tokens",
		"  week: 1.500M":                       "not a number of tokens",
		"  week: 0":                            "not a number of tokens",
		"  share: 1":                           "not a share",
		"  share: NaN%":                        "not a share",
		"poll-interval: 30":                    "line 7: poll-interval: \"30\" is not a length of time",
		"poll-interval: 0s":                    "under 10ms",
		"review-pushes: org/other":             "not in repositories",
		"review-pushes: https://host/org/app":  "OWNER/NAME",
		"retention: {max-age: 6M}":             "not a length of time",
		"  least-interval: 8d":                 "looks back a week",
		"api-url: ghe.example/api":             "start it with https://",
		"log: {level: loud}":                   "not debug, info, warn or error",
		"review:\n  max-tokens: 2,000,000":     "line 8: max-tokens: \"2,000,000\" is not a number of tokens",
		"version: 2\nnew-key: 1":               "reads version 1",
		"lease: 30m":                           "review-timeout (1h) is above lease",
		"review: {timeout: 2h}":                "timeout (2h) is above lease",
		"review:\n  modell: x":                 `line 8: unknown input "modell"; the nearest known one is "model"`,
		"review:\n  engine: gpt":               "line 8: engine",
		"review:\n  model: a\n  model: b":      "line 9: model is set twice",
		"review:\n  model: {a: b}":             "line 8: model takes one value",
		"review:\n  api-key: sk-do-not-repeat": "line 8: api-key is a secret",
		"review:\n  stage: admit":              "does not take stage",
		"review: codex":                        "line 7: review takes lines of key: value",
		"economy: {publish: status}":           "what happens on GitHub",
		"log: {format: xml}":                   `format is "xml"`,
		"review: {auto-merge: true}":           "auto-merge needs",
		"api-url: https://me:do-not-repeat@h":  "holds a user name",
	} {
		_, err := Parse("/f.yml", []byte(least+more), home)
		if f := fault.From(err); f == nil || f.Kind != fault.Usage || f.Hint == "" || !strings.Contains(f.Cause, want) || strings.Contains(f.Cause, "do-not-repeat") {
			t.Errorf("%s: %v, want %s", more, err, want)
		}
	}
}

func TestServerURLIsTheServerAlone(t *testing.T) {
	for _, address := range []string{"https://ghe.example/org/app", "https://api.github.com/"} {
		if _, err := Parse("/f.yml", []byte(strings.Replace(least, "https://ghe.example", address, 1)), home); err == nil || !strings.Contains(err.Error(), "not the server") {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func TestEmptySigningKeyIsReplaced(t *testing.T) {
	dir := t.TempDir()
	s := &Settings{File: File{StateDir: Path(dir)}}
	var keys [2][]byte
	err := os.WriteFile(s.ownKey(), nil, 0o600)
	for i := range keys {
		err = errors.Join(err, s.MakeSigningKey())
		keys[i], _ = os.ReadFile(s.ownKey())
	}
	if err != nil || len(keys[0]) < 32 || string(keys[0]) != string(keys[1]) {
		t.Errorf("%q, %v", keys, err)
	}
}

func TestSecretSavedOnWindows(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "token"), []byte("\xff\xfet\x00o\x00k\x00\r\x00\n\x00"), 0o600); err != nil {
		t.Fatal(err)
	}
	env := map[string]string{"HOME": dir, "INPUT_API_KEY": "key"}
	s, err := Parse(filepath.Join(dir, "f.yml"), []byte(least+"secret-files: {github-token: token}"), func(name string) string { return env[name] })
	if err != nil {
		t.Fatal(err)
	}
	if c, err := s.Credentials(); err != nil || c.Economy.GitHubToken != "tok" || c.Full.APIKey != "key" {
		t.Errorf("%+v, %v", c.Full.Secrets(), err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(Template)
	f.Add(least + "review: &r {passes: [a, b], max-tokens: 1k}\neconomy: *r\nlease: 9999w")
	f.Fuzz(func(t *testing.T, file string) {
		s, err := Parse("/f.yml", []byte(file), home)
		if err != nil && !fault.Is(err, fault.Usage) || err == nil && (s.Lease < s.ReviewTimeout || s.Retention.MaxAge < 0 || len(s.Budget.Limits().Windows) == 0) {
			t.Errorf("%+v, %v", s, err)
		}
	})
}

func TestEveryKeyIsInTheManual(t *testing.T) {
	manual, err := os.ReadFile("../../../../docs/daemon.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, section := range []reflect.Type{reflect.TypeFor[File](), reflect.TypeFor[Allow](), reflect.TypeFor[Budget](), reflect.TypeFor[Retention](), reflect.TypeFor[Log](), reflect.TypeFor[SecretFiles]()} {
		for field := range section.Fields() {
			if key := field.Tag.Get("yaml"); !regexp.MustCompile("[`.]" + key + "[`.]").Match(manual) {
				t.Errorf("docs/daemon.md does not have %s", key)
			}
		}
	}
}
