package githubtest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Pull is a pull request. Its head and its refs follow every push to its branch.
type Pull struct {
	*Thread

	from           *Repo
	branch, target string
	head           string
	// base is the target's tip as of the latest push to the head, or change of target.
	base  string
	draft bool
	// merge is refs/pull/N/merge, or "" for a conflict; mergeOf is its two parents.
	merge   string
	mergeOf [2]string
	lag     int
	// triedAt is when the merge was made, and triedInto the target that it was made for.
	triedAt   time.Time
	triedInto string

	mergedAs  string
	mergedAt  time.Time
	autoMerge AutoMerge
	timeline  []timelineEvent
	reviews   []*Review

	reviewThreads []*reviewThread
	// stackBase is the branch that its native stack ends in, or "".
	stackBase string
}

// NewPull is a pull request to open. Only Branch is required.
type NewPull struct {
	Author string // "author" by default
	Title  string // by default from the branch
	Body   string // empty is null
	From   *Repo  // a fork; nil for the repository itself
	Branch string
	Target string // the default branch by default
	Draft  bool
	Labels []string
}

// Open opens a pull request.
func (r *Repo) Open(spec NewPull) *Pull {
	defer r.s.lock()()
	return r.open(spec)
}

func (r *Repo) open(spec NewPull) *Pull {
	p := &Pull{from: cmp.Or(spec.From, r), branch: spec.Branch, target: cmp.Or(spec.Target, r.defaultBranch), draft: spec.Draft}
	if p.from.tip(p.branch) == "" || r.tip(p.target) == "" {
		misuse("a pull request from %q to %q needs both branches", p.branch, p.target)
	}
	p.Thread = r.newThread("PR", cmp.Or(spec.Author, "author"), cmp.Or(spec.Title, "Merge "+spec.Branch), spec.Body)
	p.pull, p.labels = p, slices.Clone(spec.Labels)
	p.follow()
	return p
}

// Pull returns a pull request by its number, or nil.
func (r *Repo) Pull(number int) *Pull {
	defer r.s.lock()()
	if t := r.thread(number); t != nil {
		return t.pull
	}
	return nil
}

func (r *Repo) pulls() []*Pull {
	var pulls []*Pull
	for _, t := range r.threads {
		if t.pull != nil {
			pulls = append(pulls, t.pull)
		}
	}
	return pulls
}

// Head returns the head commit.
func (p *Pull) Head() string {
	defer p.repo.s.lock()()
	return p.head
}

// Push commits to the pull request's branch, wherever that is, and returns the new head.
func (p *Pull) Push(message string, edits ...Edit) string {
	return p.from.Commit(p.branch, message, edits...)
}

// SetDraft makes it a draft, or marks it ready.
func (p *Pull) SetDraft(draft bool) {
	defer p.change()()
	if p.draft = draft; draft {
		p.stopAutoMerge(p.author, "converted_to_draft")
	} else {
		p.timeline = append(p.timeline, timelineEvent{kind: "ReadyForReviewEvent", at: p.updated})
	}
}

// Retarget changes the base branch.
func (p *Pull) Retarget(branch string) {
	defer p.change()()
	p.target, p.base = branch, p.repo.mustResolve("refs/heads/"+branch)
	p.stopAutoMerge(p.author, "base_changed")
	p.timeline = append(p.timeline, timelineEvent{kind: "BaseRefChangedEvent", at: p.repo.s.now()})
	p.follow()
}

// SetStack puts it in a native stack that ends in a branch, or with "" takes it out.
// Merging a layer does not move the others: use Retarget.
func (p *Pull) SetStack(base string) {
	defer p.change()()
	if p.stackBase = base; base != "" {
		p.repo.mustResolve("refs/heads/" + base)
	}
}

// Close closes it unmerged. Its head then stays where it is.
func (p *Pull) Close() {
	defer p.change()()
	p.stopAutoMerge(p.author, "closed")
	p.close()
}

func (p *Pull) close() {
	p.closed = p.repo.s.now()
	p.repo.dequeue(p)
	p.merge, p.mergeOf = "", [2]string{}
	p.repo.git("update-ref", "-d", p.ref("merge"))
}

// Reopen reopens it, at its branch's present tip.
func (p *Pull) Reopen() {
	defer p.change()()
	if p.mergedAs != "" {
		misuse("#%d is merged", p.Number)
	}
	p.closed = time.Time{}
	p.timeline = append(p.timeline, timelineEvent{kind: "ReopenedEvent", at: p.updated})
	p.follow()
}

