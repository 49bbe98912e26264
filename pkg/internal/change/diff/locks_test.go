package diff

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/change/git/object"
	"github.com/org/review/pkg/internal/testing/gittest"
)

// diffOf compares two versions of a file without Git. An empty one is absent.
func diffOf(name, before, after string) *Diff {
	versionOf := func(content string) version {
		if content == "" {
			return version{}
		}
		e := git.Entry{Path: name, Mode: git.ModeFile, ID: object.Hash(object.BlobKind, []byte(content))}
		return version{Entry: e, raw: content, encoding: classify(e, []byte(content))}
	}
	a, b := versionOf(before), versionOf(after)
	f := &file{Change: git.Change{Old: a.Entry, New: b.Entry}}
	if err := f.compareVersions(a, b, maxFileBytes); err != nil {
		panic(err)
	}
	return &Diff{files: []*file{f}}
}

// shown returns the batches of one file's change as one text.
func shown(name, before, after string) string {
	var all strings.Builder
	for _, b := range diffOf(name, before, after).Batches(BatchBytes) {
		all.WriteString(b.Text)
	}
	return all.String()
}

func eachFormat(t *testing.T, test func(t *testing.T, f lockFormat)) {
	for _, f := range lockFormats {
		t.Run(f.kind, func(t *testing.T) {
			t.Parallel()
			test(t, f)
		})
	}
}

func TestANewLockFileIsALineAPackage(t *testing.T) {
	if testing.Short() {
		t.Skip("large inputs")
	}
	eachFormat(t, func(t *testing.T, f lockFormat) {
		n := min(20_000/strings.Count(f.entry+f.between+f.snapshot, "\n"), 5000)
		batches := diffOf(f.name, "", f.write(n, nil, nil)).Batches(BatchBytes)
		if f.kind == "npm 6" {
			n++ // the bundled package
		}
		_, list, _ := strings.Cut(batches[0].Text, listTitle)
		if listed := len(regexp.MustCompile(`(?m)^\+.* v?\d\.0\.0`).FindAllString(list, -1)); len(batches) != 1 || listed != n {
			t.Errorf("%d batches, and %d lines for %d packages:\n%.1000s", len(batches), listed, n, batches[0].Text)
		}
		lacks(t, batches[0].Text, sumOf("pkg7", "1.0.0"))
	})
}

func TestABumpIsOneLine(t *testing.T) {
	eachFormat(t, func(t *testing.T, f lockFormat) {
		got := shown(f.name, f.write(9, nil, nil), f.write(9, func(i int) bool { return i == 3 }, nil))
		if !regexp.MustCompile(`\nnote: .*\n@@ packages.*\n~\S*pkg3 v?1.0.0 → v?1.1.0\n\\ Digest.*\n$`).MatchString(got) {
			t.Error(got)
		}
		contains(t, shown(f.name, f.write(9, nil, nil), f.write(8, nil, nil)), "pkg8 ", "\n-")
	})
}

func TestWhatAnAttackerWouldChangeComesFirst(t *testing.T) {
	const n = 500
	if testing.Short() {
		t.Skip("large inputs")
	}
	eachFormat(t, func(t *testing.T, f lockFormat) {
		replace := func(old, with string) func(string) string {
			return func(entry string) string { return strings.ReplaceAll(entry, old, with) }
		}
		edits := map[string]func(string) string{
			"evil.example": replace("registry.example", "evil.example"),
			"/other-":      replace("/pkg250-", "/other-"),
			"other@npm":    replace(`resolution: "pkg250`, `resolution: "other`),
			"other.git":    replace("pkg250.git", "other.git"),
			"feedface":     replace(sumOf("pkg250", "1.0.0"), "feedface"),
			"npm:other@":   replace(`"^1.0.0"`, `"npm:other@1.0.0"`),
		}
		if f.field != "" {
			edits["surprise"] = f.withLine(strings.Replace(f.field, "KEY", "surprise", 1))
		}
		if f.script != "" {
			edits[f.script] = f.withLine(strings.Replace(f.field, "KEY", f.script, 1))
		}
		if strings.HasPrefix(f.field, "KEY") || strings.Contains(f.field, "KEY:") {
			edits["# approve"] = f.withLine("    # approve")
		}
		base := f.write(n, nil, nil)
		for name, c := range map[string]struct {
			before string
			bumped func(int) bool
		}{
			"the others move": {base, func(i int) bool { return i != n/2 }},
			"all move":        {base, func(int) bool { return true }},
			"the file is new": {"", func(int) bool { return true }},
		} {
			honest := f.write(n, c.bumped, nil)
			for want, edit := range edits {
				after := f.write(n, c.bumped, edit)
				if after == honest {
					continue
				}
				got := shown(f.name, c.before, after)
				hunks := strings.Split(got, "\n@@ ")
				if !strings.Contains(hunks[1], "pkg250") || !regexp.MustCompile(`\n\d+\+.*`+regexp.QuoteMeta(want)).MatchString(hunks[1]) {
					t.Errorf("%s: %q is not first:\n%.1500s", name, want, got)
				}
				checkNumbers(t, got, after)
			}
		}
	})
}

