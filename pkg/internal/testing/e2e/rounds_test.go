package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/org/review/pkg/internal/testing/githubtest"
)

// shownLine finds the changed lines in a prompt's diff, each with its mark.
var shownLine = regexp.MustCompile(`(?m)^\d*([+-]unique \d+)$`)

// A branchLife is a pull request that real Git pushes, reverts, rebases and rewrites. Every line is unique.
type branchLife struct {
	*world
	random *rand.Rand
	lines  int
	heads  []string
	// read has, for each pass, the changed lines that it has been shown in the chain of rounds.
	read map[string]map[string]bool
}

func (l *branchLife) fresh(n int) (lines []string) {
	for range n {
		l.lines++
		lines = append(lines, fmt.Sprintf("unique %d\n", l.lines))
	}
	return lines
}

func (l *branchLife) git(args ...string) string { return l.repo.Git("", args...) }

func (l *branchLife) content(rev, path string) string {
	return strings.TrimSpace(l.git("show", rev+":"+path)) + "\n"
}

// pick returns one of a branch's files, other than the one that every repository has.
func (l *branchLife) pick(rev string) string {
	files := slices.DeleteFunc(strings.Fields(l.git("ls-tree", "--name-only", rev)), func(name string) bool { return name == "calc.go" })
	return files[l.random.IntN(len(files))]
}

// edit replaces a few lines among those from first on. The base and the branch keep to
// different lines, so that they merge; but some are close enough to be each other's context.
func (l *branchLife) edit(branch string, first, span int) {
	path := l.pick(branch)
	lines := slices.Collect(strings.Lines(l.content(branch, path)))
	at := min(first+l.random.IntN(span), len(lines)-1)
	if branch == "main" { // it keeps the number of its lines
		lines[at] = l.fresh(1)[0]
	} else {
		lines = slices.Replace(lines, at, min(at+l.random.IntN(3), len(lines)), l.fresh(l.random.IntN(3))...)
	}
	l.repo.Commit(branch, "Edit", githubtest.Write(path, strings.Join(lines, "")))
}

func (l *branchLife) move() string {
	switch l.random.IntN(9) {
	case 0:
		l.edit("main", 0, 9)
		l.repo.MergeInto("feature", "main")
		return "merge the base"
	case 1:
		l.edit("main", 0, 9)
		l.repo.MergeInto("feature", "main")
		squashed := strings.TrimSpace(l.git("commit-tree", "-p", "main", "-m", "Rebased", "feature^{tree}"))
		l.repo.SetBranch("feature", squashed)
		return "rebase"
	case 2:
		l.repo.SetBranch("feature", l.heads[l.random.IntN(len(l.heads))])
		return "force-push back"
	case 3:
		path, base := l.pick("main"), strings.TrimSpace(l.git("merge-base", "main", "feature"))
		l.repo.Commit("feature", "Revert", githubtest.Write(path, l.content(base, path)))
		return "revert a file"
	case 4:
		path := l.pick("feature")
		l.repo.Commit("feature", "Rename", githubtest.Delete(path), githubtest.Write(fmt.Sprint("moved", len(l.heads)), l.content("feature", path)))
		return "rename"
	}
	l.edit("feature", 11, 8)
	return "push"
}

// review runs the gate, which approves, and holds what the passes have read against Git's own diff.
func (l *branchLife) review(t *testing.T, story []string) (partial bool) {
	t.Helper()
	l.heads = append(l.heads, l.pull.Head())
	l.start(l.pull.Event("pull_request", "synchronize"), githubtest.Workflow{})
	p := l.launch()
	if _ = p.Wait(); strings.Contains(p.log.String(), "has conflicts") || strings.Contains(p.log.String(), "the merge would change") {
		l.repo.SetBranch("feature", l.heads[len(l.heads)-2]) // it is red, and the author takes it back
		l.heads = l.heads[:len(l.heads)-1]
		return false
	}
	p.expect(t, 0)
	for _, r := range l.lastRequests("*") {
		if partial = strings.Contains(r.Prompt, "Earlier rounds have read"); !partial {
			l.read[passOf(r)] = map[string]bool{} // a whole review begins a new chain
		}
		diff, _, _ := strings.Cut(r.Prompt, " changes since the last round\n")
		for _, m := range shownLine.FindAllStringSubmatch(diff, -1) {
			l.read[passOf(r)][m[1]] = true
		}
	}
	for _, m := range shownLine.FindAllStringSubmatch(l.git("diff", "-M", "main...feature"), -1) {
		for _, pass := range slices.Sorted(maps.Keys(l.read)) {
			if !l.read[pass][m[1]] {
				t.Fatalf("after %q the check is green, and %s has not read %q:\n%s", story, pass, m[1], &p.log)
			}
		}
	}
	return partial
}

func TestEachChangedLineReachesEachPassInSomeRound(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds")
	}
	const seeds, moves = 6, 12
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			l := &branchLife{world: newWorld(t.TempDir()), random: rand.New(rand.NewPCG(uint64(seed), 0)), read: map[string]map[string]bool{}}
			t.Cleanup(l.close)
			l.t = t
			for _, path := range []string{"a", "b", "c"} {
				l.repo.Commit("main", "Add", githubtest.Write(path, strings.Join(l.fresh(40), "")))
			}
			l.repo.Commit("feature", "Add much", githubtest.Write("d", strings.Join(l.fresh(200), "")))
			l.open("feature", nil)
			story, partial := []string{"open"}, 0
			l.review(t, story)
			for range moves {
				if story = append(story, l.move()); l.review(t, story) {
					partial++
				}
			}
			if partial == 0 || len(l.read) != 2 {
				t.Errorf("no round of %q read only its push, so this shows nothing", story)
			}
		})
	}
}

func TestAnEarlierHeadThatIsGoneMeansAWholeReview(t *testing.T) {
	t.Parallel()
	w := opened(t)
	w.launch().expect(t, 0)
	w.repo.SetBranch("feature", "main")
	w.repo.Commit("feature", "Again", githubtest.Write("calc.go", calcAfter), githubtest.Write("a", "1\n"))
	w.start(w.pull.Event("pull_request", "synchronize"), githubtest.Workflow{})
	w.repo.Git("", "gc", "--quiet", "--prune=now")
	if p := w.launch().expect(t, 0); !strings.Contains(p.log.String(), "cannot be fetched") || !strings.Contains(w.lastRequests("standard")[0].Prompt, "func Mean") {
		t.Errorf("the whole change was not reviewed:\n%s", &p.log)
	}
}
