package fix

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/testing/gittest"
	"github.com/org/review/pkg/verdict"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// suggest makes a finding that replaces its quote, which starts on that line of the file f.
func suggest(line int, quote, replacement string) review.Finding {
	return review.Finding{ID: review.Hash(quote, replacement)[:12], Exact: true, Finding: verdict.Finding{
		Path: "f", Line: line, EndLine: line + strings.Count(quote, "\n"), Evidence: quote, Suggestion: "So:\n```suggestion\n" + replacement + "\n```",
	}}
}

func TestPlace(t *testing.T) {
	const twins = "func a() {\n\treturn nil\n}\nfunc b() {\n\treturn nil\n}\n"
	for name, c := range map[string]struct {
		reviewed, now string
		finding       review.Finding
		want          string
	}{
		"in place":           {"a\nb\nc\n", "a\nb\nc\n", suggest(2, "b", "B"), "a\nB\nc\n"},
		"moved down":         {"a\nb\n", "x\ny\na\nb\n", suggest(2, "b", "B"), "x\ny\na\nB\n"},
		"moved past others":  {"a\nb\nc\n1\n2\n3\n4\n", "1\n2\n3\n4\na\nb\nc\n", suggest(2, "b", "B"), "1\n2\n3\n4\na\nB\nc\n"},
		"mended, and a twin": {"func a() {\n\treturn nil\n}\nx\ny\n", "func a() {\n\treturn mine\n}\nx\ny\nfunc b() {\n\treturn nil\n}\n", suggest(2, "return nil", "\treturn err"), errChanged.Error()},
		"a double":           {"a\nb\nb\nc\n", "a\nb\nb\nc\n", suggest(2, "b", ""), "a\nb\nc\n"},
		"a double, applied":  {"a\nb\nb\nc\n", "a\nb\nc\n", suggest(2, "b", ""), errApplied.Error()},
		"its other half":     {"a\nb\nb\nc\n", "a\nb\nc\n", suggest(3, "b", ""), errApplied.Error()},
		"a double, replaced": {"a\nb\nb\nc\n", "a\nB\nb\nc\n", suggest(2, "b", "B"), errApplied.Error()},
		"the second twin":    {twins, "// 1\n// 2\n// 3\n" + twins, suggest(5, "return nil", "\treturn err"), "// 1\n// 2\n// 3\n" + strings.Replace(twins, "b() {\n\treturn nil", "b() {\n\treturn err", 1)},
		"only the twin left": {twins, strings.Replace(twins, "nil", "mine", 1), suggest(2, "return nil", "\treturn err"), errChanged.Error()},
		"checked out CRLF":   {"a\nb\nc\n", "a\r\nb\r\nc\r\n", suggest(2, "b", "B\nBB"), "a\r\nB\r\nBB\r\nc\r\n"},
		"mixed endings":      {"a\r\nb\n", "a\r\nb\n", suggest(2, "b", "B\nBB"), "a\r\nB\nBB\n"},
		"no last newline":    {"a\r\nb", "a\r\nb", suggest(2, "b", "B\nBB"), "a\r\nB\r\nBB"},
		"byte-order mark":    {"\uFEFFa\n", "\uFEFFa\n", suggest(1, "<U+FEFF>a", "A"), "\uFEFFA\n"},
		"deleted":            {"a\nb\nc\n", "a\nb\nc\n", suggest(1, "a\nb", ""), "c\n"},
		"indented since":     {"a\nb\n", "a\n  b\n", suggest(2, "b", "B"), errChanged.Error()},
		"a line put between": {"a\nb\n", "a\nx\nb\n", suggest(1, "a\nb", "B"), errChanged.Error()},
		"applied":            {"a\nb\n", "a\nB\n", suggest(2, "b", "B"), errApplied.Error()},
		"a guard, applied":   {"a\nb\n", "a\nguard\nb\n", suggest(2, "b", "guard\nb"), errApplied.Error()},
		"its fix was there":  {"B\nb\n", "B\nmine\n", suggest(2, "b", "B"), errChanged.Error()},
		"other lines":        {"a\nb\n", "a\nb\n", suggest(1, "b", "B"), "its quote is not on its lines"},
		"past the end":       {"a\n", "a\n", suggest(7, "a", "A"), "its quote is not on its lines"},
	} {
		now := newFile(c.now)
		e, err := now.place(c.finding, newFile(c.reviewed))
		got := fmt.Sprint(err)
		if err == nil {
			got = now.with([]edit{e})
		}
		if got != c.want {
			t.Errorf("%s: %q, want %q", name, got, c.want)
		}
	}
}

// Lines that repeat let a diff choose which of them was changed, so every small file of two letters is tried.
func TestNothingIsAppliedTwice(t *testing.T) {
	texts := []string{""}
	for i := 0; len(texts[i]) < 10; i++ {
		texts = append(texts, texts[i]+"a\n", texts[i]+"b\n")
	}
	for _, content := range texts {
		reviewed := newFile(content)
		for start := range reviewed.lines {
			for end := start + 1; end <= min(start+2, len(reviewed.lines)); end++ {
				for _, replacement := range texts[:15] {
					finding := suggest(start+1, strings.Join(reviewed.lines[start:end], "\n"), strings.TrimSpace(replacement))
					e, err := reviewed.place(finding, reviewed)
					if err != nil {
						continue
					}
					once := reviewed.with([]edit{e})
					if _, err := newFile(once).place(finding, reviewed); err == nil {
						t.Fatalf("%q for lines %d to %d of %q gives %q, and is applied again", replacement, start+1, end, content, once)
					}
				}
			}
		}
	}
}

