package install

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/org/review/pkg/internal/base/npm"
	"github.com/org/review/pkg/internal/base/workspace"
	"github.com/org/review/pkg/internal/engine"
)

// rig is a program, and a registry that serves it.
type rig struct {
	program   Program
	config    engine.Config
	tarball   []byte
	bin       string
	downloads atomic.Int32
}

func newRig(t *testing.T) *rig {
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipped)
	if err := errors.Join(archive.WriteHeader(&tar.Header{Name: "package/bin/tool", Mode: 0o755}), archive.Close(), zipped.Close()); err != nil {
		t.Fatal(err)
	}
	r := &rig{tarball: packed.Bytes(), bin: t.TempDir()}
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		r.downloads.Add(1)
		_, _ = w.Write(r.tarball)
	}))
	t.Cleanup(registry.Close)
	sum := sha512.Sum512(r.tarball)
	r.program = Program{Name: "tool", Pins: map[string]Pin{runtime.GOOS + "/" + runtime.GOARCH: {
		npm.Package{Name: "tool", Version: "1.0.0", Integrity: "sha512-" + base64.StdEncoding.EncodeToString(sum[:])}, "bin/tool",
	}}}
	env := map[string]string{"NPM_CONFIG_REGISTRY": registry.URL, "PATH": r.bin}
	r.config = engine.Config{
		CacheDir: filepath.Join(t.TempDir(), "cache"), Scratch: t.TempDir(),
		Env: func(name string) string { return env[name] }, Log: func(string) {},
	}
	return r
}

func (r *rig) wantUnder(t *testing.T, dir string) {
	t.Helper()
	path, err := r.program.Find(t.Context(), r.config)
	if resolved, _ := workspace.RealPath(dir); err != nil || !engine.Within(path, resolved) {
		t.Errorf("want a program under %s, got %q, %v", dir, path, err)
	}
}

func TestManyJobsDownloadOnce(t *testing.T) {
	r := newRig(t)
	var jobs sync.WaitGroup
	for range 5 {
		jobs.Go(func() { r.wantUnder(t, r.config.CacheDir) })
	}
	jobs.Wait()
	if left, _ := os.ReadDir(r.config.CacheDir); r.downloads.Load() != 1 || len(left) != 2 {
		t.Errorf("%d downloads left %v", r.downloads.Load(), left)
	}
}

func TestAWrongDigestInstallsNothing(t *testing.T) {
	r := newRig(t)
	r.tarball[4] ^= 1 // in the gzip header's time, so that it would still unpack
	_, err := r.program.Find(t.Context(), r.config)
	if left, _ := os.ReadDir(r.config.CacheDir); err == nil || !strings.Contains(err.Error(), "digest") || len(left) != 1 {
		t.Errorf("got %v, and left %v beside the lock", err, left)
	}
}

func TestAnUnusableCacheFallsBackToScratch(t *testing.T) {
	r := newRig(t)
	r.config.CacheDir = filepath.Join(os.DevNull, "cache")
	r.wantUnder(t, r.config.Scratch)
}

func TestLookupOrder(t *testing.T) {
	r := newRig(t)
	place, named := t.TempDir(), t.TempDir()
	r.program.Places = []string{filepath.Join(place, "tool")}
	for _, dir := range []string{r.bin, place, named} {
		if err := os.WriteFile(filepath.Join(dir, "tool"), nil, 0o755); err != nil {
			t.Fatal(err)
		}
		if dir == named {
			r.config.Path = filepath.Join(named, "tool")
		}
		r.wantUnder(t, dir)
	}
	if r.downloads.Load() > 0 {
		t.Error("a program that was there was downloaded")
	}
}
