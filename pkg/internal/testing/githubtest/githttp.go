package githubtest

import (
	"bytes"
	"io"
	"log"
	"net/http"
	"net/http/cgi"
	"os/exec"
	"path/filepath"
	"strings"
)

// describeGit tells the request that brings a pack from those around it.
func describeGit(req *http.Request, body []byte) string {
	switch {
	case req.Method != http.MethodPost:
		return ""
	case bytes.Contains(body, []byte("command=ls-refs")):
		return "ls-refs"
	}
	return "fetch"
}

// serveGit serves fetches. Pushes are made with the controls.
func (s *Server) serveGit(w http.ResponseWriter, req *http.Request, operation string) {
	name, rest, _ := strings.Cut(strings.TrimPrefix(req.URL.Path, "/"), ".git/")
	repo, status := s.admitFetch(req, name, rest, operation)
	if status != http.StatusOK {
		if status == http.StatusUnauthorized {
			w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
		}
		http.Error(w, http.StatusText(status), status)
		return
	}
	req = req.Clone(req.Context())
	req.URL.Path = "/" + filepath.Base(repo.Dir) + "/" + rest
	backend := &cgi.Handler{
		Path: must(exec.LookPath("git")), Args: []string{"http-backend"}, Dir: s.dir,
		Env: append(gitEnvironment(), "GIT_PROJECT_ROOT="+s.dir, "GIT_HTTP_EXPORT_ALL=1"),
		// A client that hangs up early is no news; it gets Git's errors in band.
		Stderr: io.Discard, Logger: log.New(io.Discard, "", 0),
	}
	backend.ServeHTTP(w, req)
}

func (s *Server) admitFetch(req *http.Request, name, rest, operation string) (*Repo, int) {
	defer s.lock()()
	t, repo := s.authenticate(req), s.repo(name)
	listing := rest == "info/refs" && req.URL.Query().Get("service") == "git-upload-pack"
	switch {
	case t == nil || (t.anonymous() && !t.sees(repo)):
		return nil, http.StatusUnauthorized
	case !t.sees(repo):
		return nil, http.StatusNotFound
	case !t.may(repo, reading("contents")) || (!listing && rest != "git-upload-pack"):
		return nil, http.StatusForbidden
	}
	// Protocol version 2 lists refs in a request of its own.
	if operation == "ls-refs" || listing && !strings.Contains(req.Header.Get("Git-Protocol"), "version=2") {
		for _, p := range repo.pulls() {
			p.mergeRead()
		}
	}
	return repo, http.StatusOK
}
