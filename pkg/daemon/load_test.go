package daemon

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/org/review/pkg/internal/daemon/store"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/testing/githubtest"
	"github.com/org/review/pkg/internal/testing/modeltest"
)

// The seed picks the request at which each kill comes, and a delay that moves it
// into the daemon's own work after that request.
func TestSIGKILLUnderLoad(t *testing.T) {
	const pulls, kills, repositories = 200, 50, 8
	t.Parallel()
	r := newRig(t, "workers: 4", "review.passes: standard,adversarial", "budget.daily-cap: 100", "poll-interval: 250ms")
	repos, names := []*githubtest.Repo{r.repo}, []string{r.repo.FullName}
	for i := 1; i < repositories; i++ {
		repo := r.gh.NewRepo(fmt.Sprint("org/load-", i))
		repos, names = append(repos, repo), append(names, repo.FullName)
	}
	r.set("repositories: [" + strings.Join(names, ", ") + "]")
	for i := range pulls {
		repos[i%repositories].Commit(fmt.Sprint("feature-", i), "Add a file", githubtest.Write("file.txt", fmt.Sprintln(i)))
	}
	r.start().polls(1)
	r.kill()

	random := rand.New(rand.NewPCG(9, 200))
	var opened []*githubtest.Pull
	describes := map[*githubtest.Pull]int64{}
	for range kills {
		for range pulls / kills {
			pr := repos[len(opened)%repositories].Open(githubtest.NewPull{Author: "author", Branch: fmt.Sprint("feature-", len(opened))})
			if opened = append(opened, pr); len(opened)%10 == 0 {
				describes[pr] = pr.Comment("writer", "@review-bot describe").ID
			}
		}
		r.runUntilKilled(random)
	}
	r.answer(approve)
	r.start().drain()
	r.await("the last 👀", func() bool { return eyes(opened[pulls-1].Reactions()) })

	if left := must(os.ReadDir(r.path("state/work"))); len(left) > 0 {
		t.Errorf("runs left %v", left)
	}
	var traced []int64
	interrupted := 0
	for _, e := range r.ledger() {
		if traced = append(traced, e.Comments...); e.Ended.IsZero() {
			t.Errorf("the reservation of %+v leaked", e)
		}
		if e.Result == store.Interrupted && e.Reserved > 0 {
			if interrupted++; e.Tokens() != e.Reserved || e.Measured {
				t.Errorf("%+v is not settled at its reservation", e)
			}
		}
	}
	t.Logf("%d kills cut %d reservations short; the model got %d requests", kills, interrupted, len(r.model.Requests()))
	if s := r.status(); interrupted == 0 || s.Gauges[0].Reserved != 0 {
		t.Errorf("%d runs were interrupted, and the status is %+v", interrupted, s)
	}
	for _, pr := range opened {
		r.verdicts(pr, "ACCEPT")
		want := []review.Topic{review.AggregateTopic, review.PassTopic("standard"), review.PassTopic("adversarial")}
		if id, asked := describes[pr]; asked {
			want = append(want, review.DescriptionTopic)
			r.await("a mention's 👀", func() bool { return eyes(commentOf(pr, id).Reactions) })
		}
		ours := slices.DeleteFunc(pr.Comments(), func(c githubtest.Comment) bool { return c.Author.Login != bot })
		for _, topic := range want {
			if all := posts(pr, topic); len(all) != 1 || len(ours) != len(want) || !slices.Contains(traced, all[0].ID) {
				t.Errorf("#%d has %d comments, %d of them on %s; or that one is not in the ledger", pr.Number, len(ours), len(all), topic)
			}
		}
		r.await("a pull request's 👀", func() bool { return eyes(pr.Reactions()) })
	}
}

func (r *rig) runUntilKilled(random *rand.Rand) {
	points := []struct {
		match string
		most  int
	}{
		{"", 60}, {"GET /repos/org/app/issues/comments", 2}, {"POST .*/reactions", 4}, {`\.git/`, 8},
		{"POST .*/comments$", 9}, {"POST .*/comments$", 9}, {"model", 6},
	}
	point := points[random.IntN(len(points))]
	nth, delay := 1+random.IntN(point.most), time.Duration(random.IntN(2)*random.IntN(8000))*time.Microsecond
	launched, killed := make(chan struct{}), make(chan struct{})
	kill := sync.OnceFunc(func() {
		<-launched
		r.kill()
		close(killed)
	})
	strike := func() {
		if delay == 0 {
			kill() // the request is served all the same, and its answer is lost
		} else {
			time.AfterFunc(delay, kill)
		}
	}
	if point.match == "model" {
		nth += len(r.model.Requests())
		r.answer(func(q modeltest.Request) modeltest.Reply {
			if q.Number+1 == nth {
				strike()
			}
			return approve(q)
		})
	} else {
		r.gh.Before(point.match, nth, strike)
	}
	r.launch()
	close(launched)
	select {
	case <-killed:
	case <-time.After(patience):
		r.Fatalf("request %d of %q never came", nth, point.match)
	}
}
