package deps

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/org/review/pkg/internal/change/diff"
	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/testing/gittest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// registry serves files by path, which is all that either protocol needs for a pinned version.
type registry struct {
	*httptest.Server
	mu    sync.Mutex
	files map[string][]byte
	log   []string
}

func newRegistry(t *testing.T) *registry {
	t.Helper()
	r := &registry{files: map[string][]byte{}}
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.log = append(r.log, req.URL.Path)
		if data, ok := r.files[req.URL.Path]; ok {
			_, _ = w.Write(data)
		} else {
			http.NotFound(w, req)
		}
	}))
	t.Cleanup(r.Close)
	return r
}

func (r *registry) serve(path string, data []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.files[path] = data
}

// drain returns the paths that were asked for since its last call.
func (r *registry) drain() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	log := r.log
	r.log = nil
	return log
}

// client runs an ecosystem's real client, which knows of no registry but ours.
func (r *registry) client(t *testing.T, dir string, args ...string) []byte {
	t.Helper()
	if testing.Short() {
		t.Skipf("runs %s", args[0])
	}
	home := t.TempDir()
	cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
	cmd.Dir, cmd.Env = dir, []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home,
		"GOPROXY=" + r.URL, "GOSUMDB=off", "GOTOOLCHAIN=local", "GOFLAGS=-modcacherw", "TEST_TELEMETRY_DIR=" + os.DevNull,
		"npm_config_registry=" + r.URL, "npm_config_audit=false", "npm_config_update_notifier=false",
	}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s%s", args, err, out, &stderr)
	}
	r.drain()
	return out
}

// publishModule returns the go.sum line that the real go computes.
func (r *registry) publishModule(t *testing.T, path, version string, files map[string]string) string {
	t.Helper()
	mod, at := "module "+path+"\n", "/"+strings.ReplaceAll(path, "L", "!l")+"/@v/"+version
	files["go.mod"] = mod
	r.serve(at+".info", []byte(`{"Version":"`+version+`"}`))
	r.serve(at+".mod", []byte(mod))
	r.serve(at+".zip", zipOf(t, path+"@"+version+"/", files))
	var downloaded struct{ Sum string }
	must(t, json.Unmarshal(r.client(t, t.TempDir(), "go", "mod", "download", "-json", path+"@"+version), &downloaded))
	return path + " " + version + " " + downloaded.Sum + "\n"
}

func zipOf(t *testing.T, prefix string, files map[string]string) []byte {
	t.Helper()
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for name, content := range files {
		f, err := w.Create(prefix + name)
		must(t, err)
		_, err = f.Write([]byte(content))
		must(t, err)
	}
	must(t, w.Close())
	return archive.Bytes()
}

// request describes the change between two trees, for an operator with that environment.
func request(t *testing.T, before, after gittest.Files, env ...string) Request {
	t.Helper()
	clone := gittest.New(t)
	base := clone.Commit("main", before)
	head := clone.Commit("feature", after, base)
	repo, err := git.OpenLocal(clone.Dir)
	must(t, err)
	t.Cleanup(func() { _ = repo.Close() })
	d, err := diff.Compare(t.Context(), repo, base, head, diff.Options{})
	must(t, err)
	// The defaults keep a test from ever reaching a real registry.
	env = append(env, "PATH="+os.Getenv("PATH"), "GOENV=off", "GOPROXY=off", "NPM_CONFIG_REGISTRY=none")
	return Request{
		Repo: repo, Repository: "org/app", Dir: t.TempDir(), Scratch: t.TempDir(),
		Change: review.Change{Commits: review.Commits{Policy: base, Base: base, MergeBase: base, Head: head, Merge: head}, Files: d.Files()},
		Env: func(name string) string {
			if i := slices.IndexFunc(env, func(pair string) bool { return strings.HasPrefix(pair, name+"=") }); i >= 0 {
				return env[i][len(name)+1:]
			}
			return ""
		},
	}
}

// staged is what a reviewer finds afterwards.
type staged struct {
	*testing.T
	files    map[string]string // below SourcesDir
	manifest string
	warnings []string
}

func stage(t *testing.T, req Request) staged {
	t.Helper()
	return inspect(t, req, Stage(t.Context(), req))
}

func inspect(t *testing.T, req Request, warnings []string) staged {
	t.Helper()
	got := staged{T: t, files: map[string]string{}, warnings: warnings}
	must(t, filepath.Walk(req.Dir, func(path string, info os.FileInfo, err error) error {
		if err != nil || info.IsDir() {
			return err
		}
		if !info.Mode().IsRegular() || info.Mode()&0o111 != 0 {
			t.Errorf("%s has the mode %s", path, info.Mode())
		}
		data, err := os.ReadFile(path)
		if name, ok := strings.CutPrefix(path, filepath.Join(req.Dir, SourcesDir)+"/"); ok {
			got.files[name] = string(data)
		} else if path == filepath.Join(req.Dir, ManifestFile) {
			got.manifest = string(data)
		} else {
			t.Errorf("%s was written", path)
		}
		return err
	}))
	if left, _ := os.ReadDir(req.Scratch); len(left) > 0 {
		t.Errorf("the scratch directory still holds %v", left)
	}
	return got
}

func (s staged) wantFile(name string, parts ...string) {
	s.Helper()
	content, ok := s.files[name]
	for _, part := range parts {
		if !ok || !strings.Contains(content, part) {
			s.Errorf("%s lacks %q; it holds:\n%s\nmanifest:\n%s", name, part, content, s.manifest)
		}
	}
}

func (s staged) wantManifest(warnings int, parts ...string) {
	s.Helper()
	if len(s.warnings) != warnings {
		s.Errorf("warnings = %q, want %d", s.warnings, warnings)
	}
	for _, part := range parts {
		if !strings.Contains(s.manifest, part) {
			s.Errorf("the manifest lacks %q:\n%s", part, s.manifest)
		}
	}
}

func (s staged) wantNothing(warnings int, why string) {
	s.Helper()
	s.wantManifest(warnings, why)
	for name := range s.files {
		s.Errorf("%s was staged", name)
	}
}

func (r *registry) wantNoRequest(t *testing.T) {
	t.Helper()
	if log := r.drain(); len(log) > 0 {
		t.Errorf("the registry was asked for %v", log)
	}
}
