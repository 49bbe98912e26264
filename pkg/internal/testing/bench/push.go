package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/org/review/pkg/internal/testing/githubtest"
	"github.com/org/review/pkg/internal/testing/gittest"
)

// The goals are for a change of ten batches, each of which two passes read.
const firstConversations = 10 * 2

// oneLine matches what `git diff --numstat` says of one line that is added, removed or replaced.
var oneLine = regexp.MustCompile(`^(1\t[01]|0\t1)\t.*$`)

// A round is what the model was sent in one run.
type round struct{ bytes, requests, conversations int }

func (r round) String() string {
	return fmt.Sprintf("%s in %d requests of %d conversations", humanize.Bytes(uint64(r.bytes)), r.requests, r.conversations)
}

func (r round) percentOf(first round) float64 { return 100 * float64(r.bytes) / float64(first.bytes) }

// pushRows opens a pull request of all but the last commit of a real range, and then
// pushes that commit, which changes one line. It counts what each round sends to the model.
func pushRows(b *bench) []row {
	base, head, isRange := strings.Cut(b.pushRange, "..")
	if b.push == "" || !isRange {
		fmt.Fprintln(os.Stderr, "skipped: it needs -push and -range BASE..HEAD")
		return nil
	}
	source := gittest.At(b, b.push)
	base, head = source.Git("rev-parse", "--verify", base+"^{commit}"), source.Git("rev-parse", "--verify", head+"^{commit}")
	if !oneLine.MatchString(source.Git("diff", "--numstat", head+"^", head)) {
		b.Fatalf("the last commit of %s must change one line", b.pushRange)
	}
	objects := source.Git("rev-parse", "--path-format=absolute", "--git-path", "objects")
	measure := func(binary string) (first, push round) {
		r := b.newReviews(binary, approving)
		defer r.close()
		first, push = r.openAndPush(objects, base, head)
		fmt.Fprintf(os.Stderr, "%s: first %s; then %s\n", binary, first, push)
		return first, push
	}
	first, push := measure("bin/review")
	if first.conversations != firstConversations {
		b.Fatalf("the first round held %d conversations, not %d; choose a -range of ten batches, about 1.7 MB of diff", first.conversations, firstConversations)
	}
	bytes := row{"bytes for a one-line push, over its first round", humanize.Bytes(uint64(push.bytes)), "", push.percentOf(first), 1, 3, " %"}
	conversations := row{measure: "conversations for that push", value: float64(push.conversations), goal: 2, ceiling: 2, unit: " conversations"}
	if b.released != "" {
		// Release 1e3e807 needs a range of under 300 files: it asks for a comparison that the fake GitHub refuses for more.
		first, push = measure(b.released)
		bytes.baseline = fmt.Sprintf("released %s, %.1f %%", humanize.Bytes(uint64(push.bytes)), push.percentOf(first))
		conversations.baseline = fmt.Sprint("released ", push.conversations)
	}
	return []row{bytes, conversations}
}

// openAndPush reviews base..head^, and then the push of head. The fake GitHub borrows the objects, so their repository is only read.
func (r *reviews) openAndPush(objects, base, head string) (first, push round) {
	r.check(os.WriteFile(filepath.Join(r.repo.Dir, "objects", "info", "alternates"), []byte(objects+"\n"), 0o600))
	r.repo.SetBranch("main", base)
	r.repo.SetBranch("feature", head+"^")
	pull := r.repo.Open(githubtest.NewPull{Branch: "feature"})
	first = r.round(pull, "opened")
	r.repo.SetBranch("feature", head)
	return first, r.round(pull, "synchronize")
}

// round counts the whole body of every request, although an agent sends its prompt again with each turn.
func (r *reviews) round(pull *githubtest.Pull, action string) (sent round) {
	requests, conversations := len(r.model.Requests()), r.model.Conversations()
	r.review(r.TempDir(), pull, action)
	for _, q := range r.model.Requests()[requests:] {
		sent.bytes += len(q.Raw)
		sent.requests++
	}
	sent.conversations = r.model.Conversations() - conversations
	return sent
}
