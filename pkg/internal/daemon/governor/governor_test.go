package governor

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/daemon/store"
	"github.com/org/review/pkg/internal/engine/meter"
	"github.com/org/review/pkg/internal/review"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A simulation is workers around a real store, with a fake clock. It keeps a book
// of its own, which never shows more as held than the store does.
type simulation struct {
	Governor
	t      *testing.T
	budget Budget
	most   int64
	clock  atomic.Int64

	mu       sync.Mutex
	random   *rand.Rand
	book     []*booking
	leased   map[store.Pull]bool
	reviewed map[store.Pull]int
	deferred int
}

type booking struct {
	person, tokens int64
	ended          time.Time
}

func (s *simulation) between(least, most int64) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return least + s.random.Int64N(most-least+1)
}

// estimateOf is the same at each attempt, as that of an unchanged pull request is.
func (s *simulation) estimateOf(job store.Job) int64 {
	return 1 + int64(job.Number)*7919%s.budget.Ceiling(s.most)
}

func TestWorkersNeverReservePastAWindow(t *testing.T) {
	seeds := 8
	if testing.Short() {
		seeds = 1
	}
	for seed := range uint64(seeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			s := &simulation{t: t, random: rand.New(rand.NewPCG(seed, 0)), leased: map[store.Pull]bool{}, reviewed: map[store.Pull]int{}}
			s.clock.Store(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC).UnixMilli())
			s.most = s.between(200, 900)
			s.budget = Budget{
				Windows:          []Window{{"short", 5 * time.Hour, s.between(800, 2000)}, {"day", Day, s.between(1500, 4000)}, {"week", Week, s.between(3000, 6000)}},
				ContributorShare: float64(s.between(40, 100)) / 100, Interval: time.Duration(s.between(0, 60)) * time.Minute, DailyCap: int(s.between(1, 3)),
			}
			s.Governor = Governor{must(store.Open(t.TempDir())), func() Budget { return s.budget }, func() time.Time { return time.UnixMilli(s.clock.Load()) }}
			defer s.Store.Close()
			s.run()
		})
	}
}

func (s *simulation) run() {
	// due is how many reviews each pull request must have had: one after its last trigger.
	due := map[store.Pull]int{}
	for round := 0; round < 3 || len(must(s.Store.Jobs())) > 0; round++ {
		if round > 2000 || s.t.Failed() {
			s.t.Fatalf("still waiting: %+v", must(s.Store.Jobs()))
		}
		seen := store.Sighting{Repository: store.Repository{Name: "org/app"}}
		for i := 0; i < 12 && round < 3; i++ {
			pull := store.Pull{Repository: "org/app", Number: int(s.between(1, 25))}
			seen.Triggers = append(seen.Triggers, store.Trigger{Pull: pull, Task: store.Review, Person: s.between(1, 3), Comment: s.between(0, 1)})
			due[pull] = s.reviewed[pull] + 1
		}
		must(0, s.Store.Note(s.Now(), seen))
		var workers sync.WaitGroup
		for range 6 {
			workers.Go(s.work)
		}
		workers.Wait()
		s.skipAhead()
	}
	for pull, want := range due {
		if s.reviewed[pull] < want {
			s.t.Errorf("%s lost a trigger", pull)
		}
	}
	if s.deferred == 0 {
		s.t.Error("nothing was deferred, so the budget was not tried")
	}
}

func (s *simulation) work() {
	for {
		job, found, err := s.Store.Claim(s.Now(), 1000*Week, "")
		if must(0, err); !found {
			return
		}
		s.lease(job.Pull, true)
		e := store.Entry{Pull: job.Pull, Task: job.Task, Person: job.Person, Mode: must(s.Standing()).mode(), Started: s.Now(), Traced: true}
		must(0, s.Store.Begin(&e))
		e.Estimate = s.estimateOf(job)
		held, err := s.reserve(e, job, meter.Limits{Tokens: s.most})
		if err == nil {
			s.spend(job, held, e.Estimate)
		}
		must(0, s.settle(&e, held, false, ""))
		s.lease(job.Pull, false)
		if err == nil {
			must(0, s.Store.Finish(job))
			continue
		}
		f := fault.From(err)
		wait := store.Wait{NotBefore: f.Until, Need: e.Estimate}
		if f.Kind != fault.Deferred {
			s.t.Errorf("refused for good: %v", err)
		}
		if f.Until.IsZero() || errors.Is(f, errOtherMode) {
			wait = store.Wait{NotBefore: s.Now().Add(time.Minute)}
		}
		must(0, s.Store.Postpone(job, wait))
	}
}

