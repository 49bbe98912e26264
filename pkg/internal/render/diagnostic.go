package render

import (
	"cmp"
	"io/fs"
	"math"
	"strings"

	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/verdict"
)

const (
	toolName = "Codex Review"
	// failedRule marks a review without a verdict. Tools that read these formats take
	// an empty list for a clean result, so the failure is an entry in that list.
	failedRule = "review-failed"
)

// A level is how grave a diagnostic is.
type level int

const (
	levelNote level = iota
	levelWarning
	levelError
)

// A diagnostic is a finding or a failure, in the terms that other tools share.
type diagnostic struct {
	review.Finding
	rule  string
	level level
}

func (v View) diagnostics() []diagnostic {
	var list []diagnostic
	o := v.Outcome
	if o.Status == review.Failed {
		failure := review.Finding{ID: failedRule, Finding: verdict.Finding{
			Title: Headline(o), Explanation: "The review gave no verdict, so this list may be incomplete.",
		}}
		failure.Path, failure.Line, failure.EndLine = v.anchor()
		if o.Failure != nil {
			failure.Suggestion = o.Failure.Hint
		}
		list = append(list, diagnostic{failure, failedRule, levelError})
	}
	for _, f := range o.Blockers {
		list = append(list, v.diagnostic(f, levelError))
	}
	for _, f := range o.Followups {
		if f.Severity == verdict.Nit {
			list = append(list, v.diagnostic(f, levelNote))
		} else {
			list = append(list, v.diagnostic(f, levelWarning))
		}
	}
	return list
}

// diagnostic keeps a finding's place inside the repository: the path is a model's
// word, and the tool that reads it may open it.
func (v View) diagnostic(f review.Finding, l level) diagnostic {
	if !fs.ValidPath(f.Path) {
		f.Title, f.Exact = f.Title+" (in "+f.Path+")", false
		f.Path, f.Line, f.EndLine = v.anchor()
	}
	if !f.Verified {
		f.Title = "Unverified: " + f.Title
	}
	if f.Line < 0 || f.Line > math.MaxInt32 {
		f.Line = 0
	}
	if f.Line == 0 || f.EndLine < f.Line || f.EndLine > math.MaxInt32 {
		f.EndLine = f.Line
	}
	// Lines that the change deleted are not there to be replaced.
	f.Exact = f.Exact && f.Line > 0 && f.Commit == v.Change.Commits.Head
	return diagnostic{f, cmp.Or(string(f.Category), string(verdict.Correctness)), l}
}

// anchor is the place of what has none. Code scanning refuses a result without a
// file, and reviewdog by default drops one whose lines include no added line.
func (v View) anchor() (path string, first, last int) {
	for _, f := range v.Change.Files {
		if hunks := v.Hunks[f.New.Path]; f.Added > 0 && len(hunks) > 0 {
			return f.New.Path, hunks[0].First, hunks[len(hunks)-1].Last
		}
		path = cmp.Or(path, f.New.Path)
	}
	return cmp.Or(path, "."), 0, 0
}

func paragraphs(parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part = strings.TrimSpace(part); part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, "\n\n")
}