var numberedLine = regexp.MustCompile(`(?m)^(\d+)[ +](.*)$`)

// checkNumbers holds each numbered line against the file's line of that number.
func checkNumbers(t *testing.T, prompt, content string) {
	t.Helper()
	lines := strings.Split(content, "\n")
	for _, match := range numberedLine.FindAllStringSubmatch(prompt, -1) {
		var n int
		if _, err := fmt.Sscan(match[1], &n); err != nil || lines[n-1] != match[2] {
			t.Fatalf("line %s is not %q", match[1], match[2])
		}
	}
}

var lockWord = regexp.MustCompile(`[A-Za-z0-9]+`)

// checkEveryFieldCounts changes one word of a key or a value at a time. By itself the
// change must be spelled out. Amid an update, the prompt must differ.
func checkEveryFieldCounts(t *testing.T, name, before, after string, tries int) {
	t.Helper()
	const mark = "7zq"
	random, words, update := rand.New(rand.NewPCG(1, 2)), lockWord.FindAllStringIndex(after, -1), shown(name, before, after)
	if !strings.Contains(update, listTitle) {
		t.Fatalf("the file is not read:\n%.1000s", update)
	}
	for _, i := range random.Perm(len(words))[:min(tries, len(words))] {
		at := words[i][1]
		changed := after[:at] + mark + after[at:]
		place := changed[max(at-80, 0):min(at+20, len(changed))]
		if alone := shown(name, after, changed); !strings.Contains(alone, mark) {
			t.Errorf("%q is not shown:\n%.1000s", place, alone)
		}
		if shown(name, before, changed) == update {
			t.Errorf("%q leaves the prompt as it was", place)
		}
	}
}

func TestEveryFieldOfALockFileCounts(t *testing.T) {
	tries := 1000 // more than any of these files has words
	if testing.Short() {
		tries = 50
	}
	eachFormat(t, func(t *testing.T, f lockFormat) {
		checkEveryFieldCounts(t, f.name, f.write(4, nil, nil), f.write(5, func(i int) bool { return i%2 == 1 }, nil), tries)
	})
}

// REVIEW_LOCK_FILES is a directory of projects, each with its lock files.
func TestEveryFieldOfRealLockFilesCounts(t *testing.T) {
	dir := os.Getenv("REVIEW_LOCK_FILES")
	if dir == "" {
		t.Skip("REVIEW_LOCK_FILES is not set")
	}
	for _, name := range must(filepath.Glob(filepath.Join(dir, "*", "*"))) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			checkEveryFieldCounts(t, filepath.Base(name), "", string(must(os.ReadFile(name))), 50)
		})
	}
}

func TestALockFileThatIsNotReadIsADiff(t *testing.T) {
	npm, pnpm, yarn, cargo := lockFormats[0], lockFormats[2], lockFormats[3], lockFormats[6]
	replace := func(f lockFormat, old, with string) string {
		return strings.Replace(f.write(3, nil, nil), old, with, 1)
	}
	for why, c := range map[string]struct {
		f     lockFormat
		after string
	}{
		"a key twice":              {npm, npm.write(3, nil, npm.withLine(`      "resolved": "elsewhere",`))},
		"two entries on one line":  {npm, replace(npm, "},\n    \"node_modules/pkg1", "}, \"node_modules/pkg1")},
		"text after the end":       {npm, npm.write(3, nil, nil) + "{}"},
		"deep JSON":                {npm, strings.Repeat("[", 150_000)},
		"an anchor":                {pnpm, replace(pnpm, "engines: ", "engines: &a ")},
		"a lone carriage return":   {pnpm, replace(pnpm, "\n    engines", "\r    engines")},
		"a newer format":           {pnpm, replace(pnpm, "'9.0'", "'10.0'")},
		"a request twice":          {yarn, replace(yarn, "pkg1@1.x", "pkg2@1.x")},
		"a conflict":               {yarn, "<<<<<<< ours\n" + yarn.write(3, nil, nil)},
		"a table out of its place": {cargo, cargo.write(3, nil, nil) + "[metadata]\n[package.extra]\na = 1\n"},
		"deep TOML":                {cargo, "a = " + strings.Repeat("[", 4<<20)},
		"only the order":           {lockFormats[5], func() string { a, b, _ := strings.Cut(lockFormats[5].write(3, nil, nil), "\n"); return b + a + "\n" }()},
	} {
		d := diffOf(c.f.name, c.f.write(3, nil, nil), c.after)
		if got := d.Files()[0].Shortened; got != "" {
			t.Errorf("%s: shortened as %s", why, got)
		} else if len(c.after) < 10_000 {
			checkBatches(t, d, BatchBytes)
		}
	}
}

