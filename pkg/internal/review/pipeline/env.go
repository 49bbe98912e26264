package pipeline

import (
	"cmp"
	"context"
	"crypto/rand"
	"strings"
	"time"

	"github.com/org/review/pkg/internal/base/scrub"
	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/gate"
	"github.com/org/review/pkg/internal/review/handoff"
	"github.com/org/review/pkg/internal/review/history"
	"github.com/org/review/pkg/internal/review/publish"
)

// An Env is the surroundings of one run, with its mode resolved. It never changes.
type Env struct {
	Pipeline
	Target Target
	Code   Code
	// Sinks are the outputs, and Opening those of them that hear that a review begins.
	Sinks, Opening []publish.Sink

	thread *thread
	scrub  scrub.Scrubber
	// entry is the id of the run's entry in the history.
	entry string
	began time.Time
	// checkpoints is set if results are published and saved as their units end.
	checkpoints bool
	// retry is how its user starts this kind of run again.
	retry string
}

// onGitHub resolves the Env of a pull request on GitHub.
func (p Pipeline) onGitHub(target Target) Env {
	p = p.scrubbing()
	return p.resolve(target, p.host(target.Number), p.remoteCode(target))
}

// scrubbing returns a pipeline whose log holds no secret.
func (p Pipeline) scrubbing() Pipeline {
	s, info, warn, limit := scrub.New(p.Inputs.Secrets()...), p.Info, p.Warn, int(p.Inputs.MaxDiagnosticBytes)
	p.Info = func(message string) { info(s.Text(message)) }
	p.Warn = func(message string) { warn(text.Clip(s.Text(message), limit)) }
	return p
}

// resolve is the one place that turns the inputs and the target into a mode.
func (p Pipeline) resolve(target Target, host Host, code Code) Env {
	in := p.Inputs
	t := &thread{host: host, head: target.Head, target: target.Into, run: p.Run.ID, advisory: in.Advisory, warn: p.Warn}
	env := Env{
		Pipeline: p, Target: target, Code: code, thread: t, scrub: scrub.New(in.Secrets()...),
		entry: strings.ToLower(rand.Text()[:10]), began: time.Now(), checkpoints: true, retry: review.RetryHint,
	}
	if target.Preview {
		if env.retry = "run the command again"; p.Store == nil {
			env.Store = noStore{}
		}
		return env
	}
	env.Store, env.Sinks = t, sinks(in, target.queued != nil)
	if !in.Advisory {
		t.key = history.NewKey(string(in.SigningKey), string(cmp.Or(in.APIKey, in.OpenAIAPIKey, in.AnthropicAPIKey)))
	}
	if in.DryRun { // each write is printed once, at the end
		t.host, env.checkpoints = printing{host, p.Info}, false
	}
	switch {
	case in.Stage == config.StageAdmit, in.Stage == config.StageReview: // these jobs cannot write
		env.Sinks, env.checkpoints = nil, false
	case target.queued != nil:
		env.retry = queueAgain
	default:
		env.Opening = env.Sinks
	}
	return env
}

// sinks lists the outputs. An advisory run has none that can give green or take it
// away. In a merge queue the status belongs to the group, and the merge is under way.
func sinks(in config.Inputs, queued bool) []publish.Sink {
	to, _ := in.Publishing() // the inputs are checked
	list := []publish.Sink{publish.Admission{}}
	if !in.Advisory {
		list = append(list, publish.AutoMerge{Enable: in.AutoMerge && !queued})
	}
	if to.Comments {
		list = append(list, publish.PassComments{})
	}
	reviews := publish.Reviews{Powerless: in.Advisory, KeepApproval: queued}
	switch {
	case to.Sticky:
		list = append(list, publish.Sticky{})
	case to.Comments:
		list = append(list, publish.Aggregate{})
	default:
		reviews.Alone = true
	}
	if to.Review {
		list = append(list, reviews, publish.Threads{})
	}
	if to.Status && !in.Advisory && !queued {
		list = append(list, publish.Status{})
	}
	return list
}

// noStore is the history of a preview: empty, whatever is saved.
type noStore struct{}

func (noStore) Load(context.Context) (history.State, error) { return history.State{}, nil }
func (noStore) Save(context.Context, history.State) error   { return nil }

func (env Env) rules(a handoff.Admission) gate.Rules {
	rules := config.Rules(env.Inputs, a.Config)
	rules.Passes, rules.AnyReviewers = a.Passes, env.Target.queued != nil
	rules.Reuse = rules.Reuse || env.Target.Preview // its store has only what it should reuse
	if env.Target.Preview {                         // nobody can appeal in it, and the gate will not count its rounds
		rules.MaxAppeals, rules.ConvergeAfter = 0, 0
	}
	rules.Strictness = cmp.Or(env.Target.Strictness, rules.Strictness)
	return rules
}

// situation has the description and the rebuttals as they were admitted: an appeal
// that comes during a review is not heard in it.
func (env Env) situation(a handoff.Admission) gate.Situation {
	return gate.Situation{PullRequest: a.PullRequest, Entry: env.entry, Run: env.Run, Rebuttals: a.Rebuttals, Push: a.Push}.Of(a.Change)
}
