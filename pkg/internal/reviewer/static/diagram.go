package static

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	maxDiagramEdges = 40
	maxLabelBytes   = 60
)

// Mermaid gives meaning to most punctuation, even inside quotes, so a label keeps only this.
var unsafeInLabel = regexp.MustCompile(`[^A-Za-z0-9./_-]`)

// diagram draws the edges that changed, those that block first.
func (a *analysis) diagram() string {
	d := drawing{ids: map[node]int{}, seen: map[[2]node]bool{}}
	for _, c := range a.cycles {
		for _, s := range c.steps {
			d.draw(s.edge, "== cycle ==>")
		}
	}
	for _, b := range a.breaches {
		d.draw(b.edge, "== forbidden ==>")
	}
	for _, e := range a.added {
		d.draw(e, "-- new -->")
	}
	for _, e := range a.removed {
		d.draw(e, "-. removed .->")
	}
	if len(d.seen) == 0 {
		return ""
	}
	if more := len(d.seen) - maxDiagramEdges; more > 0 {
		d.arrows = append(d.arrows, fmt.Sprintf(`more["and %d more"]`, more))
	}
	return strings.Join(slices.Concat([]string{"flowchart LR"}, d.boxes, d.arrows), "\n  ") + "\n"
}

type drawing struct {
	ids           map[node]int
	seen          map[[2]node]bool
	boxes, arrows []string
}

func (d *drawing) draw(e *edge, arrow string) {
	ends := [2]node{e.from.key(), e.to.key()}
	if d.seen[ends] {
		return
	}
	if d.seen[ends] = true; len(d.seen) <= maxDiagramEdges {
		d.arrows = append(d.arrows, fmt.Sprintf("p%d %s p%d", d.box(e.from.node), arrow, d.box(e.to)))
	}
}

func (d *drawing) box(n node) int {
	id, drawn := d.ids[n.key()]
	if !drawn {
		id = len(d.ids)
		d.ids[n.key()] = id
		label := unsafeInLabel.ReplaceAllString(n.String(), "?")
		if len(label) > maxLabelBytes {
			label = "..." + label[len(label)-maxLabelBytes:]
		}
		d.boxes = append(d.boxes, fmt.Sprintf(`p%d["%s"]`, id, label))
	}
	return id
}