func (s *simulation) lease(pull store.Pull, taken bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if taken && s.leased[pull] {
		s.t.Errorf("two workers have %s", pull)
	}
	s.leased[pull] = taken
}

// spend books a reservation, checks every window, and uses some of it while time passes.
func (s *simulation) spend(job store.Job, held *reservation, estimate int64) {
	b := &booking{person: job.Person, tokens: held.tokens}
	s.mu.Lock()
	s.book = append(s.book, b)
	s.reviewed[job.Pull]++
	for _, w := range s.budget.Windows {
		var all, own int64
		for _, other := range s.book {
			if other.ended.IsZero() || s.Now().Sub(other.ended) < w.Span {
				if all += other.tokens; other.person == job.Person {
					own += other.tokens
				}
			}
		}
		if all > w.Tokens || float64(own) > float64(w.Tokens)*s.budget.ContributorShare || held.tokens < estimate || held.tokens > s.most {
			s.t.Errorf("reserving %d for an estimate of %d takes window %+v to %d, and one person to %d", held.tokens, estimate, w, all, own)
		}
	}
	s.mu.Unlock()

	time.Sleep(time.Duration(s.between(0, 3)) * time.Millisecond) // so that reservations overlap
	s.clock.Add(s.between(0, 20*60_000))
	used := s.between(held.tokens/2, held.tokens)
	must(0, held.meter.Unit("").Record(review.Usage{Input: used}))
	s.mu.Lock()
	defer s.mu.Unlock()
	b.tokens, b.ended = used, s.Now()
}

// skipAhead moves the clock to when the next job is due, and checks that none
// has slept through a moment at which it had room.
func (s *simulation) skipAhead() {
	jobs := must(s.Store.Jobs())
	if len(jobs) == 0 {
		return
	}
	next := jobs[0].NotBefore.UnixMilli()
	for _, job := range jobs {
		next = min(next, job.NotBefore.UnixMilli())
	}
	s.clock.Store(max(s.clock.Load(), next-1))
	for _, job := range jobs {
		if job.Need > 0 && job.NotBefore.After(s.Now()) {
			if s.deferred++; s.foresee(claim{job.Trigger, job.Need, s.budget.Ceiling(s.most)}) == nil {
				s.t.Errorf("%+v has room at %s", job, s.Now())
			}
		}
	}
	s.clock.Add(1)
}

func TestTripsLowerTheLimitsForAWeek(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	budget := Budget{Windows: []Window{{"day", Day, 1000}}, BreakerPause: time.Hour}
	g := Governor{must(store.Open(t.TempDir())), func() Budget { return budget }, func() time.Time { return now }}
	defer g.Store.Close()
	for _, want := range []int64{800, 640, 512, 409, 327, 262, 250, 250} {
		until := must(g.trip(fault.New("a usage limit")))
		if s := must(g.Standing()); s.Gauges[0].Limit != want || !s.BreakerUntil.Equal(now.Add(time.Hour)) {
			t.Fatalf("%+v, want a limit of %d", s, want)
		}
		now = until.Add(time.Minute)
		e := store.Entry{Started: now, Ended: now, Usage: review.Usage{Input: 1}}
		must(0, errors.Join(g.Store.Begin(&e), g.Store.Settle(e, "")))
	}
	now = now.Add(Week)
	if s := must(g.Standing()); s.Gauges[0].Limit != 1000 {
		t.Errorf("a week later: %+v", s)
	}
	if until := budget.breakerUntil(now, &fault.Error{Until: now.AddDate(50, 0, 0)}); !until.Equal(now.Add(Week)) {
		t.Errorf("a far reset opens the breaker until %s", until)
	}
}
