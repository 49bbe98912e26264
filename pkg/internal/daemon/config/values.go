package config

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/org/review/pkg/internal/config"
)

func squeezed(text []byte) string {
	return strings.ToLower(strings.Join(strings.Fields(string(text)), ""))
}

// A Span is a length of time. Unlike an input's, it can be zero or have days, and
// must have a unit: these range from seconds to months.
type Span time.Duration

var daysAndWeeks = regexp.MustCompile(`^(\d{1,4}(?:\.\d+)?)(d|w)$`)

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Span) UnmarshalText(text []byte) error {
	written, times := squeezed(text), int64(1)
	if m := daysAndWeeks.FindStringSubmatch(written); m != nil {
		written, times = m[1]+"h", map[string]int64{"d": 24, "w": 7 * 24}[m[2]]
	}
	span, err := time.ParseDuration(written)
	if err != nil || span < 0 || strings.HasSuffix(strings.TrimSpace(string(text)), "M") { // that may be months
		return fmt.Errorf("%q is not a length of time; write it as 30s, 10m, 2h or 30d", text)
	}
	*s = Span(int64(span) * times)
	return nil
}

// String writes it as a person would: 30d or 1h30m, not 720h0m0s or 1h30m0s.
func (s Span) String() string {
	if day := Span(24 * time.Hour); s > 0 && s%day == 0 {
		return fmt.Sprintf("%dd", s/day)
	}
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(time.Duration(s).String())
}

// Tokens is a number of tokens, above zero.
type Tokens int64

// A point or a comma before three digits may be a separator or a decimal sign.
var tokenCount = regexp.MustCompile(`^(?:(\d{1,13})|(\d{1,7}(?:\.\d\d?)?)([km]))$`)

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *Tokens) UnmarshalText(text []byte) error {
	if m := tokenCount.FindStringSubmatch(strings.ReplaceAll(squeezed(text), "_", "")); m != nil {
		n, _ := strconv.ParseFloat(m[1]+m[2], 64) // it matched
		if *t = Tokens(math.Round(n * map[string]float64{"": 1, "k": 1e3, "m": 1e6}[m[3]])); *t > 0 {
			return nil
		}
	}
	return fmt.Errorf("%q is not a number of tokens above zero; write it as 500000, 500k or 2.5M", text)
}

// A Share is a part of a whole, from above 0 to 1. It is written as a percentage,
// with its sign, since a bare 1 could mean either end.
type Share float64

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Share) UnmarshalText(text []byte) error {
	number, signed := strings.CutSuffix(squeezed(text), "%")
	percent, err := strconv.ParseFloat(number, 64)
	if inRange := percent > 0 && percent <= 100; !signed || err != nil || !inRange {
		return fmt.Errorf("%q is not a share; write it as a percentage above 0%% and up to 100%%, such as 50%%", text)
	}
	*s = Share(percent / 100)
	return nil
}

// A Count is a whole number above zero, in decimal whatever it starts with.
type Count int

// UnmarshalText implements encoding.TextUnmarshaler.
func (c *Count) UnmarshalText(text []byte) error {
	n, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 32)
	if err != nil || n <= 0 {
		return fmt.Errorf("%q is not a whole number above zero", text)
	}
	*c = Count(n)
	return nil
}

// Version is the file's format. It is checked where it stands, so that a newer file
// is refused for being newer, and not for its first new key.
type Version int

// UnmarshalText implements encoding.TextUnmarshaler.
func (v *Version) UnmarshalText(text []byte) error {
	if *v = version; squeezed(text) != strconv.Itoa(version) {
		return fmt.Errorf("it is %q, and this reviewd reads version %d; a later one needs a newer reviewd", text, version)
	}
	return nil
}

// An Address is a server's. An error does not show it: it may hold a password.
type Address string

// UnmarshalText implements encoding.TextUnmarshaler.
func (a *Address) UnmarshalText(text []byte) error {
	if bytes.Contains(text, []byte("@")) {
		return errors.New("it holds a user name; the token goes in the file that secret-files names")
	}
	if (*config.URL)(a).UnmarshalText(text) != nil {
		return errors.New("not an address; start it with https://")
	}
	return nil
}

// A Level is the least that is logged.
type Level struct{ slog.Level }

// UnmarshalText implements encoding.TextUnmarshaler. It takes journald's "warning" too.
func (l *Level) UnmarshalText(text []byte) error {
	if l.Level.UnmarshalText([]byte(strings.Replace(squeezed(text), "warning", "warn", 1))) != nil {
		return fmt.Errorf("%q is not debug, info, warn or error", text)
	}
	return nil
}

// A UserID is an account's number. A login can change hands, and so is refused.
type UserID int64

// UnmarshalText implements encoding.TextUnmarshaler.
func (u *UserID) UnmarshalText(text []byte) error {
	id, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
	if err != nil || id <= 0 {
		return fmt.Errorf("%q is not one user's numeric id; `gh api users/LOGIN --jq .id` prints it", text)
	}
	*u = UserID(id)
	return nil
}

// A Repository is "owner/name", in lower case as GitHub ignores case.
type Repository string

var repositoryName = regexp.MustCompile(`^[\w-][\w.-]*/\.*[\w-][\w.-]*$`)

// UnmarshalText implements encoding.TextUnmarshaler.
func (r *Repository) UnmarshalText(text []byte) error {
	name := strings.TrimSuffix(strings.ToLower(strings.TrimSpace(string(text))), ".git") // no name can end so
	if !repositoryName.MatchString(name) {
		return fmt.Errorf("%q is not one repository's name; write it as OWNER/NAME", text)
	}
	*r = Repository(name)
	return nil
}

// A Handle is the name that people mention, without its @.
type Handle string

var handle = regexp.MustCompile(`^@?([a-z0-9][\w-]*)(?:\[bot\])?$`)

// UnmarshalText implements encoding.TextUnmarshaler.
func (h *Handle) UnmarshalText(text []byte) error {
	m := handle.FindStringSubmatch(strings.ToLower(strings.TrimSpace(string(text))))
	if m == nil {
		return fmt.Errorf("%q cannot be mentioned; use letters, digits and hyphens, as in a login", text)
	}
	*h = Handle(m[1])
	return nil
}

// A Path is a file's or a directory's, as written.
type Path string

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Path) UnmarshalText(text []byte) error {
	*p = Path(strings.TrimSpace(string(text)))
	return nil
}