func FuzzPlace(f *testing.F) {
	f.Add("a\nb\n", "x\r\na\r\nb", 2, 2, "b", "guard\nb")
	f.Fuzz(func(t *testing.T, reviewed, now string, first, last int, quote, replacement string) {
		finding, file := suggest(first, quote, replacement), newFile(now)
		if finding.EndLine = last; file.with(nil) != now {
			t.Fatalf("%q became %q with no edit", now, file.with(nil))
		}
		e, err := file.place(finding, newFile(reviewed))
		if err != nil {
			return
		}
		if !quotes(quote, file.lines[e.start:e.end]) {
			t.Fatalf("%q is replaced, and %q was quoted", file.lines[e.start:e.end], quote)
		}
		file.with([]edit{e})
	})
}

// checkout commits some files, and returns what applies findings to them.
func checkout(t *testing.T, files gittest.Files) (dir string, apply func(...review.Finding) []Result) {
	source := gittest.New(t)
	commit := source.Commit("main", files)
	source.Git("reset", "-q", "--hard", commit)
	repo := must(git.OpenLocal(source.Dir))
	t.Cleanup(func() { repo.Close() })
	return source.Dir, func(findings ...review.Finding) []Result {
		for i := range findings {
			findings[i].Commit = commit
		}
		return must(Apply(t.Context(), repo, findings))
	}
}

func read(elements ...string) string { return string(must(os.ReadFile(filepath.Join(elements...)))) }

func TestSeveralInOneFile(t *testing.T) {
	dir, apply := checkout(t, gittest.Files{"f": gittest.Executable("a\nb\nc\nd\n")})
	hidden := suggest(3, "c", "c\u202e")
	findings := []review.Finding{suggest(4, "d", "D"), suggest(1, "a\nb", "1\n2\n3"), suggest(2, "b\nc", "lost"), hidden}
	results := apply(findings...)
	if got := read(dir, "f"); got != "1\n2\n3\nc\nD\n" || must(os.Stat(filepath.Join(dir, "f"))).Mode()&0o100 == 0 {
		t.Errorf("the file is %q, or no longer executable", got)
	}
	if results[0].Refusal != nil || results[1].Refusal != nil || !strings.Contains(fmt.Sprint(results[2].Refusal), findings[1].ShortID()) || results[3].Refusal == nil {
		t.Errorf("%v", results)
	}
	if again := apply(findings...); !again[0].Already || !again[1].Already || read(dir, "f") != "1\n2\n3\nc\nD\n" {
		t.Errorf("a second time: %v", again)
	}
}

func TestWritesOnlyToCommittedFiles(t *testing.T) {
	outside := t.TempDir()
	target := filepath.Join(outside, "f")
	must(0, os.WriteFile(target, []byte("a\n"), 0o644))
	dir, apply := checkout(t, gittest.Files{
		"real/f": "a\n", "link": gittest.Symlink(target), "swapped": "a\n", "dir/f": "a\n", "inner/f": "a\n", "hard": "a\n", "latin": "a\n\xe9\n",
	})
	in := func(name string) string { return filepath.Join(dir, name) }
	must(0, errors.Join(
		os.Remove(in("swapped")), os.Symlink(target, in("swapped")), os.RemoveAll(in("dir")), os.Symlink(outside, in("dir")),
		os.RemoveAll(in("inner")), os.Symlink("real", in("inner")), os.Remove(in("hard")), os.Link(target, in("hard")),
		os.WriteFile(in(".env"), []byte("a\n"), 0o644), os.WriteFile(in(".git/description"), []byte("a\n"), 0o644),
	))
	for name, want := range map[string]string{
		target: "not one in the working tree", "../" + filepath.Base(outside) + "/f": "not one in", "real/../real/f": "not one in",
		".git/description": "not one in", ".GIT/description": "not one in", ".env": "no regular file", "link": "no regular file", "real": "no regular file",
		"swapped": "a link", "dir/f": "through a link", "inner/f": "through a link", "latin": "UTF-8", "hard": "<nil>",
	} {
		f := suggest(1, "a", "A")
		f.Path = name
		if got := fmt.Sprint(apply(f)[0].Refusal); !strings.Contains(got, want) {
			t.Errorf("%s: %s, want %s", name, got, want)
		}
	}
	if got := read(target) + read(dir, "real/f") + read(dir, ".env") + read(dir, ".git/description") + read(dir, "hard"); got != "a\na\na\na\nA\n" {
		t.Errorf("the files hold %q", got)
	}
}

func TestChoose(t *testing.T) {
	findings := []review.Finding{{ID: "abcdef000000"}, {ID: "abcdef111111"}, {ID: "123456000000"}}
	if chosen := must(Choose(findings, []string{"ABCDEF111111", "123456", "123456000000"})); len(chosen) != 2 || chosen[0].ID != findings[1].ID {
		t.Errorf("chose %v", chosen)
	}
	if _, err := Choose(findings, []string{"abcdef"}); err == nil {
		t.Error("an id that two findings share chose one")
	}
}
