package audit

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/org/review/pkg/internal/github"
	"github.com/org/review/pkg/internal/github/host"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/testing/githubtest"
)

const gateFile = workflowDir + "/codex-review.yml"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func shipped(name string) string {
	return string(must(os.ReadFile(filepath.Join("../../../..", name))))
}

// A site is a repository to audit. It starts sound, with the shipped workflow for
// forks and the shipped ruleset, and an administrator's token.
type site struct {
	*githubtest.Repo
	gh       *githubtest.Server
	files    map[string]string
	rulesets []string
	token    string
}

// A change spoils a site, or rearranges it.
type change func(*site)

func replace(in, old, replacement string) string {
	if !strings.Contains(in, old) {
		panic(fmt.Sprintf("%q is not in:\n%s", old, in))
	}
	return strings.Replace(in, old, replacement, 1)
}

func file(path, content string) change { return func(s *site) { s.files[path] = content } }
func example(name string) change {
	return file(gateFile, shipped("examples/codex-review-"+name+".yml"))
}
func other(content string) change { return file(workflowDir+"/other.yml", content) }

func edit(old, replacement string) change {
	return func(s *site) { s.files[gateFile] = replace(s.files[gateFile], old, replacement) }
}

func onJob(line string) change {
	return edit("    name: Codex Review\n", "    name: Codex Review\n    "+line+"\n")
}
func onStep(line string) change    { return edit("        with:\n", "        "+line+"\n        with:\n") }
func input(line string) change     { return edit("        with:\n", "        with:\n          "+line+"\n") }
func onTrigger(line string) change { return edit("    types:", "    "+line+"\n    types:") }

func editRuleset(old, replacement string) change {
	return func(s *site) { s.rulesets[0] = replace(s.rulesets[0], old, replacement) }
}

func require(name string) change {
	return editRuleset(`"context": "Codex Review"`, `"context": "`+name+`"`)
}

// rule adds a ruleset of one rule, in which $REPO is the repository's id.
func rule(kind, parameters string, bypass ...string) change {
	return func(s *site) {
		s.rulesets = append(s.rulesets, fmt.Sprintf(`{"name": %q, "enforcement": "active", "conditions": {"ref_name": {"include": ["~ALL"]}},
			"bypass_actors": [%s], "rules": [{"type": %[1]q, "parameters": {%[3]s}}]}`,
			kind, strings.Join(bypass, ","), strings.ReplaceAll(parameters, "$REPO", fmt.Sprint(s.ID))))
	}
}

func noRuleset(s *site)                      { s.rulesets = nil }
func classic(p githubtest.Protection) change { return func(s *site) { s.Protect(p) } }
func secret(name string) change              { return func(s *site) { s.AddSecret(name) } }
func as(login string) change                 { return func(s *site) { s.token = s.gh.UserToken(login) } }
func settings(set githubtest.Settings) change {
	return func(s *site) { s.Configure(func(to *githubtest.Settings) { *to = set }) }
}

func refuse(match string, status int) change {
	return func(s *site) { s.gh.Inject(githubtest.Fault{Match: match, Status: status, Times: githubtest.Always}) }
}

func all(changes ...change) change {
	return func(s *site) {
		for _, c := range changes {
			c(s)
		}
	}
}

func auditorOf(t *testing.T, gh *githubtest.Server, token string) *Auditor {
	return New(Settings{
		Server:  host.Repository{Address: host.Address{ServerURL: gh.URL, APIURL: gh.APIURL}, Token: token},
		Options: github.Options{RetryDelay: time.Millisecond}, Scratch: t.TempDir(), Action: "org/review",
	})
}

func auditWith(t *testing.T, spoil change) Report {
	gh := githubtest.New()
	defer gh.Close()
	s := &site{
		Repo: gh.NewRepo("org/app"), gh: gh, token: gh.UserToken("org"),
		files: map[string]string{
			gateFile: shipped("examples/codex-review-forks.yml"),
			workflowDir + "/codex-review-rebuttal.yml": shipped(workflowDir + "/codex-review-rebuttal.yml"),
		},
		rulesets: []string{replace(shipped("examples/ruleset.json"), "15368", fmt.Sprint(githubtest.ActionsAppID))},
	}
	s.SetRole("writer", review.RoleWrite)
	s.SetRole("reader", review.RoleRead)
	spoil(s)
	var edits []githubtest.Edit
	for path, content := range s.files {
		edits = append(edits, githubtest.Write(path, content))
	}
	s.Commit("main", "Add the gate", edits...)
	for _, set := range s.rulesets {
		s.AddRuleset(set)
	}
	report := must(auditorOf(t, gh, s.token).Repository(t.Context(), Subject{Name: s.FullName}))
	if writes := gh.Writes(); len(writes) > 0 {
		t.Errorf("the audit wrote: %v", writes)
	}
	return report
}

// A scenario expects exactly the findings, other than fine ones, that its patterns
// match. They are matched against "STATUS CHECK: MESSAGE", and parted by " + ".
type scenario struct {
	name  string
	spoil change
	want  string
}

func run(t *testing.T, scenarios []scenario) {
	if testing.Short() {
		scenarios = scenarios[:2]
	}
	for _, c := range scenarios {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			report := auditWith(t, c.spoil)
			var got strings.Builder
			for _, f := range report.Findings {
				if f.Status != Fine {
					fmt.Fprintf(&got, "%s %s: %s\n", f.Status, f.Check, f.Message)
				}
				if (f.Fix == "") != (f.Status == Fine) {
					t.Errorf("%+v: every problem, and nothing else, has a fix", f)
				}
			}
			pattern, code := "^$", 0
			if c.want != "" {
				pattern, code = "^"+strings.ReplaceAll(c.want, " + ", ".*\n")+".*\n$", 3
			}
			if strings.Contains(c.want, "hole ") {
				code = 1
			}
			if !regexp.MustCompile(pattern).MatchString(got.String()) || report.Status.ExitCode() != code {
				t.Errorf("exit code %d, want %d and %q in:\n%s", report.Status.ExitCode(), code, c.want, &got)
			}
		})
	}
}
