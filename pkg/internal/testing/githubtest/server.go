// Package githubtest is a fake GitHub on loopback, for tests, the demo and
// benchmarks. It keeps state, enforces permissions, and serves real bare
// repositories through `git http-backend`, so it needs the git program.
//
//	gh := githubtest.New()
//	defer gh.Close()
//	repo := gh.NewRepo("org/app")
//	repo.Commit("feature", "Add a flag", githubtest.Write("flag.go", "package app\n"))
//	pr := repo.Open(githubtest.NewPull{Author: "author", Branch: "feature"})
//	token := repo.JobToken(githubtest.Permissions{"contents": "read", "pull-requests": "write"})
//	run := repo.StartRun(pr.Event("pull_request", "opened"), githubtest.Workflow{})
//	env := repo.Env(run, dir) // GITHUB_*, for the program under test
//
// The controls on [Server], [Repo] and [Pull] play the people and the runner.
// They name an account by its login, create it on first use, and are subject to
// no permissions. What they return is a copy. A control that is misused panics,
// as httptest does, since that is a mistake in the fixture. Commits have fixed
// dates, so the same steps give the same commit ids.
//
// [Server.Requests] is the log, [Server.Inject] makes requests fail, and
// [Server.Before] acts at the moment that one arrives.
//
// To add a REST operation, add a line to routes (rest.go) and a handler beside
// the state that it reads. To add to GraphQL, copy the part of GitHub's schema
// into schema.graphql and resolve it in resolvers.go. The tests of package github
// hold both to GitHub's published descriptions.
package githubtest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/org/review/pkg/internal/review"
)

// Server is one GitHub. It is safe for concurrent use.
type Server struct {
	// URL has the web pages' addresses and Git, at URL/OWNER/NAME.git. The API is
	// laid out as on GitHub Enterprise Server.
	URL, APIURL, GraphQLURL string

	dir    string
	http   *httptest.Server
	api    *http.ServeMux
	closed chan struct{}
	once   sync.Once

	enterprise atomic.Bool

	mu      sync.Mutex // guards what follows, and all of every Repo and Pull
	repos   map[string]*Repo
	users   map[string]review.User
	tokens  map[string]*token
	lastID  int64
	commits int64 // dates the next commit
	ahead   time.Duration
	points  *int // of GraphQL's rate limit; nil for none
	log     []*Request
	faults  []*injected
	hooks   []*hook
}

// New starts a GitHub with no repositories, in a temporary directory of its own.
func New() *Server {
	s := &Server{
		dir:    must(os.MkdirTemp("", "githubtest-")),
		closed: make(chan struct{}),
		repos:  map[string]*Repo{},
		users:  map[string]review.User{ActionsBot: {ID: 41898282, Login: ActionsBot, Bot: true}},
		tokens: map[string]*token{},
		lastID: 1000,
	}
	s.api = s.newMux()
	s.http = httptest.NewUnstartedServer(s)
	s.URL = "http://" + s.http.Listener.Addr().String()
	s.APIURL, s.GraphQLURL = s.URL+restRoot, s.URL+graphQLPath
	s.http.Start()
	return s
}

// Close stops the server and removes its repositories.
func (s *Server) Close() {
	s.once.Do(func() {
		close(s.closed)
		s.http.Close()
		_ = os.RemoveAll(s.dir) // what is left is in the temporary directory
	})
}

// Advance moves GitHub's clock, which otherwise is this machine's.
func (s *Server) Advance(d time.Duration) {
	defer s.lock()()
	s.ahead += d
}

// Now reads GitHub's clock, which has whole seconds.
func (s *Server) Now() time.Time {
	defer s.lock()()
	return s.now()
}

func (s *Server) now() time.Time { return time.Now().Add(s.ahead).UTC().Truncate(time.Second) }

// lock is used as `defer s.lock()()`.
func (s *Server) lock() (unlock func()) {
	s.mu.Lock()
	return s.mu.Unlock
}

func (s *Server) nextID() int64 {
	s.lastID++
	return s.lastID
}

func (s *Server) repo(fullName string) *Repo { return s.repos[strings.ToLower(fullName)] }

func misuse(format string, args ...any) { panic(fmt.Errorf("githubtest: "+format, args...)) }

func check(err error) {
	if err != nil {
		misuse("%w", err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// copies returns the values behind pointers to state, for use outside the lock.
func copies[T any](items []*T) []T {
	out := make([]T, len(items))
	for i, item := range items {
		out[i] = *item
	}
	return out
}
