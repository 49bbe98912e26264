package host

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/text"
)

// A Pull is a pull request as a person names it. What they left out is "".
type Pull struct {
	Server, Repository string
	Number             int
}

// Repo is its repository as --repo takes it, or "".
func (p Pull) Repo() string { return strings.TrimPrefix(p.Server+"/"+p.Repository, "/") }

var (
	pullURL  = regexp.MustCompile(`^((?i:https?://)?[^/\s]+)/([\w.-]+/[\w.-]+)/pulls?/(\d{1,9})(?:[/?#]\S*)?$`)
	pullName = regexp.MustCompile(`^(?:(?:([^/\s]+)/)?([\w.-]+/[\w.-]+)#|#?)(\d{1,9})$`)
)

// ParsePull reads 12, #12, [HOST/]OWNER/NAME#12, or the URL of any of its pages.
func ParsePull(written string) (Pull, error) {
	for _, form := range []*regexp.Regexp{pullURL, pullName} {
		if m := form.FindStringSubmatch(strings.TrimSpace(written)); m != nil {
			if number, _ := strconv.Atoi(m[3]); number > 0 { // nine digits at most
				return Pull{Server: m[1], Repository: m[2], Number: number}, nil
			}
		}
	}
	// What stands before an @ may be a password.
	shown := written[strings.LastIndex(written, "@")+1:]
	return Pull{}, fault.Usagef("%q is not a pull request", text.Clip(shown, 100)).
		Hintf("write it as its number, as OWNER/NAME#NUMBER, or as its URL")
}
