package rules

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/testing/gittest"
)

// served commits the files to a server, and returns a partial clone that counts its requests.
func served(t *testing.T, files gittest.Files) (_ *git.Repo, commit string, requests *atomic.Int64) {
	t.Helper()
	source, requests := gittest.New(t), new(atomic.Int64)
	commit, backend := source.Commit("main", files), source.Handler()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		backend.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	repo, err := git.Open(git.Remote{URL: server.URL + "/.git", Dir: t.TempDir()})
	if err == nil {
		t.Cleanup(func() { repo.Close() })
		err = repo.Fetch(t.Context(), commit)
	}
	if err != nil {
		t.Fatal(err)
	}
	requests.Store(0)
	return repo, commit, requests
}

func list(s Set) (lines []string) {
	for _, p := range s {
		lines = append(lines, fmt.Sprintf("%s %s for %s: %s", p.Kind, p.Source, p.Scope, p.Text))
	}
	return lines
}

func TestRead(t *testing.T) {
	link := gittest.Symlink
	for name, c := range map[string]struct {
		files       gittest.Files
		want, notes []string
	}{
		"scopes": {
			files: gittest.Files{
				"AGENTS.md": "root", "a/.cursor/BUGBOT.md": "bugbot", "a/b/REVIEW.md": "own", "a/bb/REVIEW.md": "sibling", "a/b/c/REVIEW.md": "below", copilotFile: "copilot",
				instructionsDir + "/x/go.instructions.md": "---\napplyTo: '**/*.go'\n---\ngo", instructionsDir + "/ts.instructions.md": "---\napplyTo: '**/*.ts'\n---\nts",
			},
			want: []string{
				"rules a/.cursor/BUGBOT.md for a/: bugbot", "rules a/b/REVIEW.md for a/b/: own", "conventions " + copilotFile + " for all files: copilot",
				"conventions " + instructionsDir + "/x/go.instructions.md for **/*.go: go", "conventions AGENTS.md for all files: root",
			},
		},
		"equal text once": {
			files: gittest.Files{"a/AGENTS.md": "same", "a/CLAUDE.md": link("AGENTS.md"), "a/b/CLAUDE.md": "@../AGENTS.md\n", "a/b/AGENTS.md": "\uFEFFsame\r\n"},
			want:  []string{"conventions a/AGENTS.md for a/, a/b/: same"},
		},
		"a convention that is also a rule": {
			files: gittest.Files{"REVIEW.md": "@style.md", "AGENTS.md": "@style.md", "style.md": "style"},
			want:  []string{"rules style.md for all files: style"},
		},
		"an include counts as the text around it": {
			files: gittest.Files{"AGENTS.md": "Ask @alice. See @one.md, `@no.md` and @package.json.\n```\n@no.md\n```\n## Code Review Rules\n@two.md", "one.md": "one", "two.md": "two", "no.md": "no", "package.json": "{}"},
			want:  []string{"rules two.md for all files: two", "conventions AGENTS.md for all files: Ask @alice. See @one.md, `@no.md` and @package.json.\n```\n@no.md\n```", "conventions one.md for all files: one"},
		},
		"linked directories": {
			files: gittest.Files{".cursor": link("shared"), "shared/BUGBOT.md": "bugbot", instructionsDir: link("../shared"), "shared/a.instructions.md": "---\napplyTo: a/\n---\na", "a/.cursor": link("nowhere")},
			want:  []string{"rules shared/BUGBOT.md for all files: bugbot", "conventions shared/a.instructions.md for a/**: a"},
		},
		"circles": {
			files: gittest.Files{"REVIEW.md": "@x.md", "x.md": "x @y.md", "y.md": "y @x.md @REVIEW.md", "AGENTS.md": link("AGENTS.md")},
			want:  []string{"rules x.md for all files: x @y.md", "rules y.md for all files: y @x.md @REVIEW.md"}, notes: []string{"form a circle"},
		},
		"escapes": {
			files: gittest.Files{"REVIEW.md": link("/x.md"), "AGENTS.md": link("a/../../x.md"), "CLAUDE.md": "@~/x.md", "x.md": "x"},
			notes: []string{"/x.md, which is not read: it is outside", "a/../../x.md, which is not read: it is outside", "~/x.md, which is not read: it is outside"},
		},
		"not text": {
			files: gittest.Files{"REVIEW.md": link("main.go"), "main.go": "x", "AGENTS.md": "\x01\x02\x00", "CLAUDE.md": strings.Repeat("x", maxFileBytes+1), "a/REVIEW.md/x": "x", instructionsDir + "/empty.instructions.md": "\n"},
			notes: []string{"AGENTS.md is not read: it is binary", "CLAUDE.md is not read: it is larger", "main.go, which is not read: it is not a Markdown"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo, commit, _ := served(t, c.files)
			paths := []string{"a/b/x.go"}
			found, err := Read(t.Context(), repo, commit, paths)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(c.want, list(found.Set.For(paths))); diff != "" {
				t.Error(diff)
			}
			if !cmp.Equal(found.Notes, c.notes, cmp.Comparer(func(a, b string) bool { return strings.Contains(a, b) || strings.Contains(b, a) })) {
				t.Errorf("notes = %q, want %q", found.Notes, c.notes)
			}
		})
	}
}

