package render

import (
	"fmt"
	"strings"

	"github.com/org/review/pkg/internal/review"
)

var fateWords = map[review.Fate]string{
	review.Gone: "No longer reported", review.Blocking: "Still blocks", review.Fixed: "Fixed",
	review.Withdrawn: "Withdrawn", review.Refuted: "Refuted by the weighing", review.Postponed: "Does not block",
}

// Fate is the reply that tells a finding's thread what a round has made of it. again is set
// if it blocks and did not before, and asked if the round heard a rebuttal from that thread.
func Fate(v View, fate review.Fate, f review.Finding, again, asked bool) string {
	p := page{View: v, textBytes: 4000, items: 4}
	word := fateWords[fate]
	if again {
		word = "Blocks"
	}
	p.add(strings.TrimSpace(fmt.Sprintf("**%s** at %s. %s", word, Code(review.Short(v.PullRequest.Head)), p.inline(f.Note))))
	if again { // the same lines can have another defect now
		p.add(title(f), p.prose(f.Explanation), labelled("Fix", p.prose(f.Suggestion)))
	}
	if asked {
		p.rebuttal(v.Outcome.Results)
	}
	return strings.Join(p.blocks, "\n\n")
}
