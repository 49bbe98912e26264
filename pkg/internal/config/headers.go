package config

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/engine"
)

// transportHeaders describe the request itself, which the key proxy writes.
var transportHeaders = []string{"Host", "Content-Type", "Content-Length", "Content-Encoding", "Accept-Encoding", "Transfer-Encoding", "Connection"}

// parseHeaders reads api-headers. Its errors quote nothing, since any part of a line may be the secret.
func parseHeaders(input Secret) (http.Header, error) {
	headers := http.Header{}
	for i, line := range strings.Split(text.Newlines(text.Decode([]byte(input))), "\n") {
		name, value, found := strings.Cut(line, ":")
		name, value = http.CanonicalHeaderKey(strings.TrimSpace(name)), strings.TrimSpace(value)
		problem, hint := "", "write one header a line, as Name: value, with no quotes"
		switch {
		case strings.TrimSpace(line) == "" || strings.HasPrefix(name, "#"):
			continue
		case !found || !headerName.MatchString(name):
			problem = "it does not start with a header's name and a colon"
		case value == "" || strings.EqualFold(value, "Bearer"):
			problem, hint = "the header has no value", "check the secret that it names; "+engine.ForkHint
		case strings.ContainsFunc(value, func(r rune) bool { return r < ' ' || r > '~' }):
			problem, hint = "the value has a character that is not printable ASCII", "save the secret again, as plain text"
		case slices.Contains(transportHeaders, name):
			problem, hint = name+" cannot be set", "remove that line"
		case headers[name] != nil:
			problem, hint = "that header is set twice", "keep one of the lines"
		}
		if problem != "" {
			return nil, fault.Usagef("api-headers, line %d: %s", i+1, problem).Hintf("%s", hint)
		}
		headers.Set(name, value)
	}
	return headers, nil
}

var headerName = regexp.MustCompile(`^\w[\w.-]*$`)
