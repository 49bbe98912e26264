package stats

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/org/review/pkg/internal/base/fault"
)

// longest bounds the period, which has a row for each week.
const longest = 520 * week

var (
	age   = regexp.MustCompile(`^(\d{1,6}) *(h|hours?|d|days?|w|weeks?)$`)
	units = map[byte]time.Duration{'h': time.Hour, 'd': 24 * time.Hour, 'w': week}
)

// ParseSince reads the start of a period that ends now: an age, or a day in UTC.
func ParseSince(value string, now time.Time) (time.Time, error) {
	const hint = "give hours, days or weeks, such as 48h, 30d or 12w, or a day as YYYY-MM-DD"
	word := strings.ToLower(strings.TrimSpace(value))
	since, err := time.Parse(time.DateOnly, word)
	if m := age.FindStringSubmatch(word); m != nil {
		n, _ := strconv.Atoi(m[1]) // six digits fit
		unit := units[m[2][0]]
		since, err = now.Add(-time.Duration(min(n, int(longest/unit)+1))*unit), nil
	}
	switch {
	case err != nil:
		return since, fault.Usagef("--since is %q, which is neither an age nor a day", value).Hintf(hint)
	case !since.Before(now):
		return since, fault.Usagef("--since is %q, which is not in the past", value).Hintf(hint)
	case now.Sub(since) > longest:
		return since, fault.Usagef("--since is %q, which is too long ago", value).Hintf("give at most %dw", longest/week)
	}
	return since, nil
}
