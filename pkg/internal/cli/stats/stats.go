// Package stats tells what the gate did and what it cost, from the records in its
// comments. It keeps nothing, and writes nothing to GitHub.
//
// [Collect] reads each pull request that was updated in the period, and picks out
// the gate's posts. runs.go makes a list of runs of those: the tallies that a record
// has, and the like of them for records from before there were tallies. sum.go adds
// the runs up to a [Report], which [Terminal] and [Page] write for people.
//
// A terminal has no signing key. So a record is believed if a bot or someone with
// write access posted it, which is also who could edit it. No verdict rests on this.
package stats

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/github"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/history"
)

// A Request says what to read.
type Request struct {
	// Scope is the repository's or the organisation's name.
	Scope        string
	Repositories []string
	Since, Until time.Time
	Client       func(repository string) (*github.Client, error)
	Progress     func(string)
}

// Collect reads the repositories in turn. If it cannot read all, the report has what
// it did read, and Stopped says why. There is an error only if it could read nothing.
func Collect(ctx context.Context, q Request) (Report, error) {
	var (
		pulls   []pull
		stopped *fault.Error
		unread  []string
	)
	for i, name := range q.Repositories {
		r := reader{Request: q, repository: name, label: name, pulls: map[int]pull{}, access: map[int64]access{}}
		if len(q.Repositories) > 1 {
			r.label = fmt.Sprintf("%s (%d of %d)", name, i+1, len(q.Repositories))
		}
		err := r.read(ctx)
		pulls = append(pulls, apart(slices.Collect(maps.Values(r.pulls)))...)
		if err == nil {
			continue
		}
		if stopped = fault.From(err); stopped.Kind == fault.RateLimit || stopped.Kind == fault.Cancelled {
			unread = append(unread, q.Repositories[i:]...)
			break
		}
		unread = append(unread, name)
	}
	if len(pulls) == 0 && stopped != nil && len(unread) == len(q.Repositories) {
		return Report{}, stopped
	}
	report := sum(q, pulls)
	if report.Stopped, report.Unread = stopped, append([]string{}, unread...); stopped != nil {
		report.Notes = slices.Insert(report.Notes, 0, fmt.Sprintf("The figures are of the %s that could be read. Not read to the end: %s.",
			text.Count(len(pulls), "pull request"), some(unread)))
	}
	return report, nil
}

func some(names []string) string {
	const few = 3
	if len(names) > few {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
	}
	return strings.Join(names, ", ")
}

// access is whether someone's records are believed.
type access int

const (
	stranger access = iota
	writer
	// hidden is someone whose role GitHub does not tell, since the token's owner cannot write.
	hidden
)

// A reader reads one repository.
type reader struct {
	Request
	repository, label string
	client            *github.Client
	pulls             map[int]pull
	access            map[int64]access
}

func (r *reader) read(ctx context.Context) (err error) {
	if r.client, err = r.Client(r.repository); err != nil {
		return err
	}
	r.Progress("reading " + r.label)
	return r.client.Activity(ctx, r.Since, func(a github.Activity) error {
		p, err := r.pull(ctx, a)
		if err != nil {
			return err
		}
		_, again := r.pulls[a.Number]
		if r.pulls[a.Number] = p; !again && len(r.pulls)%20 == 0 {
			r.Progress(fmt.Sprintf("reading %s: %d pull requests", r.label, len(r.pulls)))
		}
		return nil
	})
}

func (r *reader) pull(ctx context.Context, a github.Activity) (pull, error) {
	p := pull{Pull: Pull{Repository: r.repository, Number: a.Number, Title: a.Title, URL: a.URL, State: strings.ToLower(a.State)}}
	anyone := func(review.User) bool { return true }
	c := history.Conversation{Address: history.Address{Repository: a.RepositoryID, PullRequest: a.Number}}
	for _, post := range review.Posts(a.Posts, false, anyone) {
		if !post.Topic.HoldsRecord() && post.Topic != review.OverflowTopic {
			continue
		}
		access, err := r.accessOf(ctx, post.Author)
		switch {
		case err != nil:
			return p, err
		case access == writer:
			c.Posts = append(c.Posts, post)
		case post.Updated.Before(r.Since):
		case access == hidden:
			p.leftOut.hidden++
		default:
			p.leftOut.strangers++
		}
	}
	for _, post := range review.Posts(a.Posts, true, anyone) {
		if post.Topic == review.AggregateTopic && !post.Updated.Before(r.Since) {
			p.leftOut.advisory++
		}
	}
	p.runs, p.withdrawn, p.leftOut.unreadable = recall(c)
	return p, nil
}

func (r *reader) accessOf(ctx context.Context, u review.User) (access, error) {
	if u.Bot {
		return writer, nil
	}
	if known, ok := r.access[u.ID]; ok {
		return known, nil
	}
	role, err := r.client.Role(ctx, u.Login)
	switch {
	case github.Status(err) == http.StatusForbidden && !fault.Is(err, fault.RateLimit):
		r.access[u.ID] = hidden
	case err != nil:
		return stranger, err
	case role >= review.RoleWrite:
		r.access[u.ID] = writer
	default:
		r.access[u.ID] = stranger
	}
	return r.access[u.ID], nil
}
