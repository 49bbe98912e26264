package githubtest

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/org/review/pkg/internal/review"
)

// Review is a review of a pull request.
type Review struct {
	ID     int64
	Author review.User
	// State is APPROVED, CHANGES_REQUESTED, COMMENTED, DISMISSED or PENDING.
	State     string
	Commit    string
	Body      string
	Comments  []InlineComment
	Submitted time.Time
	Dismissal string // the message that it was dismissed with
}

// InlineComment is a review's comment on lines of the diff.
type InlineComment struct {
	Path      string `json:"path"`
	Body      string `json:"body"`
	Line      int    `json:"line"`
	Side      string `json:"side"`
	StartLine int    `json:"start_line"`
	StartSide string `json:"start_side"`
}

// Review adds a review of the head by any account.
func (p *Pull) Review(login, state, body string) Review {
	defer p.repo.s.lock()()
	return *p.addReview(&Review{Author: p.repo.s.user(login), State: state, Commit: p.head, Body: body})
}

// Reviews returns the reviews, oldest first.
func (p *Pull) Reviews() []Review {
	defer p.repo.s.lock()()
	return copies(p.reviews)
}

func (p *Pull) addReview(r *Review) *Review {
	p.touch()
	r.ID, r.Submitted = p.repo.s.nextID(), p.updated
	p.reviews = append(p.reviews, r)
	p.startThreads(r)
	return r
}

func (p *Pull) reviewJSON(r *Review) object {
	web, api := fmt.Sprintf("%s#pullrequestreview-%d", p.web(), r.ID), p.repo.api("/pulls/%d", p.Number)
	return object{
		"id": r.ID, "node_id": nodeID("PRR", r.ID), "state": r.State, "body": r.Body, "commit_id": r.Commit,
		"user": p.repo.s.userJSON(r.Author), "author_association": p.repo.association(r.Author), "submitted_at": r.Submitted,
		"html_url": web, "pull_request_url": api, "_links": object{"html": object{"href": web}, "pull_request": object{"href": api}},
	}
}

func listReviews(c *call) reply { return page(c, c.thread.pull.reviews, c.thread.pull.reviewJSON) }

var reviewStates = map[string]string{"": "PENDING", "APPROVE": "APPROVED", "REQUEST_CHANGES": "CHANGES_REQUESTED", "COMMENT": "COMMENTED"}

func createReview(c *call) reply {
	var in struct {
		CommitID    string `json:"commit_id"`
		Event, Body string
		Comments    []InlineComment
	}
	if !c.decode(&in) {
		return badJSON()
	}
	p := c.thread.pull
	// As on GitHub, a commit that is no longer the head is taken without a word.
	review := &Review{Author: c.token.user, State: reviewStates[in.Event], Commit: cmp.Or(in.CommitID, p.head), Body: in.Body, Comments: in.Comments}
	if objection := p.objection(c.token, review); objection != "" {
		return unprocessable(objection)
	}
	return ok(p.reviewJSON(p.addReview(review)))
}

func (p *Pull) objection(t *token, r *Review) string {
	own := r.Author.ID == p.author.ID
	switch {
	case r.State == "":
		return "event is not included in the list"
	case p.lockedTo(t):
		return "Issue is locked"
	case p.repo.resolve(r.Commit) != r.Commit:
		return "The commitOID is not part of the pull request"
	case own && r.State == "APPROVED":
		return "Review Can not approve your own pull request"
	case own && r.State == "CHANGES_REQUESTED":
		return "Review Can not request changes on your own pull request"
	case r.State == "APPROVED" && t.only != nil && !p.repo.settings.JobsMayApprove:
		return "GitHub Actions is not permitted to approve pull requests."
	case r.Body == "" && len(r.Comments) == 0 && r.State != "APPROVED":
		return "Review body cannot be blank"
	case utf8.RuneCountInString(r.Body) > maxBodyCharacters:
		return "Body is too long (maximum is 65536 characters)"
	}
	for _, comment := range r.Comments {
		if objection := comment.objection(p.hunks(r.Commit, comment.Path)); objection != "" {
			return objection
		}
	}
	return ""
}

func (c InlineComment) objection(hunks []hunk) string {
	at := slices.IndexFunc(hunks, func(h hunk) bool { return h.has(c.Side, c.Line) })
	switch {
	case c.Body == "" || utf8.RuneCountInString(c.Body) > maxBodyCharacters:
		return "Pull request review comment body is blank or too long"
	case len(hunks) == 0:
		return "Path could not be resolved"
	case at < 0:
		return "Line could not be resolved"
	case c.StartLine == 0:
		return ""
	case !hunks[at].has(c.StartSide, c.StartLine):
		return "Pull request review thread start line must be part of the same hunk as the line."
	case (c.StartSide == "LEFT") == (c.Side == "LEFT") && c.StartLine >= c.Line:
		return "Pull request review thread start line must precede the end line."
	}
	return ""
}

// A hunk is the lines that it shows of each side, context included.
type hunk struct{ left, right span }

type span struct{ first, count int }

func (h hunk) has(side string, line int) bool {
	s := h.right
	if side == "LEFT" {
		s = h.left
	}
	return s.first <= line && line < s.first+s.count
}

var hunkHeader = regexp.MustCompile(`(?m)^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@`)

// hunks asks Git for one file's part of the pull request's diff at a commit.
func (p *Pull) hunks(commit, path string) []hunk {
	change := p.repo.tip(p.target) + "..." + commit
	paths := p.repo.changedPaths(change, path)
	if paths == nil {
		return nil
	}
	patch := p.repo.git(append([]string{"--literal-pathspecs", "diff", "-M", "-U3", change, "--"}, paths...)...)
	number := func(s string) int { return must(strconv.Atoi(cmp.Or(s, "1"))) }
	var hunks []hunk
	for _, m := range hunkHeader.FindAllStringSubmatch(patch, -1) {
		hunks = append(hunks, hunk{span{number(m[1]), number(m[2])}, span{number(m[3]), number(m[4])}})
	}
	return hunks
}

// changedPaths returns a changed file's path, after its old one if it was renamed.
func (r *Repo) changedPaths(change, path string) []string {
	listing, _ := r.run("", "diff", "-M", "--name-status", "-z", change) // no common ancestor, no diff
	for fields := strings.Split(listing, "\x00"); len(fields) > 2; {
		end := 2
		if strings.HasPrefix(fields[0], "R") {
			end = 3
		}
		if fields[end-1] == path {
			return fields[1:end]
		}
		fields = fields[end:]
	}
	return nil
}

func dismissReview(c *call) reply {
	p := c.thread.pull
	i := slices.IndexFunc(p.reviews, func(r *Review) bool { return r.ID == c.id() })
	if i < 0 {
		return notFound()
	}
	review := p.reviews[i]
	var in struct{ Message string }
	switch {
	case !c.decode(&in):
		return badJSON()
	case in.Message == "":
		return unprocessable("A message is required to dismiss a pull request review.")
	case review.State != "APPROVED" && review.State != "CHANGES_REQUESTED":
		return unprocessable("Can not dismiss a " + strings.ToLower(review.State) + " pull request review")
	}
	review.State, review.Dismissal = "DISMISSED", in.Message
	p.touch()
	return ok(p.reviewJSON(review))
}
