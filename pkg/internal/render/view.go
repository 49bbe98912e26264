// Package render writes an outcome for people: comments, the step summary,
// inline review comments and the terminal. It does no I/O.
//
// All text that a model or an author wrote passes through markdown.go, which
// keeps it text. All lists shrink through fit.go, which keeps a comment within
// its bound and says what it left out.
package render

import (
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/org/review/pkg/internal/review"
)

// A View is an outcome with its context.
type View struct {
	PullRequest review.PullRequest
	Change      review.Change
	Round       int
	Outcome     review.Outcome
	// Rebuttals are those that the round heard.
	Rebuttals review.Rebuttals
	// Pending is set while passes are still running.
	Pending  bool
	Advisory bool
	// MayRebut and MayOverride say which ways out of a red check are open.
	MayRebut, MayOverride bool
	// RunID is this workflow run, or 0.
	RunID   int64
	Elapsed time.Duration
	// Inlined lists the ids of the findings that a review shows on their lines.
	Inlined []string
	// Hunks has the lines of the diff by path, if they were worked out.
	Hunks map[string][]review.Span
	// Notes are our own remarks, in Markdown.
	Notes []string
}

// RunURL is the page of a workflow run, or "" outside Actions.
func (v View) RunURL(id int64) string {
	if id == 0 || v.PullRequest.Repository.URL == "" {
		return ""
	}
	return fmt.Sprintf("%s/actions/runs/%d", v.PullRequest.Repository.URL, id)
}

// permalink is the page of a finding's lines, or "" if there is none.
func (v View) permalink(f review.Finding) string {
	commit := f.Commit
	if commit == "" {
		commit = v.Change.Commits.Head
	}
	elements := strings.Split(f.Path, "/")
	for i, element := range elements {
		if element == "" || element == "." || element == ".." {
			return "" // it would lead out of the repository
		}
		elements[i] = strings.ReplaceAll(url.QueryEscape(element), "+", "%20")
	}
	if v.PullRequest.Repository.URL == "" || len(f.Path) > maxTitle {
		return ""
	}
	link := fmt.Sprintf("%s/blob/%s/%s", v.PullRequest.Repository.URL, url.QueryEscape(commit), strings.Join(elements, "/"))
	if strings.HasSuffix(f.Path, ".md") {
		link += "?plain=1" // a rendered page has no lines
	}
	if f.Line > 0 {
		link += fmt.Sprintf("#L%d", f.Line)
	}
	if f.EndLine > f.Line && f.Line > 0 {
		link += fmt.Sprintf("-L%d", f.EndLine)
	}
	return link
}

// Location writes where a finding is, as path:line.
func Location(f review.Finding) string {
	if f.Line == 0 {
		return f.Path
	}
	return fmt.Sprintf("%s:%d", f.Path, f.Line)
}
