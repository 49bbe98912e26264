package githubtest

import (
	"fmt"
	"slices"
	"time"

	"github.com/org/review/pkg/internal/review"
)

// AutoMerge is a pull request's auto-merge; the zero value is off. A push leaves
// it on, and nothing merges until a test calls Merge.
type AutoMerge struct {
	By     review.User
	Method Method
	// Head is the expectedHeadOid that it was enabled with, if any.
	Head string
	At   time.Time
}

type timelineEvent struct {
	kind       string // the GraphQL type
	actor      review.User
	at         time.Time
	reasonCode string
}

// AutoMerge returns the state of auto-merge.
func (p *Pull) AutoMerge() AutoMerge {
	defer p.repo.s.lock()()
	return p.autoMerge
}

// EnableAutoMerge turns auto-merge on, as any account.
func (p *Pull) EnableAutoMerge(login string, method Method) {
	defer p.repo.s.lock()()
	p.startAutoMerge(AutoMerge{By: p.repo.s.user(login), Method: method})
}

// DisableAutoMerge turns auto-merge off, as any account.
func (p *Pull) DisableAutoMerge(login string) {
	defer p.repo.s.lock()()
	if p.autoMerge == (AutoMerge{}) {
		misuse("auto-merge is not on for #%d", p.Number)
	}
	p.stopAutoMerge(p.repo.s.user(login), manuallyDisabled)
}

const manuallyDisabled = "manually_disabled"

var enabledEvents = map[Method]string{
	MergeCommit: "AutoMergeEnabledEvent", Squash: "AutoSquashEnabledEvent", Rebase: "AutoRebaseEnabledEvent",
}

func (p *Pull) startAutoMerge(auto AutoMerge) {
	p.touch()
	auto.At = p.updated
	p.autoMerge = auto
	p.timeline = append(p.timeline, timelineEvent{kind: enabledEvents[auto.Method], actor: auto.By, at: auto.At})
}

func (p *Pull) stopAutoMerge(actor review.User, reasonCode string) {
	if p.autoMerge == (AutoMerge{}) {
		return
	}
	p.touch()
	p.autoMerge = AutoMerge{}
	p.timeline = append(p.timeline, timelineEvent{"AutoMergeDisabledEvent", actor, p.updated, reasonCode})
}

// autoMergeObjection is why GitHub would not enable auto-merge, or "".
func (p *Pull) autoMergeObjection(auto AutoMerge) string {
	settings := p.repo.settings
	switch {
	case settings.AutoMergeOff:
		return "Auto merge is not allowed for this repository"
	case settings.SquashOff && auto.Method == Squash:
		return "Merge method squash merging is not allowed on this repository"
	case !p.open():
		return "Pull request is closed"
	case p.stackBase != "":
		return "Auto merge is not available for a pull request that is part of a stack"
	case p.draft:
		return "Pull request is a draft"
	case auto.Head != "" && auto.Head != p.head:
		return "Head branch was modified. Review and try the merge again."
	case p.mergeState() != Blocked:
		return "Pull request is in " + string(p.mergeState()) + " status"
	}
	return ""
}

// A QueueEntry is a pull request in its target's merge queue.
type QueueEntry struct {
	Pull *Pull
	// Head is the commit that the queue made on Base, and Ref the branch that holds it.
	Base, Head, Ref string

	method Method
	target string
}

// Enqueue adds the pull request to its target's merge queue, on top of the entry
// before it. A push, closing or merging takes it out again.
func (p *Pull) Enqueue(method Method) QueueEntry {
	defer p.repo.s.lock()()
	r := p.repo
	r.dequeue(p)
	if !r.enqueue(p, method) {
		misuse("#%d conflicts with the queue", p.Number)
	}
	return r.queue[len(r.queue)-1]
}

// Dequeue takes the pull request out of the queue, and rebuilds the entries behind it.
func (p *Pull) Dequeue() {
	defer p.repo.s.lock()()
	p.repo.dequeue(p)
}

// Queue returns a branch's merge queue, front first.
func (r *Repo) Queue(branch string) []QueueEntry {
	defer r.s.lock()()
	return r.queueOf(branch)
}

func (r *Repo) queueOf(branch string) []QueueEntry {
	return slices.DeleteFunc(slices.Clone(r.queue), func(e QueueEntry) bool { return e.target != branch })
}

func (r *Repo) enqueue(p *Pull, method Method) bool {
	base := r.tip(p.target)
	for _, before := range r.queueOf(p.target) {
		base = before.Head
	}
	head := r.combine(method, base, p.head, p.mergeMessage())
	if head == "" {
		return false
	}
	ref := fmt.Sprintf("refs/heads/gh-readonly-queue/%s/pr-%d-%s", p.target, p.Number, base)
	r.git("update-ref", ref, head)
	r.queue = append(r.queue, QueueEntry{p, base, head, ref, method, p.target})
	return true
}

func (r *Repo) dequeue(p *Pull) {
	i := slices.IndexFunc(r.queue, func(e QueueEntry) bool { return e.Pull == p })
	if i < 0 {
		return
	}
	removed := slices.Clone(r.queue[i:])
	r.queue = r.queue[:i]
	for _, e := range removed {
		r.git("update-ref", "-d", e.Ref)
		if e.Pull != p {
			r.enqueue(e.Pull, e.method) // one that now conflicts drops out
		}
	}
}
