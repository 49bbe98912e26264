package git

import (
	"container/heap"
	"errors"
	"slices"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/change/git/object"
)

// ErrUnrelated is wrapped by the fault for commits with no common ancestor.
var ErrUnrelated = errors.New("have no common ancestor")

// MergeBase returns the best common ancestor of two local commits; of several
// equally good, the newest, as Git does. It reads history only as far back as
// the two sides differ.
func (r *Repo) MergeBase(a, b string) (string, error) {
	one, err := parseID(a)
	if err != nil {
		return "", err
	}
	two, err := parseID(b)
	if err != nil {
		return "", err
	}
	h := history{repo: r, shallow: r.dir.Shallow(), commits: map[ID]object.Commit{}}
	bases, _, err := h.common(one, []ID{two})
	if err != nil {
		return "", err
	}
	for i, base := range bases {
		// Wrong clocks can make an ancestor of another candidate come first.
		others := slices.Delete(slices.Clone(bases), i, i+1)
		if len(others) == 0 {
			return base.String(), nil
		}
		_, marks, err := h.common(base, others)
		if err != nil || marks[base]&fromTwo == 0 {
			return base.String(), err
		}
	}
	unrelated := fault.New("%.12s and %.12s %w", a, b, ErrUnrelated)
	if len(h.shallow) > 0 {
		return "", unrelated.Hintf("this clone is shallow: run `git fetch --unshallow`")
	}
	return "", unrelated.Hintf("name a base that this branch was started from, with --base")
}

type history struct {
	repo    *Repo
	shallow map[ID]bool
	commits map[ID]object.Commit
}

// The marks that a walk leaves on a commit.
const (
	fromOne = 1 << iota
	fromTwo
	behindCommon
	queued
)

func (h *history) commit(id ID) (object.Commit, error) {
	c, ok := h.commits[id]
	if ok {
		return c, nil
	}
	c, err := h.repo.commit(id)
	if h.shallow[id] {
		c.Parents = nil
	}
	h.commits[id] = c
	return c, err
}

// common walks back from both sides, newest first, until every open line is
// behind a common ancestor. It returns those ancestors, newest first.
func (h *history) common(one ID, twos []ID) (bases []ID, marks map[ID]uint8, err error) {
	w := &ancestry{history: h, marks: map[ID]uint8{}}
	err = w.reach([]ID{one}, fromOne)
	if err == nil {
		err = w.reach(twos, fromTwo)
	}
	for err == nil && w.open > 0 {
		id := heap.Pop(&w.queue).(pending).id //nolint:errcheck // the queue holds nothing else
		w.marks[id] &^= queued
		mark := w.marks[id]
		if mark&behindCommon == 0 {
			w.open--
		}
		if mark == fromOne|fromTwo {
			bases = append(bases, id)
			mark |= behindCommon
		}
		err = w.reach(h.commits[id].Parents, mark)
	}
	bases = slices.DeleteFunc(bases, func(id ID) bool { return w.marks[id]&behindCommon != 0 })
	slices.SortStableFunc(bases, func(a, b ID) int { return int(h.commits[b].Time - h.commits[a].Time) })
	return bases, w.marks, err
}

type ancestry struct {
	*history
	marks map[ID]uint8
	queue newestFirst
	open  int // queued commits that are not behind a common ancestor
	order int
}

func (w *ancestry) reach(ids []ID, mark uint8) error {
	for _, id := range ids {
		had := w.marks[id]
		if had&mark == mark {
			continue
		}
		c, err := w.commit(id)
		if err != nil {
			return err
		}
		if had&(queued|behindCommon) == queued {
			w.open--
		}
		if w.marks[id] = had | mark | queued; w.marks[id]&behindCommon == 0 {
			w.open++
		}
		if had&queued == 0 {
			w.order++
			heap.Push(&w.queue, pending{id, c.Time, w.order})
		}
	}
	return nil
}

type pending struct {
	id    ID
	time  int64
	order int
}

type newestFirst []pending

func (q newestFirst) Len() int      { return len(q) }
func (q newestFirst) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *newestFirst) Push(p any)   { *q = append(*q, p.(pending)) } //nolint:errcheck // as in common

func (q newestFirst) Less(i, j int) bool {
	return q[i].time > q[j].time || q[i].time == q[j].time && q[i].order < q[j].order
}

func (q *newestFirst) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}
