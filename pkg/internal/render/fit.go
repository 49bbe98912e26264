package render

import (
	"fmt"
	"strings"

	"github.com/org/review/pkg/internal/base/text"
)

const (
	maxTitle = 300
	// unbounded is more than any text or list that reaches a page.
	unbounded = 1 << 20
)

// A page is Markdown under construction, with the room that its texts and lists get.
type page struct {
	View
	// textBytes bounds each text of a model's, and items each list.
	textBytes, items int
	// data is set to add the findings as JSON.
	data   bool
	blocks []string
}

// fit renders a page as fully as the limit allows: texts get shorter first, and
// then lists.
func fit(v View, limit int, data bool, write func(*page)) string {
	p := page{View: v, textBytes: unbounded, items: unbounded, data: data}
	for {
		p.blocks = nil
		write(&p)
		body := strings.Join(p.blocks, "\n\n")
		switch {
		case len(body) <= limit:
			return body
		case p.textBytes > 1000:
			p.textBytes = min(p.textBytes/2, 4000)
		case p.items > 1:
			longest := max(len(v.Outcome.Blockers), len(v.Outcome.Followups), len(v.Outcome.Results), 20)
			p.items = min(p.items, longest) * 3 / 4
		case p.textBytes > 50:
			p.textBytes /= 2
		default:
			return text.Clip(p.blocks[0], limit)
		}
	}
}

// add appends the blocks that are not empty.
func (p *page) add(blocks ...string) {
	for _, block := range blocks {
		if block != "" {
			p.blocks = append(p.blocks, block)
		}
	}
}

func (p *page) clip(s string) string { return text.Clip(s, p.textBytes) }

func (p *page) prose(s string) string { return Prose(p.clip(s)) }

func (p *page) inline(s string) string { return Inline(p.clip(s)) }

// folded puts what write adds behind a summary line of our own.
func (p *page) folded(summary string, write func()) {
	p.add("<details><summary>" + summary + "</summary>")
	write()
	p.add("</details>")
}

// each calls write for as many items as have room, and says how many have none.
func each[T any](p *page, list []T, noun string, write func(i int, item T)) {
	for i, item := range list[:min(len(list), p.items)] {
		write(i, item)
	}
	if left := len(list) - p.items; left > 0 {
		p.add(fmt.Sprintf("_%s left out for lack of room; all are in %s._", text.Count(left, "more "+noun), p.whereAll()))
	}
}

// bullets is each for a list of one-line items.
func bullets[T any](p *page, list []T, noun string, line func(T) string) {
	each(p, list, noun, func(i int, item T) {
		if i == 0 {
			p.add("- " + line(item))
		} else {
			p.blocks[len(p.blocks)-1] += "\n- " + line(item)
		}
	})
}

func (p *page) whereAll() string {
	if run := p.RunURL(p.RunID); run != "" && p.data {
		return fmt.Sprintf("[the run's summary](%s) and `report.json`", run)
	}
	return "`report.json`"
}
