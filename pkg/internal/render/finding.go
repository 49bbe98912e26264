package render

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/review"
)

func title(f review.Finding) string { return Inline(text.Clip(f.Title, maxTitle)) }

func (p *page) place(f review.Finding) string {
	label := Code(text.Clip(Location(f), maxTitle))
	if link := p.permalink(f); link != "" {
		return "[" + label + "](" + link + ")"
	}
	return label
}

func (p *page) findings(list []review.Finding, noun string) {
	each(p, list, noun, func(i int, f review.Finding) {
		facts := []string{Code(f.ShortID()), p.place(f), Inline(string(f.Category)), Inline(strings.Join(f.Passes, ", "))}
		switch {
		case noun != blockerNoun:
			facts = append(facts, Inline(string(f.Severity)))
		case f.Round < p.Round:
			facts = append(facts, fmt.Sprintf("**stands** since round %d", f.Round))
		case p.Round > 1:
			facts = append(facts, "**new**")
		}
		if f.Holds != "" && noun == blockerNoun {
			facts = append(facts, Inline(fmt.Sprintf("%s use, %s harm", f.Reach, f.Harm)))
		} else if f.Unweighed && p.Outcome.Status == review.Failed && !p.Pending {
			facts = append(facts, "**not yet weighed**")
		}
		if !f.Verified {
			facts = append(facts, "**unverified**: the quote was not found in the file")
		}
		p.add(fmt.Sprintf("#### %d. %s", i+1, title(f)), strings.Join(facts, " · "))
		if slices.Contains(p.Inlined, f.ID) {
			p.add("See the comment on these lines.")
			return
		}
		if strings.TrimSpace(f.Evidence) != "" {
			p.add(Block(highlighting(strings.TrimPrefix(path.Ext(f.Path), ".")), p.clip(f.Evidence)))
		}
		p.add(p.prose(f.Explanation))
		p.weight(f)
		p.add(labelled("Fix", p.prose(f.Suggestion)), labelled("This round", p.inline(f.Note)))
	})
}

// weight adds what the weighing found out, and what other passes said of the same defect.
func (p *page) weight(f review.Finding) {
	p.add(labelled("Trigger", p.inline(f.Trigger)), labelled("Rule", p.rule(f)))
	if strings.TrimSpace(f.Reproduction) != "" {
		label := map[bool]string{true: "Reproduction, which was run", false: "Reproduction, not run"}[f.Reproduced]
		p.add(labelled(label, Block("text", p.clip(f.Reproduction))))
	}
	for _, d := range f.Also[:min(len(f.Also), p.items)] {
		p.add(labelled("Also reported as", p.inline(d.Title)+" ("+Code(text.Clip(fmt.Sprintf("%s:%d", d.Path, d.Line), maxTitle))+")"))
	}
}

// labelled puts a label before some Markdown: on its first line, if that is prose.
func labelled(label, markdown string) string {
	switch {
	case markdown == "":
		return ""
	case startsWithBlock(markdown):
		return "**" + label + ":**\n\n" + markdown
	}
	return "**" + label + ":** " + markdown
}

// machineReadable adds the findings for agents and scripts. The JSON is valid
// however many are left out.
func (p *page) machineReadable(key string, list []review.Finding) {
	if !p.data || len(list) == 0 {
		return
	}
	shown := make([]review.Finding, min(len(list), p.items))
	for i := range shown {
		f := list[i]
		for _, s := range []*string{&f.Title, &f.Path, &f.Evidence, &f.Explanation, &f.Suggestion, &f.Note, &f.Trigger, &f.Reproduction, &f.Rule} {
			*s = p.clip(*s)
		}
		f.Also = slices.Clone(f.Also[:min(len(f.Also), p.items)])
		for j := range f.Also {
			f.Also[j].Evidence, f.Also[j].Explanation = p.clip(f.Also[j].Evidence), p.clip(f.Also[j].Explanation)
		}
		shown[i] = f
	}
	// The encoder escapes angle brackets, and we the fences, so that even a script
	// that cuts this block out with a pattern gets all of it.
	items, _ := json.MarshalIndent(shown, "  ", "  ")
	data := fmt.Sprintf("{\n  %q: %s,\n  \"omitted\": %d\n}", key, items, len(list)-len(shown))
	p.folded("<code>"+key+"</code> as JSON", func() { p.add(fence("json", strings.ReplaceAll(data, "```", `\u0060\u0060\u0060`))) })
}

// InlineFinding is the body of a review comment on a finding's own lines. An
// exact fix becomes a suggestion that can be committed.
func InlineFinding(f review.Finding, blocks bool) string {
	const room = 4000
	kind := "Follow-up"
	if blocks {
		kind = "Blocker"
	}
	fix := Prose(text.Clip(f.Suggestion, room))
	if words, replacement, ok := ExactFix(f); ok && len(f.Suggestion) <= room {
		fix = strings.TrimSpace(Prose(words) + "\n\n" + fence("suggestion", replacement))
	}
	p := page{textBytes: room, items: 5}
	p.add(fmt.Sprintf("**%s** %s (%s): %s", kind, Code(f.ShortID()), Inline(string(f.Category)), title(f)), p.prose(f.Explanation))
	p.weight(f)
	if p.add(labelled("Fix", fix)); blocks {
		p.add("<sub>If this is wrong, reply here with `/rebuttal <why>`.</sub>")
	}
	return strings.Join(p.blocks, "\n\n")
}

// ExactFix parts a suggestion into its words and the replacement for the finding's lines, if it has one.
func ExactFix(f review.Finding) (words, replacement string, ok bool) {
	fences := 0
	for _, part := range split(f.Suggestion) {
		if !part.code {
			words += part.text + "\n"
			continue
		}
		fences++
		replacement, ok = part.text, part.info == "suggestion"
	}
	// What one click commits must be what the reader sees.
	return words, replacement, ok && fences == 1 && f.Exact && text.Visible(replacement) == replacement && !tag.MatchString(replacement)
}
