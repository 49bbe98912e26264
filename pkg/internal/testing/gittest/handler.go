package gittest

import (
	"io"
	"log"
	"net/http"
	"net/http/cgi"
	"os/exec"
)

// Handler serves the repository at the root of a server's URL.
func (r *Repo) Handler() http.Handler {
	r.t.Helper()
	program, err := exec.LookPath("git")
	if err != nil {
		r.t.Fatalf("%v", err)
	}
	return &cgi.Handler{
		Path: program, Args: []string{"http-backend"}, Dir: r.Dir,
		Env:    append(Env(), "GIT_PROJECT_ROOT="+r.Dir, "GIT_HTTP_EXPORT_ALL=1"),
		Stderr: io.Discard, Logger: log.New(io.Discard, "", 0), // clients that hang up are part of the tests
	}
}
