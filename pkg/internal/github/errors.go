package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	gogithub "github.com/google/go-github/v66/github"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/text"
)

// The refusals that a caller can do something about. Test with errors.Is.
var (
	ErrNoCommonAncestor = errors.New("they have no common ancestor")
	ErrRunActive        = errors.New("it is still running")
	ErrRunTooOld        = errors.New("it is too old, or was rerun too often")
	ErrNotOnPlan        = errors.New("the Free plan has no rules for a private repository")
)

const maxDetailBytes = 2048

// A permission is what a call needs, as a workflow's `permissions:` block spells it.
type permission string

const (
	readMetadata  permission = ""
	readContents  permission = "`contents: read`"
	readIssues    permission = "`pull-requests: read` and `issues: read`"
	readPulls     permission = "`pull-requests: read`"
	writePulls    permission = "`pull-requests: write`"
	readActions   permission = "`actions: read`"
	writeActions  permission = "`actions: write`"
	writeStatuses permission = "`statuses: write`"
	writeMerges   permission = "`contents: write` and `pull-requests: write`"
)

// refusal is an answer from GitHub other than success.
type refusal struct {
	status  int
	message string
	// forbidden is a 403, or its like in GraphQL.
	forbidden bool
}

func (r *refusal) Error() string {
	if r.status == http.StatusOK {
		return "GitHub refused"
	}
	return strings.TrimSpace(fmt.Sprintf("GitHub answered %d %s", r.status, http.StatusText(r.status)))
}

// Status returns the HTTP status behind an error of this package: 200 for an
// error that GraphQL reported, and 0 if GitHub gave no answer.
func Status(err error) int {
	if limit, ok := errors.AsType[*limitError](err); ok {
		return limit.status
	}
	if r := refusalOf(err); r != nil {
		return r.status
	}
	return 0
}

func refusalOf(err error) *refusal {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r
	}
	answer, ok := errors.AsType[*gogithub.ErrorResponse](err)
	if !ok {
		return nil
	}
	lines := []string{answer.Message}
	for _, e := range answer.Errors {
		if e.Message == "" {
			e.Message = e.Field + " is " + e.Code
		}
		lines = append(lines, e.Message)
	}
	status := answer.Response.StatusCode
	return &refusal{status: status, message: strings.Join(lines, "\n"), forbidden: status == http.StatusForbidden}
}

// says reports whether GitHub refused with any of these lower-case phrases. Many
// refusals differ in nothing else.
func says(err error, phrases ...string) bool {
	r := refusalOf(err)
	for _, phrase := range phrases {
		if r != nil && strings.Contains(strings.ToLower(r.message), phrase) {
			return true
		}
	}
	return false
}

// limited marks a fault as that of a rate limit, which lasts until then.
func limited(f *fault.Error, until time.Time) *fault.Error {
	f.Until = until
	return f.Of(fault.RateLimit).Hintf("try again after that time, or use an App's token, which has a limit of its own")
}

// explain turns a call's error into a fault, and nil into nil. The format
// completes "cannot …".
func (c *Client) explain(err error, needs permission, format string, args ...any) error {
	if err == nil {
		return nil
	}
	doing := fmt.Sprintf(format, args...)
	if limit, ok := errors.AsType[*limitError](err); ok {
		return limited(fault.New("cannot %s: %w", doing, limit), limit.until)
	}
	if r := refusalOf(err); r != nil {
		return fault.New("cannot %s: %w", doing, r).Hintf("%s", c.remedy(r, needs)).Quoting(detail(r))
	}
	if errors.Is(err, context.Canceled) {
		return fault.New("cannot %s: %w", doing, context.Canceled).Of(fault.Cancelled)
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return fault.New("cannot %s: %w", doing, failed.Err).
			Hintf("check that this machine can reach %s, then try again", c.rest.BaseURL.Host)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return fault.New("cannot %s: %w", doing, err).Hintf("GitHub was too slow; try again")
	}
	return fault.New("cannot %s: the answer is not what GitHub sends: %w", doing, err).
		Hintf("check that %s is the address of GitHub's API", c.rest.BaseURL)
}

// identified adds to err the case of an answer without an id: go-github takes an
// empty body for a success.
func identified(id int64, err error) error {
	if err == nil && id == 0 {
		return errors.New("it has no id")
	}
	return err
}

// explainAs is explain for a refusal that has a name of its own.
func explainAs(err, name error, format string, args ...any) *fault.Error {
	r := refusalOf(err)
	return fault.New("cannot %s: %w (%w)", fmt.Sprintf(format, args...), name, r).Quoting(detail(r))
}

func detail(r *refusal) string { return text.Clip(strings.TrimSpace(r.message), maxDetailBytes) }

// remedies holds the fix for each refusal that only its words identify.
var remedies = []struct{ phrase, hint string }{
	{"is locked", "unlock the pull request's conversation"},
	{"was archived", "unarchive the repository"},
	{"auto merge is not allowed", "turn on “Allow auto-merge” in the repository's settings, under General"},
	{"squash merging is not allowed", "turn on “Allow squash merging” in the repository's settings, under General"},
	{"part of a stack", "GitHub has no auto-merge for a stack: merge the stack by hand"},
	{"clean status", requireCheck},
	{"unstable status", requireCheck},
	{"protected branch rules", requireCheck},
	{"`workflows` permission", "this change edits a workflow: merge it by hand, or use an App's token that may write workflows"},
	{"head branch was modified", "the new head gets a review of its own"},
	{"not permitted to approve", "turn on “Allow GitHub Actions to create and approve pull requests” in the repository's settings, under Actions"},
	{"your own pull request", "use a token that does not belong to the pull request's author"},
}

const requireCheck = "auto-merge needs something to wait for: require the Codex Review check in a ruleset for the target branch"

func (c *Client) remedy(r *refusal, needs permission) string {
	for _, known := range remedies {
		if says(r, known.phrase) {
			return known.hint
		}
	}
	switch {
	case r.status == http.StatusUnauthorized:
		return "the GitHub token is missing, wrong or expired; give a valid one"
	case r.forbidden && needs != readMetadata:
		return fmt.Sprintf("give the token %s (in Actions, a pull_request run from a fork gets read access at most)", needs)
	case r.forbidden:
		return "give the token access to " + c.fullName()
	case r.status == http.StatusNotFound:
		return "check that it exists, and that the token has access to " + c.fullName()
	case r.status >= 500:
		return "GitHub is in trouble; try again later"
	case r.status/100 == 3:
		return "the repository or the API has moved; use its new name or address"
	}
	return "see GitHub's own words for what it objects to"
}
