package githubtest

import (
	"bytes"
	"cmp"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	restRoot    = "/api/v3"
	graphQLPath = "/api/graphql"
)

// Request is one entry of the log.
type Request struct {
	Method string
	// Path is "/repos/…" for REST, "/graphql", or "/OWNER/NAME.git/…" for Git.
	Path  string
	Query string
	// Operation names a GraphQL request's root fields, such as "viewer". For a POST
	// to Git it is "ls-refs" or "fetch".
	Operation string
	Body      string // not kept for Git
	Login     string // whose token it bore
	Git       bool
	// Write is set on what asks for a change, whether or not it got it.
	Write  bool
	Status int // 0 if no answer was sent
}

// String is what a pattern is matched against: "GET /repos/org/app/pulls/1" or
// "POST /graphql viewer". It leaves the query out.
func (r Request) String() string {
	return strings.TrimSpace(r.Method + " " + r.Path + " " + r.Operation)
}

// Requests returns the log of the API, oldest first.
func (s *Server) Requests() []Request { return s.logged(func(r Request) bool { return !r.Git }) }

// Writes returns the requests that asked for a change.
func (s *Server) Writes() []Request { return s.logged(func(r Request) bool { return r.Write }) }

// GitRequests returns the log of Git.
func (s *Server) GitRequests() []Request { return s.logged(func(r Request) bool { return r.Git }) }

// ClearLog empties the logs.
func (s *Server) ClearLog() {
	defer s.lock()()
	s.log = nil
}

func (s *Server) logged(keep func(Request) bool) []Request {
	defer s.lock()()
	return slices.DeleteFunc(copies(s.log), func(r Request) bool { return !keep(r) })
}

// A Fault makes requests fail. Set one of Status, Drop, Hang and Cut.
type Fault struct {
	// Match is a regular expression for Request.String. Empty matches all.
	Match string
	// Skip lets this many matching requests through first.
	Skip int
	// Times is how many fail: one if 0, and all if Always.
	Times int
	// AfterWrite carries the request out before failing.
	AfterWrite bool

	Status int
	Header http.Header
	// Body is by default a JSON message that names the status.
	Body string

	Drop bool // close the connection with no answer
	Hang bool // never answer
	Cut  bool // break off half-way through the true answer
}

// Always is a count that is never used up.
const Always = -1

type injected struct {
	Fault
	pattern *regexp.Regexp
}

// Inject adds a fault. Of several that match, the earliest applies.
func (s *Server) Inject(f Fault) {
	defer s.lock()()
	if f.Status == 0 && !f.Drop && !f.Hang && !f.Cut {
		misuse("a fault needs Status, Drop, Hang or Cut")
	}
	f.Times = cmp.Or(f.Times, 1)
	s.faults = append(s.faults, &injected{f, must(regexp.Compile(f.Match))})
}

// BreakFetch breaks off the next Git fetches half-way through their packs.
func (s *Server) BreakFetch(times int) {
	s.Inject(Fault{Match: "^POST .*/git-upload-pack fetch$", Times: times, Cut: true})
}

// ClearFaults removes the faults that are left.
func (s *Server) ClearFaults() {
	defer s.lock()()
	s.faults = nil
}

type hook struct {
	pattern *regexp.Regexp
	wait    int
	act     func()
}

// Before calls act once, when the nth request from now that matches (1 is the
// next) has arrived and is not yet served. act may use any control.
func (s *Server) Before(match string, nth int, act func()) {
	defer s.lock()()
	s.hooks = append(s.hooks, &hook{must(regexp.Compile(match)), max(nth, 1), act})
}

// ServeHTTP serves REST, GraphQL and Git.
func (s *Server) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	body, err := io.ReadAll(req.Body)
	if err != nil {
		return // the client has gone
	}
	req.Body, req.ContentLength, req.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	entry := describe(req, body)
	acts, fault := s.arrive(req, entry)
	for _, act := range acts {
		act()
	}
	w.Header().Set("Date", s.Now().Format(http.TimeFormat))
	if s.enterprise.Load() {
		w.Header().Set("X-GitHub-Enterprise-Version", "3.19.0")
	}
	w = &statusWriter{w, s, entry}
	serve := s.api.ServeHTTP
	if entry.Git {
		serve = func(w http.ResponseWriter, req *http.Request) { s.serveGit(w, req, entry.Operation) }
	}
	if fault == nil {
		serve(w, req)
		return
	}
	truth := httptest.NewRecorder()
	if fault.AfterWrite || fault.Cut {
		serve(truth, req)
	}
	s.fail(w, req, fault, truth)
}

func describe(req *http.Request, body []byte) *Request {
	entry := &Request{Method: req.Method, Path: req.URL.Path, Query: req.URL.RawQuery}
	switch {
	case entry.Path == graphQLPath:
		entry.Path, entry.Body = "/graphql", string(body)
		entry.Operation, entry.Write = describeGraphQL(body)
	case strings.HasPrefix(entry.Path, restRoot+"/"):
		entry.Path, entry.Body = strings.TrimPrefix(entry.Path, restRoot), string(body)
		entry.Write = req.Method != http.MethodGet
	default:
		entry.Git, entry.Operation = true, describeGit(req, body)
	}
	return entry
}

// arrive logs a request, and returns the hooks and the fault that it sets off.
func (s *Server) arrive(req *http.Request, entry *Request) (acts []func(), fault *Fault) {
	defer s.lock()()
	if t := s.authenticate(req); t != nil {
		entry.Login = t.user.Login
	}
	s.log = append(s.log, entry)
	for _, h := range s.hooks {
		if h.wait > 0 && h.pattern.MatchString(entry.String()) {
			if h.wait--; h.wait == 0 {
				acts = append(acts, h.act)
			}
		}
	}
	for _, f := range s.faults {
		if f.Times == 0 || !f.pattern.MatchString(entry.String()) {
			continue
		}
		if f.Skip > 0 {
			f.Skip--
			continue
		}
		f.Times--
		return acts, new(f.Fault)
	}
	return acts, nil
}

func (s *Server) fail(w http.ResponseWriter, req *http.Request, f *Fault, truth *httptest.ResponseRecorder) {
	switch {
	case f.Hang:
		select {
		case <-req.Context().Done():
		case <-s.closed:
		}
	case f.Cut:
		maps.Copy(w.Header(), truth.Header())
		w.Header().Set("Content-Length", strconv.Itoa(truth.Body.Len()))
		w.WriteHeader(truth.Code)
		_, _ = w.Write(truth.Body.Next(truth.Body.Len() / 2))
		_ = http.NewResponseController(w).Flush()
	case !f.Drop:
		w.Header().Set("Content-Type", jsonType)
		for name, values := range f.Header {
			w.Header()[http.CanonicalHeaderKey(name)] = values
		}
		w.WriteHeader(f.Status)
		_, _ = io.WriteString(w, cmp.Or(f.Body, `{"message":`+strconv.Quote(http.StatusText(f.Status))+`}`))
		return
	}
	panic(http.ErrAbortHandler) // net/http's way to close the connection
}

// statusWriter logs the status before the client can have it.
type statusWriter struct {
	http.ResponseWriter
	s     *Server
	entry *Request
}

func (w *statusWriter) WriteHeader(status int) {
	unlock := w.s.lock()
	w.entry.Status = status
	unlock()
	w.ResponseWriter.WriteHeader(status)
}

func (w *statusWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
