package reviewer

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"text/template"
	"unicode/utf8"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/change/rules"
	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/gate"
	"github.com/org/review/pkg/internal/reviewer/schema"
	"github.com/org/review/pkg/verdict"
	"github.com/org/review/prompts"
)

// maxPrompt is the most characters that Codex reads from its standard input.
const maxPrompt = 1 << 20

// blindPass is not shown what the author says, since a claim of safety is known to blind a reviewer.
const blindPass = "adversarial"

var frame = template.Must(template.New("review").Parse(prompts.Rules() + prompts.Frame()))

// A Brief is what all the passes of one review are told.
type Brief struct {
	Policy    config.Policy
	ReviewDir string
	// Words is what the author wrote about the change, and Files the list of what it changes.
	Words, Files string
	// Sources is set if the sources of dependencies are staged.
	Sources bool
	// Rules has the passages for all the batches. Project is policy.md once more, to find quotes in.
	Rules, Project rules.Set
	Batches        []Batch
	Work           gate.Work
	// Proof is the content of read-proof.txt. It goes into no prompt.
	Proof string
}

// A Batch is one share of the diff, as text for a prompt.
type Batch struct {
	Diff string
	// Wide is Diff with more of the code around it, for a reviewer without tools.
	Wide string
	// Since is what changed in these files since the last round.
	Since string
	// Paths decide which rules it gets.
	Paths []string
}

// Fingerprint identifies the reviewers: the passes, how they run, and our prompts.
func Fingerprint(passes []review.Pass, in config.Reviewing) string {
	parts := []string{prompts.Frame(), prompts.Weigh(), prompts.Rules(), string(schema.Verdict()), string(schema.Weighing()), string(in.Effort), string(in.Sandbox)}
	for _, pass := range passes {
		parts = append(parts, pass.Name, pass.Engine, pass.Model, prompts.Focus(pass.Name))
	}
	return review.Hash(parts...)
}

// prompt is the data of prompts/review.md and weigh.md.
type prompt struct {
	Marker, ReviewDir, Policy, Pass, Focus string
	Tools, Writable, Sources, Push         bool
	Round, Batch, Batches                  int

	Words, Files, Diff, Since, Rebuttal, Withdrawn, Prior, Findings string
	Repair                                                          *repair
	ruleSections
	// EndShared is called by the template where the passes' prompts begin to differ.
	EndShared func() string
}

// A repair is an answer that could not be used, and why.
type repair struct{ Problem, Answer string }

// prompt returns the text, and the length of the start that is the same for every pass.
func (m Model) prompt(ctx context.Context, task review.Task, again *repair) (_ string, shared int, _ error) {
	b, p := m.Brief, m.basePrompt(again)
	p.Pass, p.Focus = task.Pass, strings.TrimSpace(prompts.Focus(task.Pass)+"\n"+b.Policy.Focus[task.Pass])
	p.Round, p.Batch, p.Batches = b.Work.Round.Number, task.Batch, len(b.Batches)
	p.Files, p.Diff, p.Since = b.Files, m.diff(task.Batch), b.Batches[task.Batch-1].Since
	p.Prior = listFindings(task.Open, func(f review.Finding) Location { return m.Evidence.Locate(ctx, f) })
	p.ruleSections = m.ruleSections(task)
	if task.Pass != blindPass {
		p.Words = b.Words
	}
	p.Rebuttal = b.Work.Rebuttals.String()
	var withdrawn []review.Finding
	for _, w := range b.Work.Withdrawn {
		withdrawn = append(withdrawn, w.Finding)
	}
	p.Withdrawn = listFindings(withdrawn, asRecorded)
	return p.write(frame)
}

func (m Model) basePrompt(again *repair) prompt {
	b := m.Brief
	return prompt{ReviewDir: b.ReviewDir, Policy: strings.TrimSpace(b.Policy.Project), Tools: m.Tools, Writable: m.Writable, Sources: b.Sources, Push: b.Work.Push != nil, Repair: again}
}

func (m Model) diff(batch int) string {
	b := m.Brief.Batches[batch-1]
	if m.Tools {
		return b.Diff
	}
	return cmp.Or(b.Wide, b.Diff)
}

func (p prompt) write(frame *template.Template) (_ string, shared int, _ error) {
	p.Marker = p.marker()
	var out strings.Builder
	p.EndShared = func() string { shared = out.Len(); return "" }
	if err := frame.Execute(&out, p); err != nil {
		return "", 0, err
	}
	if n := utf8.RuneCountInString(out.String()); n > maxPrompt {
		return "", 0, fault.New("the prompt has %d characters, and an engine takes %d", n, maxPrompt).
			Hintf("shorten the pull request's description or the project's prompts")
	}
	return out.String(), shared, nil
}

// marker is a digest of the material, which therefore cannot hold it. It leaves out
// what differs between passes, so that they share a prefix for the provider to cache.
// Fence strips the marker from that part.
func (p prompt) marker() string {
	return "material-" + review.Hash(p.Files, p.Diff, p.Since, p.Rebuttal)[:24]
}

// Fence marks material as data. The template calls it.
func (p prompt) Fence(name, material string) string {
	material = strings.ReplaceAll(text.Visible(material), p.Marker, "(marker)") // what is left cannot join into it again
	return fmt.Sprintf("<<<%s %s\n%s\n%s>>>", p.Marker, name, strings.TrimSuffix(material, "\n"), p.Marker)
}

func asRecorded(f review.Finding) Location { return Location{Path: f.Path, Line: f.Line} }

func listFindings(findings []review.Finding, locate func(review.Finding) Location) string {
	type entry struct {
		ID          string             `json:"id"`
		Title       string             `json:"title"`
		Category    verdict.Category   `json:"category"`
		Path        string             `json:"path"`
		Line        int                `json:"line"`
		Evidence    string             `json:"evidence"`
		Explanation string             `json:"explanation"`
		Trigger     string             `json:"trigger,omitempty"`
		Rule        string             `json:"rule,omitempty"`
		Also        []review.Duplicate `json:"also,omitempty"`
		Reason      string             `json:"last_reason,omitempty"`
		Code        string             `json:"code_now,omitempty"`
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	// Many findings share the room of a few, so that the prompt stays bounded.
	limit := max(150, min(2000, 40_000/max(len(findings), 1)))
	for _, f := range findings {
		clip := func(s string) string { return text.Clip(s, limit) }
		now, also := locate(f), slices.Clone(f.Also)
		for i := range also {
			also[i].Title, also[i].Evidence, also[i].Explanation = clip(also[i].Title), clip(also[i].Evidence), clip(also[i].Explanation)
		}
		_ = encoder.Encode(entry{ // plain strings
			f.ID, clip(f.Title), f.Category, now.Path, now.Line, clip(f.Evidence), clip(f.Explanation), clip(f.Trigger), clip(f.Rule), also, clip(f.Note), text.Clip(now.Code, 4*limit),
		})
	}
	return out.String()
}