func TestADependencyThatNoMoveExplainsIsListed(t *testing.T) {
	lock := func(uses string, versions ...string) string {
		return "lockfileVersion: '9.0'\nsnapshots:\n  app@1.0.0:\n    dependencies:\n      " + uses + "\n  lib@" + strings.Join(versions, ": {}\n  lib@") + ": {}\n"
	}
	before := lock("lib: 2.0.0", "1.0.0", "2.0.0")
	contains(t, shown("pnpm-lock.yaml", before, lock("lib: 1.0.0", "1.0.0", "2.0.0", "3.0.0")), "~app 1.0.0: loses dependencies lib 2.0.0; gains dependencies lib 1.0.0\n")
	lacks(t, shown("pnpm-lock.yaml", before, lock("lib: 3.0.0", "1.0.0", "2.0.0", "3.0.0")), "~app")
}

func TestALongListSpansBatches(t *testing.T) {
	f := lockFormats[0]
	var all strings.Builder
	for _, b := range diffOf(f.name, "", f.write(400, nil, nil)).Batches(2000) {
		if all.WriteString(b.Text); len(b.Text) > 2000 || b.Wide() != b.Text {
			t.Fatalf("%d bytes:\n%s", len(b.Text), b.Wide())
		}
	}
	for i := range 400 {
		if n := strings.Count(all.String(), fmt.Sprintf("\n+pkg%d 1.0.0\n", i)); n != 1 {
			t.Errorf("pkg%d is listed %d times", i, n)
		}
	}
}

func TestALaterRoundIsShortenedToo(t *testing.T) {
	f, source := lockFormats[0], gittest.New(t)
	repo := openLocal(t, source)
	var to string
	round := func(base, head int, image string) *Diff {
		tree := func(bumped int, image string) gittest.Files {
			return gittest.Files{f.name: f.write(9, func(i int) bool { return i == bumped || i == base }, nil), "a.svg": "data:image/png;base64," + image + "\n"}
		}
		from := source.Commit("from", tree(base, plot(0)))
		to = source.Commit("to", tree(head, image))
		d := must(Compare(t.Context(), repo, from, to, Options{}))
		roundTrip(t, source, d, from, to)
		return d
	}
	first := round(-1, 2, plot(1))
	push := func(now *Diff) *Diff { return must(Push(t.Context(), first, now, to)) }
	for _, base := range []int{-1, 7} { // the same base, and one that moved
		shown := push(round(base, 4, plot(2))).Batches(BatchBytes)[0].Text
		contains(t, shown, imageMark, "~pkg4 1.0.0 → 1.1.0")
		lacks(t, shown, "sha512-", "iVBOR")
	}
	if files := push(round(7, 2, plot(1))).Files(); len(files) > 0 {
		t.Errorf("a rebase alone gives %v", files)
	}
}

func FuzzLockFiles(f *testing.F) {
	for i, format := range lockFormats {
		f.Add(uint8(i), format.write(2, nil, nil))
	}
	f.Fuzz(func(t *testing.T, i uint8, after string) {
		format := lockFormats[int(i)%len(lockFormats)]
		before := format.write(2, func(i int) bool { return i == 1 }, nil)
		if after == "" || after == before {
			return
		}
		for _, b := range diffOf(format.name, before, after).Batches(3000) {
			if len(b.Text) > 3000 || text.Visible(b.Text) != b.Text || !strings.Contains(b.Text, "\n@@") && !strings.Contains(b.Text, "binary") {
				t.Fatalf("too long, empty, or hiding something: %q", b.Text)
			}
		}
	})
}
