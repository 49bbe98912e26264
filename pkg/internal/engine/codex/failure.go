package codex

import (
	"cmp"
	"errors"
	"regexp"
	"time"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/engine"
	"github.com/org/review/pkg/internal/engine/process"
	"github.com/org/review/pkg/internal/engine/proxy"
)

// Codex gives its failures no codes, only words.
var (
	saysBadFlag    = regexp.MustCompile(`(?i)unexpected argument|unknown configuration field|unknown feature flag|unrecognized subcommand`)
	saysSignedOut  = regexp.MustCompile(`(?i)status 401|could not be refreshed|sign in again|not logged in`)
	saysUsageLimit = regexp.MustCompile(`(?i)hit your usage limit`)
	saysQuota      = regexp.MustCompile(`(?i)quota exceeded|out of credits|spend cap`)
	saysTooLarge   = regexp.MustCompile(`(?i)request too large for`)
	saysSecurity   = regexp.MustCompile(`(?i)flagged for .*cyber`)
	saysFlagged    = regexp.MustCompile(`(?i)flagged (for|as)|policy violation|blocked by our safety`)
	saysOverloaded = regexp.MustCompile(`(?i)at capacity|high demand|status:? 5\d\d`)
	saysNoModel    = regexp.MustCompile(`(?i)model_not_found|model is not supported|model .* does not exist`)
	saysRateLimit  = regexp.MustCompile(`(?i)status:? 429|rate limit`)
	saysOutOfRoom  = regexp.MustCompile(`ran out of room`)
	saysBrokeOff   = regexp.MustCompile(`stream disconnected before completion`)
	saysWhen       = regexp.MustCompile(`(?i)try again at (?:(\w{3} \d+)\w\w, (\d{4}) )?(\d+:\d\d [AP]M)`)
)

// explain turns the end of a run into nil, if it is an answer, or into its cause.
func (e *Engine) explain(t *turn, err error) error {
	exit, exited := errors.AsType[*process.ExitError](err)
	if err != nil && !exited {
		return err
	}
	if !exited && t.completed && t.failure == "" {
		return nil
	}
	words, how := t.failure, "it ended without completing its turn"
	if exited {
		words, how = cmp.Or(words, exit.Stderr), exit.Status
	}
	return e.cause(words, how).Quoting(text.Clip(words, 2<<10))
}

func (e *Engine) cause(words, how string) *fault.Error {
	switch {
	case saysBadFlag.MatchString(words):
		return release.Mismatch(e.config, e.program)
	case saysSignedOut.MatchString(words) && !e.config.Proxied():
		return fault.New("the Codex login on %s has expired, or was refused (HTTP 401)", e.config.Runner()).
			Hintf("on %s run `%s`, or set %s", e.config.Runner(), loginCommand(e.home, e.program), e.config.KeyInput)
	case saysUsageLimit.MatchString(words):
		return proxy.UsageLimit(resetTime(words, time.Now()))
	case saysQuota.MatchString(words):
		return proxy.QuotaSpent()
	case saysTooLarge.MatchString(words):
		return proxy.OverAllowance()
	case saysSecurity.MatchString(words):
		return proxy.Flagged()
	case saysFlagged.MatchString(words):
		return proxy.Refused()
	case saysRateLimit.MatchString(words):
		return proxy.RateLimited()
	case saysOverloaded.MatchString(words):
		return proxy.Overloaded()
	case saysNoModel.MatchString(words):
		return proxy.UnknownModel()
	case saysOutOfRoom.MatchString(words):
		return proxy.OutOfRoom()
	case saysBrokeOff.MatchString(words):
		return proxy.BrokeOff()
	}
	return engine.Crashed(release.Title, how, words)
}

// resetTime reads "try again at Dec 26th, 2026 3:46 PM", which has no date if
// that is today. Codex runs with TZ=UTC. It drops the seconds, so we round up.
func resetTime(words string, now time.Time) time.Time {
	m := saysWhen.FindStringSubmatch(words)
	if m == nil {
		return time.Time{}
	}
	date := now.UTC().Format("Jan 2 2006")
	if m[1] != "" {
		date = m[1] + " " + m[2]
	}
	at, err := time.Parse("Jan 2 2006 3:04 PM", date+" "+m[3])
	if err != nil {
		return time.Time{}
	}
	return at.Add(time.Minute)
}