func TestOneRequestForEachStep(t *testing.T) {
	files, paths := gittest.Files{}, []string{}
	for i := range 30 {
		dir := fmt.Sprint(i, "/")
		files[dir+"REVIEW.md"], files[dir+"more.md"], paths = dir+" @more.md", dir, append(paths, dir+"x")
	}
	repo, commit, requests := served(t, files)
	found, err := Read(t.Context(), repo, commit, paths)
	if err != nil || len(found.Set) != 60 || requests.Load() != 2 {
		t.Errorf("%d passages in %d requests, %v; want 60 in 2", len(found.Set), requests.Load(), err)
	}
}

func TestSections(t *testing.T) {
	got := sections(Passage{Kind: Convention, Line: 1, Text: "a\n```\n## Code Review Rules\n```\n## Code review rules:\nb\n### Sub\n~~~\n# shell\n~~~\n## Next\nc"})
	want := []Passage{{Kind: Rule, Line: 6, Text: "b\n### Sub\n~~~\n# shell\n~~~"}, {Kind: Convention, Line: 1, Text: "a\n```\n## Code Review Rules\n```\n## Next\nc"}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestFrontMatter(t *testing.T) {
	const both = "**/*.{ts,tsx}, app/**"
	for head, want := range map[string]string{
		`applyTo: "**/*.{ts,tsx},app/**"`:                     both,
		`applyTo: **/*.{ts,tsx}, app/ # all`:                  both,
		`applyTo: ['**/*.{ts,tsx}', "app/**"]`:                both,
		"applyTo:\n  - '**/*.{ts,tsx}'\n  - app/**":           both,
		"applyTo: >-\n  **/*.{ts,tsx},\n  app/**\nname: x":    both,
		"Apply_to : “**/*.{ts,tsx},app/**”":                   both,
		"applyTo: a/**\nexcludeAgent: coding-agent":           "a/**",
		"applyTo: a/**\nexcludeAgent: [\"x\", 'code-review']": "not for code review",
		"description: on request":                             "not for code review",
		"description: x\nappliesTo: a/**":                     "no applyTo",
		"applyTo: '!a/**'":                                    "no pattern",
		"applyTo:":                                            "no pattern",
	} {
		body, _, err := frontMatter(Passage{Line: 1, Text: "---\n" + head + "\n---\ntext"})
		if err != nil && !strings.Contains(err.Error(), want) || err == nil && (body.Scope.String() != want || body.Text != "text") {
			t.Errorf("%q gives %+v, %v; want %s", head, body, err, want)
		}
	}
}

func TestFitTakesRulesFirst(t *testing.T) {
	long := strings.Repeat("x", 100)
	shown, left := Set{{Kind: Convention, Text: "c" + long}, {Kind: Convention, Text: "short"}, {Kind: Rule, Text: long}, {Text: long + long}}.Distinct().Fit(150)
	if len(shown) != 3 || len(left) != 1 || left[0].Text[0] != 'c' {
		t.Errorf("shown %q, left %q", list(shown), list(left))
	}
}

// Whatever a file holds, each rule that is taken from it stands at the line that we would link to.
func FuzzParse(f *testing.F) {
	f.Add("---\napplyTo: [a/**, '{b,c}']\n---\n\ntext @a.md")
	f.Add("# A\n<!--\n-->\n## Code Review Rules\n\n- one\n```\n# x\n```\n# B")
	f.Fuzz(func(t *testing.T, content string) {
		whole := Passage{Kind: Convention, Line: 1, Text: content}
		parts := sections(whole)
		parts = parts[:len(parts)-1]
		if body, _, err := frontMatter(whole); err == nil {
			if parts = append(parts, body); body.Scope.all() {
				t.Error("front matter gave no scope")
			}
		}
		lines := strings.Split(content, "\n")
		for _, p := range parts {
			if p = trimmed(p); p.Text != "" && !strings.Contains(lines[p.Line-1], strings.Split(p.Text, "\n")[0]) {
				t.Errorf("%q is not at line %d", p.Text, p.Line)
			}
		}
		names, _ := includes(content)
		for _, name := range names {
			if name == "" || !IsDocument(name) {
				t.Errorf("%q is included", name)
			}
		}
		if c, ok := (Set{whole}).Cite(content); ok != (strings.Trim(letters(content), "\n") != "") {
			t.Errorf("citing all of it gives %+v, %v", c, ok)
		}
	})
}
