package lockfile

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/org/review/pkg/internal/change/diff/lines"
)

// A Summary is what a change does to a lock file. Its strings hold the file's own
// text, which the caller must make safe to show.
type Summary struct {
	// Excerpts are to be shown verbatim, in this order and before the list.
	Excerpts []Excerpt
	// List has the packages, each line after a mark: "+" if added, "-" if removed, "~" if changed.
	List []string
	// Origin is where a new name comes from, unless it has an excerpt. It is "" if
	// there is none, or the format does not say.
	Origin string
	// Digest is of all the entries that changed, so that two changes have two
	// summaries even if they differ only in what the list leaves out.
	Digest string
}

// An Excerpt is some old lines, and the new ones in their place. Either may be empty.
type Excerpt struct {
	Why      string
	Old, New Span
	// Outside marks lines that are in no package's entry.
	Outside bool
}

type comparison struct {
	before, after *File
	// usual are the origins that most packages have.
	usual factSet
	// moved has the names that gained or lost a version.
	moved map[string]bool
	// altered are the excerpts of versions that both sides have, which are the most
	// suspect, and arrived those of new versions.
	altered, arrived []Excerpt
	list             list
	newNames         bool
}

// Compare tells how one version of a lock file differs from another.
func Compare(before, after *File) Summary {
	c := &comparison{before: before, after: after, usual: before.usualOrigins(), moved: map[string]bool{}}
	if c.usual == nil {
		c.usual = after.usualOrigins()
	}
	names := map[string]bool{}
	for _, f := range []*File{before, after} {
		for id := range f.packages {
			names[id.name] = true
			c.moved[id.name] = c.moved[id.name] || before.packages[id] == nil || after.packages[id] == nil
		}
	}
	sum := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(names)) {
		for _, e := range c.compareName(name) {
			fmt.Fprintf(sum, "%d:%s", len(e.text), e.text)
		}
	}
	s := Summary{
		Excerpts: slices.Concat(c.altered, c.arrived, compareGaps(before.gaps, after.gaps)),
		List:     c.list.lines(), Digest: fmt.Sprintf("%x", sum.Sum(nil)[:16]),
	}
	if c.newNames {
		s.Origin = spell(c.usual.without(nil))
	}
	return s
}

// usualOrigins returns those of more than half the packages, or nil if none has any.
func (f *File) usualOrigins() factSet {
	counts, total := map[fact]int{}, 0
	for _, p := range f.packages {
		has := 0
		for fact := range p.facts {
			if fact.kind == origin {
				counts[fact]++
				has = 1
			}
		}
		total += has
	}
	if total == 0 {
		return nil
	}
	usual := factSet{}
	for fact, n := range counts {
		if 2*n > total {
			usual[fact] = true
		}
	}
	return usual
}

// compareName accounts for all versions of a name, and returns the entries that differ.
func (c *comparison) compareName(name string) (changed []*entry) {
	var gone, fresh []*pkg
	for _, was := range c.before.versions[name] {
		now := c.after.packages[was.id]
		if now == nil {
			gone, changed = append(gone, was), append(changed, was.entries...)
		} else if old, recent := differing(was, now), differing(now, was); len(old)+len(recent) > 0 {
			c.compareVersion(was, now, old, recent)
			changed = append(append(changed, old...), recent...)
		}
	}
	for _, now := range c.after.versions[name] {
		if c.before.packages[now.id] == nil {
			fresh, changed = append(fresh, now), append(changed, now.entries...)
		}
	}
	if len(gone)+len(fresh) > 0 {
		c.list.move(name, gone, fresh, c.examine(name, fresh))
	}
	return changed
}

// differing returns the entries of p that the other lacks.
func differing(p, other *pkg) []*entry {
	has := map[string]bool{}
	for _, e := range other.entries {
		has[e.key+"\x00"+e.text] = true
	}
	return slices.DeleteFunc(slices.Clone(p.entries), func(e *entry) bool { return has[e.key+"\x00"+e.text] })
}

// compareVersion accounts for a version that both sides have, in entries that differ.
func (c *comparison) compareVersion(was, now *pkg, old, recent []*entry) {
	added, removed := now.facts.without(was.facts), was.facts.without(now.facts)
	why := "how it is written"
	if both := slices.Concat(added, removed); len(both) > 0 {
		why = reasons[slices.MinFunc(both, func(a, b fact) int { return cmp.Compare(a.kind, b.kind) }).kind]
	}
	if why == "" {
		added, removed = c.unexplained(was, now, added, removed)
		c.list.edit(now.id, added, removed)
		return
	}
	why = "the same version, with a change in " + why + ": " + now.String()
	byKey := map[string][]*entry{}
	for _, e := range old {
		byKey[e.key] = append(byKey[e.key], e)
	}
	paired := map[*entry]bool{}
	for _, e := range recent {
		excerpt := Excerpt{Why: why, New: e.Span}
		if same := byKey[e.key]; len(same) > 0 {
			excerpt.Old, paired[same[0]], byKey[e.key] = same[0].Span, true, same[1:]
		}
		c.altered = append(c.altered, excerpt)
	}
	for _, e := range old {
		if !paired[e] {
			c.altered = append(c.altered, Excerpt{Why: why, Old: e.Span})
		}
	}
}

