package e2e

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/org/review/pkg/internal/testing/githubtest"
	"github.com/org/review/pkg/internal/testing/testbed"
)

const actWorkflow = `on: pull_request
jobs:
  review:
    runs-on: ubuntu-latest
    steps:
      - id: gate
        uses: org/review@v1
        with:
          api-key: ${{ secrets.KEY }}
          base-url: ${{ env.MODEL }}
          download-url: ${{ env.FILES }}
          min-free-bytes: 0
      - if: always()
        run: echo "the status is ${{ steps.gate.outputs.status }}"
`

// act opens a socket towards a public address to learn its own, so this test runs
// again in a network namespace that has nothing but loopback.
func TestActionUnderAct(t *testing.T) {
	if testing.Short() {
		t.Skip("runs act and the real Codex")
	}
	t.Parallel()
	act := testbed.Program(t, "act")
	if os.Getenv(builtBinary) == "" {
		inner := exec.Command(testbed.Program(t, "unshare"), "--map-root-user", "--net", "sh", "-c",
			`"$1" link set lo up && exec "$0" -test.v -test.run '^TestActionUnderAct$'`, must(os.Executable()), testbed.Program(t, "ip"))
		inner.Env = append(os.Environ(), builtBinary+"="+binary)
		if out, err := inner.CombinedOutput(); err != nil || !strings.Contains(string(out), "--- PASS: TestActionUnderAct") {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}

	w, program := opened(t), must(os.ReadFile(binary))
	var corrupt atomic.Bool
	var codexDownloads atomic.Int32
	files := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, ".tgz") {
			codexDownloads.Add(1)
			http.ServeFile(out, r, testbed.Path(t, "codex.tgz"))
			return
		}
		_, _ = out.Write(program[:len(program)-1])
		last := program[len(program)-1]
		if corrupt.Load() {
			last++
		}
		_, _ = out.Write([]byte{last})
	}))
	defer files.Close()

	action, repository := t.TempDir(), t.TempDir()
	for path, content := range map[string]string{
		action + "/action.yml":                     string(must(os.ReadFile(project + "/action.yml"))),
		action + "/dist/install.sh":                string(must(os.ReadFile(project + "/dist/install.sh"))),
		action + "/dist/VERSION":                   "v1.0.0\n",
		action + "/dist/SHA256SUMS":                fmt.Sprintf("%x  review-%s-%s\n", sha256.Sum256(program), runtime.GOOS, runtime.GOARCH),
		repository + "/.github/workflows/gate.yml": actWorkflow,
	} {
		must(0, os.MkdirAll(filepath.Dir(path), 0o755))
		must(0, os.WriteFile(path, []byte(content), 0o644))
	}
	run := func(green bool, status string, comments int) string {
		t.Helper()
		home := t.TempDir() // a fresh runner
		event := filepath.Join(home, "event.json")
		must(0, os.WriteFile(event, w.pull.Event("pull_request", "opened").Payload, 0o644))
		cmd := exec.Command(act, "pull_request", "-C", repository, "-e", event, "-P", "ubuntu-latest=-self-hosted", "--no-cache-server",
			"--container-daemon-socket", "-", "--local-repository", "org/review@v1="+action, "-s", "GITHUB_TOKEN="+w.token, "-s", "KEY="+apiKey)
		for _, variable := range []string{
			"GITHUB_API_URL=" + w.gh.APIURL, "GITHUB_GRAPHQL_URL=" + w.gh.GraphQLURL, "GITHUB_SERVER_URL=" + w.gh.URL, "GITHUB_REPOSITORY=org/app",
			"MODEL=" + w.model.URL, "FILES=" + files.URL, "NPM_CONFIG_REGISTRY=" + files.URL,
		} {
			cmd.Args = append(cmd.Args, "--env", variable)
		}
		cmd.Env = []string{"PATH=/usr/bin:/bin", "HOME=" + home, "ACT_DISABLE_VERSION_CHECK=1"}
		out, err := cmd.CombinedOutput()
		if got := len(w.ours("*")); (err == nil) != green || got != comments || !strings.Contains(string(out), "the status is "+status) {
			t.Fatalf("act ended with %v and %d comments; want %s and %d\n%s", err, got, status, comments, out)
		}
		return string(out)
	}

	corrupt.Store(true)
	if out := run(false, "FAILED", 0); !strings.Contains(out, "checksum") || len(w.gh.Requests()) > 0 {
		t.Errorf("a changed download was run, or the log does not say why not:\n%s", out)
	}
	corrupt.Store(false)
	w.setModel(nil, false, []string{"*", "reject"})
	run(false, "REJECT", 3)
	w.setModel(nil, false, []string{"*", "approve"})
	w.pull.Push("Fix", githubtest.Write("fix.txt", "fixed\n"))
	run(true, "ACCEPT", 4)
	if n := codexDownloads.Load(); n != 2 {
		t.Errorf("Codex was downloaded %d times for two fresh runners", n)
	}
}
