// Package modeltest is a scripted model: a server on loopback that speaks the
// providers' wire formats, and says whatever a Go function tells it to. It is for
// tests, the demo and benchmarks. It reviews nothing.
//
//	model := modeltest.Start(func(r modeltest.Request) modeltest.Reply {
//		if r.Turn == 0 {
//			return modeltest.Run("ls tree")
//		}
//		return modeltest.Honest(r, modeltest.Approval())
//	})
//	defer model.Close()
//
// Give model.URL to an engine as its base URL. A [Request] looks the same, and a
// [Reply] means the same, whichever engine calls: [Read] becomes a call of that
// engine's own file tool, which the real program then runs.
package modeltest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Script decides the reply to each model call. Calls of different conversations can overlap.
type Script func(Request) Reply

// Server is a running scripted model.
type Server struct {
	// URL ends in /v1.
	URL string

	script  Script
	server  *httptest.Server
	closing chan struct{}
	close   sync.Once

	mu            sync.Mutex
	requests      []Request
	conversations map[string]int
	// answered counts the final answers to each prompt, for clients that name no session.
	answered map[string]int
}

// Start serves a script until Close.
func Start(script Script) *Server {
	s := &Server{script: script, closing: make(chan struct{}), conversations: map[string]int{}, answered: map[string]int{}}
	s.server = httptest.NewServer(http.HandlerFunc(s.serve))
	s.URL = s.server.URL + "/v1"
	return s
}

// Close stops the server, and ends any reply that hangs.
func (s *Server) Close() {
	s.close.Do(func() {
		close(s.closing)
		s.server.Close()
	})
}

// Requests returns every model call so far, in the order of arrival.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Conversations counts the conversations begun. An engine's later turns and retries add none.
func (s *Server) Conversations() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.conversations)
}

func (s *Server) serve(w http.ResponseWriter, h *http.Request) {
	_, path, _ := strings.Cut(h.URL.Path, "/v1/")
	format, known := formats[Wire(path)]
	if !known || h.Method != http.MethodPost {
		http.NotFound(w, h)
		return
	}
	raw, err := io.ReadAll(h.Body)
	if err != nil {
		return
	}
	r, err := parseRequest(Wire(path), h.Header, raw)
	if err != nil {
		http.Error(w, "the scripted model cannot read this request: "+err.Error(), http.StatusBadRequest)
		return
	}
	s.record(&r)
	reply := s.script(r).adapt(r)
	select {
	case <-time.After(reply.delay):
	case <-h.Context().Done():
		return
	case <-s.closing:
		return
	}
	if reply.status != 0 {
		w.Header().Set("Content-Type", "application/json")
		if !reply.noRetryAfter {
			w.Header().Set("Retry-After", "0") // so that no test waits
		}
		w.WriteHeader(reply.status)
		_, _ = io.WriteString(w, reply.text)
		return
	}
	if reply.tool == nil && !reply.broken && reply.complaint == nil {
		s.mu.Lock()
		s.answered[r.Prompt]++
		s.mu.Unlock()
	}
	format(&stream{w: w}, r, reply)
}

func (s *Server) record(r *Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := r.session
	if key == "" {
		key = strconv.Itoa(s.answered[r.Prompt]) + " " + r.Prompt
	}
	if _, seen := s.conversations[key]; !seen {
		s.conversations[key] = len(s.conversations)
	}
	r.Conversation, r.Number = s.conversations[key], len(s.requests)
	s.requests = append(s.requests, *r)
}
