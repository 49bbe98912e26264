package diff

import (
	"cmp"
	"context"
	"path"
	"slices"

	"github.com/org/review/pkg/internal/change/git"
)

// Git's scale and thresholds, so that we pair the files that it pairs.
const (
	fullScore     = 60000
	minScore      = fullScore / 2
	sameNameScore = fullScore * 3 / 4
	maxPairs      = 1000 * 1000
	keptPerTarget = 4
)

// Bounds of our own. A rename that is missed shows as a removal and an
// addition, which hides nothing.
const (
	maxSteps              = 500_000_000
	maxExcludedCandidates = 1000
)

// renames holds the deleted and the added files that are still unpaired. Of a
// pair, the added file takes over the old side, and the deleted one is emptied.
type renames struct {
	sources, targets []*file
	prints           map[git.ID]fingerprint
}

func newRenames(files []*file) *renames {
	r := &renames{}
	for _, f := range files {
		if f.New.Mode == 0 {
			r.sources = append(r.sources, f)
		} else if f.Old.Mode == 0 {
			r.targets = append(r.targets, f)
		}
	}
	return r
}

func pair(source, target *file, score int) {
	target.Old, target.similarity = source.Old, score*100/fullScore
	if source.excluded == "" {
		target.excluded = ""
	}
	*source = file{}
}

// keep drops the files that are paired by now, or not wanted.
func (r *renames) keep(wanted func(f *file) bool) {
	r.sources = slices.DeleteFunc(r.sources, func(f *file) bool { return f.Old.Mode == 0 || !wanted(f) })
	r.targets = slices.DeleteFunc(r.targets, func(f *file) bool { return f.Old.Mode != 0 || !wanted(f) })
}

// pairIdentical needs no content. It then narrows the candidates to those
// whose content is worth downloading.
func (r *renames) pairIdentical() {
	type content struct {
		id   git.ID
		mode uint32
	}
	key := func(e git.Entry) content {
		if e.IsFile() {
			e.Mode = git.ModeFile
		}
		return content{e.ID, e.Mode}
	}
	waiting := map[content][]*file{}
	for _, source := range r.sources {
		waiting[key(source.Old)] = append(waiting[key(source.Old)], source)
	}
	for _, target := range r.targets {
		if same := waiting[key(target.New)]; len(same) > 0 {
			i := max(0, slices.IndexFunc(same[:min(len(same), 100)], func(source *file) bool { return sameName(source, target) }))
			pair(same[i], target, fullScore)
			copy(same[1:], same[:i])
			waiting[key(target.New)] = same[1:]
		}
	}
	r.keep(func(f *file) bool { return f.Old.IsFile() || f.New.IsFile() })
	r.sources, r.targets = worthReading(r.sources, r.targets), worthReading(r.targets, r.sources)
}

// worthReading keeps the excluded candidates only if they are few, and might
// pair with a file that is reviewed.
func worthReading(candidates, opposite []*file) []*file {
	isExcluded := func(f *file) bool { return f.excluded != "" }
	reviewed := slices.DeleteFunc(slices.Clone(candidates), isExcluded)
	switch {
	case len(opposite) == 0:
		return nil
	case len(candidates)-len(reviewed) <= maxExcludedCandidates && slices.ContainsFunc(opposite, func(f *file) bool { return !isExcluded(f) }):
		return candidates
	}
	return reviewed
}

func sameName(source, target *file) bool {
	return path.Base(source.Old.Path) == path.Base(target.New.Path)
}

func (r *renames) candidates() (entries []git.Entry) {
	if len(r.sources) == 0 || len(r.targets) == 0 {
		return nil
	}
	for _, source := range r.sources {
		entries = append(entries, source.Old)
	}
	for _, target := range r.targets {
		entries = append(entries, target.New)
	}
	return entries
}

func (r *renames) candidateBlobs() (ids []git.ID) {
	for _, e := range r.candidates() {
		ids = append(ids, e.ID)
	}
	return ids
}

func (r *renames) pairSimilar(ctx context.Context, repo *git.Repo) (err error) {
	if r.prints, err = fingerprints(ctx, repo, r.candidates()); err != nil {
		return err
	}
	r.pairByName()
	r.keep(func(*file) bool { return true })
	if len(r.sources)*len(r.targets) <= maxPairs {
		r.pairBest()
	}
	return nil
}

// pairByName takes a file that moved and kept a name which no other candidate has.
func (r *renames) pairByName() {
	byName := func(files []*file) map[string]*file {
		named := map[string]*file{}
		for _, f := range files {
			name := path.Base(f.Path())
			if _, repeated := named[name]; repeated {
				f = nil
			}
			named[name] = f
		}
		return named
	}
	targets := byName(r.targets)
	for name, source := range byName(r.sources) {
		if target := targets[name]; source != nil && target != nil {
			from, to := r.prints[source.Old.ID], r.prints[target.New.ID]
			if score := from.score(to, from.shared(to)); score >= sameNameScore {
				pair(source, target, score)
			}
		}
	}
}

type match struct {
	source, target *file
	score          int
	sameName       int
}

func bestFirst(a, b match) int { return cmp.Or(b.score-a.score, b.sameName-a.sameName) }

// pairBest scores every source against every target. An index from chunk to
// sources makes that cost only as much as the files have in common.
func (r *renames) pairBest() {
	type holder struct{ source, bytes uint32 }
	holders := map[uint32][]holder{}
	prints := make([]fingerprint, len(r.sources))
	for i, source := range r.sources {
		prints[i] = r.prints[source.Old.ID]
		for _, c := range prints[i].chunks {
			holders[c.hash()] = append(holders[c.hash()], holder{uint32(i), c.bytes()})
		}
	}
	var matches, best []match
	shared, steps := make([]int, len(r.sources)), 0
	for _, target := range r.targets {
		if steps > maxSteps {
			break
		}
		to := r.prints[target.New.ID]
		clear(shared)
		for _, c := range to.chunks {
			for _, h := range holders[c.hash()] {
				shared[h.source] += int(min(h.bytes, c.bytes()))
				steps++
			}
		}
		best = best[:0]
		for i, source := range r.sources {
			if m := (match{source: source, target: target, score: prints[i].score(to, shared[i])}); m.score >= minScore {
				if sameName(source, target) {
					m.sameName = 1
				}
				best = append(best, m)
			}
		}
		slices.SortStableFunc(best, bestFirst)
		matches = append(matches, best[:min(len(best), keptPerTarget)]...)
	}
	slices.SortStableFunc(matches, bestFirst)
	for _, m := range matches {
		if m.source.Old.Mode != 0 && m.target.Old.Mode == 0 {
			pair(m.source, m.target, m.score)
		}
	}
}
