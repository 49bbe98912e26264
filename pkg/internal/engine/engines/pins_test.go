package engines_test

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/org/review/pkg/internal/engine/engines"
	"github.com/org/review/pkg/internal/testing/testbed"
)

// The registry here serves the published tarballs, so this checks the digests and paths in our source against them.
func TestThePinnedProgramsInstall(t *testing.T) {
	conform(t, agents, func(t *testing.T, facts engines.Facts) {
		if facts.Name == "opencode" && runtime.GOOS != "linux" {
			t.Skip("none is pinned here")
		}
		registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, q *http.Request) {
			name := facts.Name
			if strings.HasPrefix(q.URL.Path, "/@openai/codex/") {
				name = "codex"
			}
			http.ServeFile(w, q, filepath.Join(testbed.Dir(), name+".tgz"))
		}))
		defer registry.Close()
		r := newRig(t, facts.Name, approve)
		// An empty PATH hides any engine that this machine has.
		r.config.Path, r.config.CacheDir = "", r.path("cache")
		r.env["NPM_CONFIG_REGISTRY"], r.env["PATH"] = registry.URL, r.path("bin")
		r.open()
		if installed, _ := filepath.Glob(r.path("cache/" + facts.Name + "-" + facts.Version + "-*/*")); len(installed) == 0 {
			t.Error("nothing is in the cache")
		}
	})
}