// unexplained drops the dependencies that only follow a move which the list has: to
// a version that is new, or away from one that is gone.
func (c *comparison) unexplained(was, now *pkg, added, removed []fact) (_, _ []fact) {
	had, has, followed := was.facts.edgeLabels(), now.facts.edgeLabels(), map[string]bool{}
	isGone := func(f fact) bool { return f.kind == edge && c.before.has(f) && !c.after.has(f) }
	forced := map[string]bool{}
	for _, f := range removed {
		// Cargo and uv name no version while the file has only one.
		forced[f.label] = forced[f.label] || isGone(f) || f.value == "" && c.before.versions[f.target] != nil
	}
	added = slices.DeleteFunc(added, func(f fact) bool {
		older := c.before.has(f) && c.after.has(f)
		follows := f.kind == edge && had[f.label] && c.moved[f.target] && (!older || forced[f.label])
		followed[f.label] = followed[f.label] || follows
		return follows
	})
	stays := map[string]bool{}
	for _, f := range added {
		stays[f.label] = true
	}
	return added, slices.DeleteFunc(removed, func(f fact) bool {
		return f.kind == edge && has[f.label] && !stays[f.label] && (followed[f.label] || isGone(f))
	})
}

// has reports whether the file has the very version that an edge names.
func (f *File) has(e fact) bool { return f.packages[id{e.target, e.value}] != nil }

func (s factSet) edgeLabels() map[string]bool {
	labels := map[string]bool{}
	for f := range s {
		if f.kind == edge {
			labels[f.label] = true
		}
	}
	return labels
}

// examine holds the new versions of a name against its earlier ones. It makes an
// excerpt of each that needs one, and returns what the list should say of the others.
func (c *comparison) examine(name string, fresh []*pkg) (remarks []fact) {
	earlier, needed := factSet{}, map[string]bool{}
	for _, p := range c.before.versions[name] {
		for f := range p.facts {
			earlier[f], needed[f.target] = true, true
		}
	}
	newName := len(c.before.versions[name]) == 0
	c.newNames = c.newNames || newName
	for _, p := range fresh {
		facts := p.facts.without(earlier)
		if why := c.suspect(facts, newName); why != "" {
			for _, e := range p.entries {
				c.arrived = append(c.arrived, Excerpt{Why: "a new version; look at " + why + ": " + p.String(), New: e.Span})
			}
			continue
		}
		for _, f := range facts {
			if f.kind == edge && !newName && !needed[f.target] {
				remarks, needed[f.target] = append(remarks, fact{label: "now needs", value: f.target}), true
			} else if f.kind == home || f.kind == mention {
				remarks = append(remarks, f)
			}
		}
	}
	return remarks
}

// suspect returns why a new version with these new facts is shown verbatim, or "".
func (c *comparison) suspect(facts []fact, newName bool) string {
	for i, f := range facts {
		switch {
		case f.kind == digest && (i == 0 || facts[i-1].kind != digest || facts[i-1].label != f.label):
		case newName && (f.kind == home || c.usual[f]):
		case reasons[f.kind] != "":
			return reasons[f.kind]
		}
	}
	return ""
}

// compareGaps returns the stretches outside the entries that differ.
func compareGaps(before, after []stretch) (excerpts []Excerpt) {
	texts := func(gaps []stretch) []string {
		list := make([]string, len(gaps))
		for i, gap := range gaps {
			list[i] = strings.TrimSuffix(gap.text, "\n")
		}
		return list
	}
	for _, edit := range lines.Compare(texts(before), texts(after)) {
		for i, j := edit.OldStart, edit.NewStart; i < edit.OldEnd || j < edit.NewEnd; i, j = i+1, j+1 {
			excerpt := Excerpt{Why: "outside the packages", Outside: true}
			if i < edit.OldEnd {
				excerpt.Old = before[i].Span
			}
			if j < edit.NewEnd {
				excerpt.New = after[j].Span
			}
			excerpts = append(excerpts, excerpt)
		}
	}
	return excerpts
}
