package owners

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/testing/gittest"
)

func TestTheLastLineOfTheFirstUsableFileDecides(t *testing.T) {
	source := gittest.New(t)
	commit := source.Commit("main", gittest.Files{
		".github/CODEOWNERS": gittest.Symlink("../docs/CODEOWNERS"),
		"CODEOWNERS":         "\uFEFF# all\r\n* @a @org/b\r\n\r\n/db/ @c\r\n/db/ not-an-owner\r\n/db/free.sql\r\n",
		"docs/CODEOWNERS":    "* @never",
	})
	repo, err := git.OpenLocal(source.Dir)
	if err != nil {
		t.Fatal(err)
	}
	defer repo.Close()
	file, err := Read(t.Context(), repo, commit)
	if err != nil || file.Path != "CODEOWNERS" || !errors.Is(file.Doubt, git.ErrSymlink) {
		t.Fatalf("%+v, %v", file, err)
	}
	for path, want := range map[string]string{"x": "[@a @org/b] 2", "db/a.sql": "[@c] 4", "db/free.sql": "[] 6"} {
		if got := fmt.Sprint(file.Of(path)); got != want {
			t.Errorf("%s: %s, want %s", path, got, want)
		}
	}
}

func TestPatternsAsPeopleWriteThem(t *testing.T) {
	for pattern, paths := range map[string]struct{ owned, others string }{
		"/docs/sécurité/":      {"docs/sécurité/a.md", "docs/sécurité,docs/securite/a.md"},
		`/app/\[team\]/`:       {"app/[team]/page.tsx", "app/t/page.tsx"},
		"/app/[id]/{a}.ts":     {"app/[id]/{a}.ts", "app/i/a.ts"},
		`/My\ Files/`:          {"My Files/a", "My/a"},
		"/routes/$id,~x=&!.ts": {"routes/$id,~x=&!.ts", "routes/id.ts"},
		"/C#/":                 {"C#/a.cs", "C/a.cs"},
		"文?.md":                {"a/文書.md", "文.md"},
		"*.js":                 {"a.js,a/b/.js,a.js/b", "a.jsx"},
		"apps/":                {"apps/a,x/apps/b/c", "apps,x/apps"},
		"/*":                   {"a", "a/b"},
		"docs/*":               {"docs/a", "docs/a/b,x/docs/a"},
		"/docs/**":             {"docs/a,docs/a/b", "docs"},
		"**/logs":              {"logs,a/logs/b/c", "a/logs2"},
		"a/**/b":               {"a/b,a/x/y/b/c", "x/a/b"},
	} {
		file := File{rules: parse("* @all\n" + pattern + "\t@org/team.x  a@b.software # why\r\n")}
		for want, list := range map[string]string{"[@org/team.x a@b.software] 2": paths.owned, "[@all] 1": paths.others} {
			names := strings.Split(list, ",")
			if strings.Contains(pattern, ",") {
				names = []string{list}
			}
			for _, path := range names {
				if got := fmt.Sprint(file.Of(path)); got != want {
					t.Errorf("%s on %s: %s, want %s", pattern, path, got, want)
				}
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("/a\\ b/[c]/** @a @org/b # c\n!x @d", "a b/[c]/d")
	f.Fuzz(func(t *testing.T, content, path string) {
		names, line := File{rules: parse(content)}.Of(path)
		for _, name := range names {
			if !strings.Contains(strings.Split(content, "\n")[line-1], name) {
				t.Errorf("%s is not on line %d", name, line)
			}
		}
	})
}

func TestALineThatWasMeantToDecideIsNamed(t *testing.T) {
	for line, path := range map[string]string{
		"/db/ dba":                    "db/a.sql",
		"/db/ @a, @b":                 "db/a.sql",
		"/db/\u00a0@a":                "db/a.sql",
		"/My Files/ @a":               "My Files/a",
		`"/My Files/" @a`:             "My Files/a",
		"!/db/free.sql":               "db/free.sql",
		"/docs/sécurité/ @a":          "docs/se\u0301curite\u0301/a.md",
		"/docs/sécurité/ @org/sûreté": "docs/sécurité/a.md",
	} {
		file := File{rules: parse("* @all\n" + line + "\n# a comment\n")}
		if got, _ := file.PassedOver(path); got != 2 || fmt.Sprint(file.Of(path)) != "[@all] 1" {
			t.Errorf("%q on %s: line %d, and owners %s", line, path, got, fmt.Sprint(file.Of(path)))
		}
		if got, _ := file.PassedOver("other"); got != 0 {
			t.Errorf("%q is named for a path that it is not about", line)
		}
		if got, _ := (File{rules: parse(line + "\n* @all")}).PassedOver(path); got != 0 {
			t.Errorf("%q is named, though a later line would win anyway", line)
		}
	}
}
