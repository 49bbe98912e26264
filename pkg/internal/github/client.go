// Package github is the few calls that we make to GitHub. It reports what is
// there and decides nothing.
//
// A [Client] serves one repository. Each call costs one request, or one a page,
// and returns values of package gate or small ones of its own. Calls use REST
// through go-github, and GraphQL only for what REST cannot tell or do.
//
// Every request passes through one transport (transport.go), which adds the
// token, bounds the time, waits out a short rate limit, and repeats what is safe
// to repeat. A write that is not, such as a new comment, goes through once
// (once.go), which looks for the write's effect before it tries again. With
// [Options.CacheBytes], reads are conditional, and so free while nothing changes.
//
// Errors are faults that name the cause and the fix. [Status] gives the HTTP
// status behind one.
package github

import (
	"cmp"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	gogithub "github.com/google/go-github/v66/github"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/review"
)

// Options says which GitHub and repository a Client talks to, and how patiently.
type Options struct {
	// APIURL is the REST root, as in GITHUB_API_URL. It has no default.
	APIURL string
	// GraphQLURL is derived from APIURL if empty.
	GraphQLURL string
	// Token may be empty, for reading a public repository over REST.
	Token string
	// Repository is "owner/name".
	Repository string

	// Timeout bounds one request, its body included. The default is 30 s.
	Timeout time.Duration
	// RetryDelay is the first pause after a failure; it doubles. The default is 0.5 s.
	RetryDelay time.Duration
	// MaxWait is the longest wait for a rate limit. The default is 2 minutes.
	MaxWait time.Duration
	// CacheBytes bounds the compressed answers kept for conditional requests.
	// With 0 there is no cache.
	CacheBytes int
	// OnRetry, if set, hears of each pause before a request is repeated.
	OnRetry func(reason string, pause time.Duration)
}

// Client talks to one repository. It is safe for concurrent use.
type Client struct {
	owner, name string
	graphQLURL  string
	rest        *gogithub.Client
	transport   *transport
	viewer      atomic.Pointer[review.User]
}

var (
	repositoryName = regexp.MustCompile(`^([\w-][\w.-]*)/(\.*[\w-][\w.-]*)$`)
	tokenShape     = regexp.MustCompile(`^[!-~]*$`)
)

// New checks the options and makes no request.
func New(opts Options) (*Client, error) {
	name := repositoryName.FindStringSubmatch(opts.Repository)
	if name == nil {
		return nil, fault.Usagef("%q is not a repository's name", opts.Repository).Hintf("write it as OWNER/NAME")
	}
	opts.Token = strings.TrimSpace(opts.Token)
	if !tokenShape.MatchString(opts.Token) {
		return nil, fault.Usagef("the GitHub token holds a space or a character that no token has").
			Hintf("copy the token again, with nothing around it")
	}
	root := strings.TrimRight(opts.APIURL, "/")
	api, err := parseAddress("GITHUB_API_URL", root+"/")
	if err != nil {
		return nil, err
	}
	// GitHub Enterprise Server has /api/v3 and /api/graphql.
	graphQL, err := parseAddress("GITHUB_GRAPHQL_URL", cmp.Or(opts.GraphQLURL, strings.TrimSuffix(root, "/v3")+"/graphql"))
	if err != nil {
		return nil, err
	}
	t := newTransport(opts, api, graphQL)
	rest := gogithub.NewClient(&http.Client{Transport: t, CheckRedirect: checkRedirect})
	rest.BaseURL, rest.UserAgent = api, "codex-review"
	return &Client{owner: name[1], name: name[2], graphQLURL: graphQL.String(), rest: rest, transport: t}, nil
}

func parseAddress(variable, address string) (*url.URL, error) {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.User != nil || (u.Scheme != "https" && u.Scheme != "http") {
		// The address is not shown: it may hold a password.
		return nil, fault.Usagef("%s is missing, or is not a plain http(s) address", variable).
			Hintf("set %s to your server's API address, with no user name in it", variable)
	}
	return u, nil
}

// Requests returns how many requests were sent, repeats and pages included.
func (c *Client) Requests() int { return int(c.transport.requests.Load()) }

func (c *Client) fullName() string { return c.owner + "/" + c.name }
