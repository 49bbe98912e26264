package reviewer

import (
	"context"
	"path"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/org/review/pkg/internal/base/scrub"
	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/change/diff"
	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/verdict"
)

// Evidence checks findings against the files that they quote. It is safe for
// concurrent use.
type Evidence struct {
	Change review.Change
	// Previous is the last round's head, or "".
	Previous string
	// Read returns a file at a commit. Whatever its error, the finding is only
	// left unverified: a blocker stays a blocker.
	Read  func(ctx context.Context, commit, path string) ([]byte, error)
	Scrub scrub.Scrubber

	mu      sync.Mutex
	sources map[place]*source
}

type place struct{ commit, path string }

// Check turns a verdict into a result, with its findings checked and its text scrubbed.
func (e *Evidence) Check(ctx context.Context, v verdict.Verdict) review.Result {
	r := review.Result{
		Decision: v.Verdict, Summary: v.Summary, Answers: v.PriorFindings,
		RebuttalResponse: v.RebuttalResponse, Assessment: v.Assessment, Tried: v.Tried,
	}
	for _, f := range v.BlockingIssues {
		f.Severity = verdict.Blocker
		r.Blockers = append(r.Blockers, e.check(ctx, f))
	}
	for _, f := range v.FollowupRecommendations {
		r.Followups = append(r.Followups, e.check(ctx, f))
	}
	return Scrubbed(r, e.Scrub)
}

func (e *Evidence) check(ctx context.Context, claimed verdict.Finding) review.Finding {
	f := review.Finding{Finding: claimed}
	f.Line = max(f.Line, 0)
	f.EndLine = max(f.EndLine, f.Line)
	f.Path = e.resolve(ctx, f.Path)
	commits := e.Change.Commits
	// The head comes first, since its lines are those of the pull request's diff.
	for _, at := range []place{{commits.Head, f.Path}, {commits.Merge, f.Path}, {commits.MergeBase, e.oldPath(f.Path)}, {e.Previous, f.Path}} {
		src := e.source(ctx, at)
		if src == nil {
			continue
		}
		if f.Lines == "" {
			f.Lines = review.Hash(src.flat)[:16] // without a place, the whole file stands for its lines
		}
		span, bare, ok := src.find(f.Evidence, f.Line)
		if !ok {
			continue
		}
		whole := flatten(src.text(span))
		f.Path, f.Line, f.EndLine, f.Evidence = at.path, span.First, span.Last, bare
		// With the number of copies, a new copy of the lines is not taken for the old ones.
		lines := review.Hash(whole, strconv.Itoa(strings.Count(src.flat, whole)))[:16]
		f.Verified, f.Commit, f.Lines, f.Exact = true, at.commit, lines, whole == flatten(bare) && keepsIndent(src.text(span), f.Suggestion)
		f.Old = at.commit == commits.Head && e.unchanged(ctx, f.Path, src, span)
		break
	}
	return f
}

// suggested finds the first line of an exact fix that is not blank.
var suggested = regexp.MustCompile("(?m)^\\s*```+\\s*suggestion\\s*?\n(?:[ \t]*\n)*(.*)")

// keepsIndent reports whether an exact fix begins as far in as the lines that it replaces.
// Models often drop that from both the quote and the fix, which breaks Python when committed.
func keepsIndent(lines, suggestion string) bool {
	indent := func(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }
	first := suggested.FindStringSubmatch(text.Newlines(suggestion))
	return first == nil || strings.HasPrefix(strings.TrimSpace(first[1]), "```") || indent(first[1]) == indent(lines)
}

// inTree reports whether a quote of more than punctuation is in a file as it will be merged.
func (e *Evidence) inTree(ctx context.Context, file, quote string) bool {
	src := e.source(ctx, place{e.Change.Commits.Merge, e.resolve(ctx, file)})
	if src == nil {
		return false
	}
	_, bare, found := src.find(quote, 0)
	return found && strings.ContainsFunc(bare, unicode.IsLetter)
}

// resolve finds the file that a model means, which it may have named as the diff
// or its own directory shows it.
func (e *Evidence) resolve(ctx context.Context, named string) string {
	candidates := []string{named}
	if unquoted, err := strconv.Unquote(named); err == nil {
		candidates = append(candidates, unquoted)
	}
	clean := strings.TrimPrefix(path.Clean(strings.TrimSpace(candidates[len(candidates)-1])), "/")
	_, inTree, _ := strings.Cut("/"+clean, "/"+config.TreeDir+"/")
	_, staged, _ := strings.Cut(clean, "/changed-files/head/")
	candidates = append(candidates, clean, inTree, strings.TrimSuffix(staged, ".txt"), strings.TrimPrefix(clean, "b/"), strings.TrimPrefix(clean, "a/"))
	for _, candidate := range candidates {
		for _, f := range e.Change.Files {
			if candidate == f.Path() || candidate == text.Line(f.Path()) {
				return f.Path()
			}
		}
		if candidate == path.Clean(candidate) && !path.IsAbs(candidate) && e.source(ctx, place{e.Change.Commits.Merge, candidate}) != nil {
			return candidate
		}
	}
	return named
}

func (e *Evidence) oldPath(current string) string {
	for _, f := range e.Change.Files {
		if f.New.Path == current && f.Old.Path != "" {
			return f.Old.Path
		}
	}
	return current
}

// unchanged reports whether the lines are as they were in the last round.
func (e *Evidence) unchanged(ctx context.Context, file string, now *source, span review.Span) bool {
	if e.Previous == "" {
		return false
	}
	before := e.source(ctx, place{e.Previous, file})
	if before == nil {
		return false
	}
	for _, changed := range diff.ChangedLines([]byte(before.content), []byte(now.content)) {
		if changed.First <= span.Last && span.First <= changed.Last {
			return false
		}
	}
	return true
}

func (e *Evidence) source(ctx context.Context, at place) *source {
	if at.commit == "" {
		return nil
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if src, seen := e.sources[at]; seen {
		return src
	}
	var src *source
	if data, err := e.Read(ctx, at.commit, at.path); err == nil {
		content := string(data)
		if !utf8.Valid(data) || strings.Count(content, "\x00") > len(data)/4 {
			content = text.Decode(data)
		}
		src = newSource(content)
	}
	if e.sources == nil {
		e.sources = map[place]*source{}
	}
	e.sources[at] = src
	return src
}

// Scrubbed returns the result without secrets, and with each finding's id set from
// what is left of it. A result from another job goes through here again.
func Scrubbed(r review.Result, s scrub.Scrubber) review.Result {
	s.Each(&r.Summary, &r.RebuttalResponse, &r.Tried, &r.Assessment.MergeAdvice, &r.Diagram, &r.Model)
	for i := range r.Answers {
		s.Each(&r.Answers[i].ID, &r.Answers[i].Reason)
	}
	for i := range r.Weighings {
		w := &r.Weighings[i]
		s.Each(&w.SameAs, &w.Reason, &w.Trigger, &w.Reproduction, &w.Rule, &w.RuleSource, &w.RuleURL)
	}
	for _, list := range [][]review.Finding{r.Blockers, r.Followups} {
		for i := range list {
			f := &list[i]
			f.Exact = f.Exact && s.Text(f.Suggestion) == f.Suggestion
			s.Each(&f.Title, &f.Path, &f.Evidence, &f.Explanation, &f.Suggestion, &f.Rule, &f.RuleSource, &f.RuleURL)
			f.ID, f.Note = review.FindingID(f.Finding), ""
		}
	}
	return r
}
