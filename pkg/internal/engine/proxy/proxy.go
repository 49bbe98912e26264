// Package proxy stands between an engine and its provider, so that the engine
// never holds the provider's key.
//
// [Start] serves one conversation on loopback, for a token that dies with it.
// It forwards one kind of request, the model call of one [Wire] format, to one
// address. It refuses a call that would have the provider search, fetch or run
// anything, follows no redirect, and takes the key out of error messages.
// [Call] makes a single call by the same rules, for engines that need no server.
//
// Since every call passes here, this is also where calls are metered and marked
// for the provider's [Cache], where a [Workload] gets its token, where a busy
// provider is waited for, and where a provider's refusals get their wording, the
// same for every engine. A failure that asking again cannot mend
// ends the session's context, and with it the engine.
package proxy

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/wait"
	"github.com/org/review/pkg/internal/engine/meter"
)

const maxRequestBytes = 64 << 20

// Config says where calls go, and on whose account.
type Config struct {
	Wire Wire
	// BaseURL is the vendor's own when empty.
	BaseURL string
	// Key or Workload lets the calls in. Headers are added to them, over any of the same name.
	Key      string
	Workload *Workload
	Headers  http.Header
	Cache    Cache
	Meter    *meter.Unit
	// Progress, if set, hears of waits for a busy provider.
	Progress func(string)
	// Screen, if set, can refuse a call by its header, which ends the session.
	Screen func(http.Header) error
}

// Session is a running proxy.
type Session struct {
	// URL ends in /v1. Token is what the engine presents in place of the key.
	URL, Token string

	talk   *conversation
	server *http.Server
	ctx    context.Context
	stop   context.CancelCauseFunc
	// serving is held shared by each request, so that Close can wait for them.
	serving sync.RWMutex

	mu     sync.Mutex
	last   Reply
	failed error // of the latest call
	// patience counts the calls in a row that failed in a way that the engine tries again. The next one waits until resumeAt.
	patience patience
	resumeAt time.Time
}

// Start listens on loopback. Run the engine under the returned context, which
// ends with the cause when the session cannot go on.
func Start(ctx context.Context, c Config) (context.Context, *Session, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, nil, fault.New("cannot start the key proxy: %w", err).Hintf("let the job listen on 127.0.0.1")
	}
	s := &Session{
		URL: "http://" + listener.Addr().String() + "/v1", Token: rand.Text(), talk: &conversation{Config: c},
		failed: fault.New("the engine ended without calling the model"),
	}
	s.ctx, s.stop = context.WithCancelCause(ctx)
	s.server = &http.Server{
		Handler:           http.HandlerFunc(s.serve),
		BaseContext:       func(net.Listener) context.Context { return s.ctx },
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          log.New(io.Discard, "", 0),
	}
	go func() { _ = s.server.Serve(listener) }() // it returns when closed
	return s.ctx, s, nil
}

// Close ends the session, given the engine's own error or nil. It returns the
// last reply, or the error that explains most: whatever an engine makes of it,
// a conversation whose last call failed has no answer.
func (s *Session) Close(engineErr error) (Reply, error) {
	closed := errors.New("the session is closed")
	s.stop(closed)
	_ = s.server.Close() // the listener is ours alone
	s.serving.Lock()
	defer s.serving.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()

	if cause := context.Cause(s.ctx); !errors.Is(cause, closed) {
		return s.last, cause
	}
	if _, fromProvider := errors.AsType[*providerError](s.failed); engineErr != nil && !fromProvider {
		return s.last, engineErr
	}
	if errors.Is(s.failed, closed) {
		return s.last, fault.New("the engine ended before the model's answer did")
	}
	return s.last, s.failed
}

func (s *Session) serve(w http.ResponseWriter, r *http.Request) {
	s.serving.RLock()
	defer s.serving.RUnlock()
	switch {
	case s.ctx.Err() != nil || !s.authorized(r):
		refuse(w, http.StatusUnauthorized, "the token is not this session's")
	case r.Method != http.MethodPost || r.URL.Path != "/v1/"+string(s.talk.Wire):
		refuse(w, http.StatusNotFound, "only the model call is forwarded")
	default:
		s.forward(w, r)
	}
}

func (s *Session) authorized(r *http.Request) bool {
	presented := r.Header.Get("X-Api-Key")
	if bearer, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); ok {
		presented = bearer
	}
	return subtle.ConstantTimeCompare([]byte(presented), []byte(s.Token)) == 1
}

func (s *Session) forward(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	if err != nil {
		refuse(w, http.StatusRequestEntityTooLarge, "the request is too large, or broke off")
		return
	}
	c := call{conversation: s.talk, header: r.Header, body: body, beta: r.URL.Query().Get("beta") == "true"}
	c.relay, c.settled = w, s.settle
	s.mu.Lock()
	pause := time.Until(s.resumeAt)
	s.mu.Unlock()
	if wait.For(r.Context(), pause) != nil {
		return
	}
	c.make(r.Context())
	if !c.relayed {
		refuse(w, http.StatusBadRequest, "the call failed; the review's log says why")
	}
}

// settle notes how a call ended, before the engine can learn of it.
func (s *Session) settle(reply Reply, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.last, s.failed = reply, err
	failure, fromProvider := errors.AsType[*providerError](err)
	switch {
	case err == nil:
		s.patience.Reset()
	case errors.Is(err, context.Canceled): // the engine hung up, and may ask again
		s.failed = fault.New("the engine ended before the model's answer did")
	case fromProvider && failure.passing:
		s.patience.failure = failure
		if wait := s.patience.NextBackOff(); wait == backoff.Stop {
			s.stop(err)
		} else if failure.busy {
			s.resumeAt = time.Now().Add(wait)
			s.talk.tellWait(err, wait)
		}
	default:
		s.stop(err)
	}
}

// refuse answers in a shape that the clients of every wire format can read.
func refuse(w http.ResponseWriter, status int, why string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = fmt.Fprintf(w, `{"type":"error","error":{"type":"invalid_request_error","message":%q}}`, "key proxy: "+why)
}