// Merge merges it into its target, and returns the target's new tip.
func (p *Pull) Merge(method Method) string {
	defer p.change()()
	r := p.repo
	if !p.open() {
		misuse("#%d is closed", p.Number)
	}
	p.base = r.tip(p.target)
	p.mergedAs = r.mustCombine(method, p.base, p.head, p.mergeMessage())
	r.git("update-ref", "refs/heads/"+p.target, p.mergedAs)
	p.close()
	p.mergedAt, p.autoMerge = p.closed, AutoMerge{}
	r.pushed()
	return p.mergedAs
}

func (p *Pull) mergeMessage() string { return fmt.Sprintf("%s (#%d)", p.title, p.Number) }

// LagMerge makes refs/pull/N/merge stay as it is, whatever is pushed, until Git
// clients have listed the refs this many times while it was out of date. Till then
// `mergeable` is null. The count can be Always; 0 ends the lag.
func (p *Pull) LagMerge(listings int) {
	defer p.repo.s.lock()()
	p.lag = listings
	if listings == 0 {
		p.refreshMerge()
	}
}

// mergeRead is called before each listing of the refs.
func (p *Pull) mergeRead() {
	if p.lag == 0 {
		p.refreshMerge()
	} else if p.lag > 0 && p.mergeStale() {
		p.lag--
	}
}

func (p *Pull) ref(name string) string { return fmt.Sprintf("refs/pull/%d/%s", p.Number, name) }

// pushed lets the pull requests from and to a repository follow its branches.
func (r *Repo) pushed() {
	for ; r != nil; r = r.parent {
		for _, p := range r.pulls() {
			p.follow()
		}
	}
}

func (p *Pull) follow() {
	if !p.open() {
		return
	}
	if tip := p.from.tip(p.branch); tip != "" && tip != p.head && !p.from.deleted {
		p.head, p.base = tip, p.repo.tip(p.target)
		p.repo.git("update-ref", p.ref("head"), tip)
		p.repo.dequeue(p)
		p.touch()
	}
	if p.lag == 0 {
		p.refreshMerge()
	}
}

func (p *Pull) mergeStale() bool {
	return p.open() && p.mergeOf != [2]string{p.repo.tip(p.target), p.head} && !p.mergeOutlastsRetarget()
}

// mergeOutlastsRetarget reports whether the merge into an earlier target stands. It
// does until a push, a new merge base, or twelve hours.
func (p *Pull) mergeOutlastsRetarget() bool {
	r := p.repo
	if p.triedInto == p.target || p.mergeOf[1] != p.head || r.s.now().Sub(p.triedAt) >= 12*time.Hour {
		return false
	}
	before, _ := r.run("", "merge-base", p.mergeOf[0], p.head) // "" if there is none
	after, _ := r.run("", "merge-base", r.tip(p.target), p.head)
	return before == after
}

func (p *Pull) refreshMerge() {
	if !p.mergeStale() {
		return
	}
	r, tip := p.repo, p.repo.tip(p.target)
	p.merge, p.mergeOf = r.combine(MergeCommit, tip, p.head, "Merge "+p.head+" into "+tip), [2]string{tip, p.head}
	p.triedAt, p.triedInto = r.s.now(), p.target
	if p.merge == "" {
		r.git("update-ref", "-d", p.ref("merge"))
	} else {
		r.git("update-ref", p.ref("merge"), p.merge)
	}
}

// createPull opens one from a branch of the repository itself.
func createPull(c *call) reply {
	var in struct{ Title, Head, Base string }
	switch {
	case !c.decode(&in):
		return badJSON()
	case c.repo.tip(in.Head) == "":
		return invalid("head", "head is invalid")
	case c.repo.tip(in.Base) == "":
		return invalid("base", "base is invalid")
	}
	return created(c.repo.open(NewPull{Author: c.token.user.Login, Title: in.Title, Branch: in.Head, Target: in.Base}).pullJSON())
}

func getPull(c *call) reply {
	p := c.thread.pull
	if p.lag == 0 {
		p.refreshMerge()
	}
	return ok(p.pullJSON())
}

func listPulls(c *call) reply {
	state, base := cmp.Or(c.query("state"), "open"), c.query("base")
	// As on GitHub, a head with no owner filters nothing.
	owner, branch, byHead := strings.Cut(c.query("head"), ":")
	pulls := slices.DeleteFunc(c.repo.pulls(), func(p *Pull) bool {
		return (state != "all" && p.open() != (state == "open")) ||
			(base != "" && p.target != base) ||
			(byHead && owner != "" && (!strings.EqualFold(p.from.owner.Login, owner) || p.branch != branch))
	})
	direction := "desc"
	if c.query("sort") == "updated" {
		direction = "asc"
		slices.SortStableFunc(pulls, func(a, b *Pull) int { return a.updated.Compare(b.updated) })
	}
	if cmp.Or(c.query("direction"), direction) == "desc" {
		slices.Reverse(pulls)
	}
	return page(c, pulls, (*Pull).listJSON)
}
