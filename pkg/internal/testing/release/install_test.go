package release

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
)

const hostFile = "review-" + runtime.GOOS + "-" + runtime.GOARCH

func program(name string) []byte { return []byte("#!/bin/sh\necho " + name + "\n") }

// released returns an action at v1.2.3, whose binaries print their own names.
func released(t *testing.T) (action string, s *server) {
	t.Helper()
	action, s = smallProject(t), newServer(t)
	var sums strings.Builder
	s.change(func() {
		rel := s.addRelease()
		rel.Tag = "v1.2.3"
		for _, name := range []string{"review-darwin-amd64", "review-darwin-arm64", "review-linux-amd64", "review-linux-arm64", "reviewd-linux-amd64"} {
			s.addAsset(rel, name, program(name))
			fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(program(name)), name)
		}
	})
	write(t, filepath.Join(action, "dist/VERSION"), "v1.2.3\n")
	write(t, filepath.Join(action, "dist/SHA256SUMS"), sums.String())
	return action, s
}

// shadow returns a PATH in which a script stands in for a program.
func shadow(t *testing.T, name, script string) string {
	t.Helper()
	return "PATH=" + filepath.Dir(write(t, filepath.Join(t.TempDir(), name), "#!/bin/sh\n"+script)) + ":" + os.Getenv("PATH")
}

func TestInstallPicksThePlatform(t *testing.T) {
	action, s := released(t)
	on := func(system, machine string) installation {
		uname := fmt.Sprintf(`case $1 in -s) echo %s;; -m) echo %s;; esac`, system, machine)
		return install(t, action, append(s.env(), shadow(t, "uname", uname))...)
	}
	on("Linux", "x86_64").wantBinary(t, "review-linux-amd64")
	on("Linux", "aarch64").wantBinary(t, "review-linux-arm64")
	on("Darwin", "x86_64").wantBinary(t, "review-darwin-amd64")
	on("Darwin", "arm64").wantBinary(t, "review-darwin-arm64")
	on("MINGW64_NT", "x86_64").wantFailure(t, 3, "Linux or macOS")
}

func TestInstallCachesByDigest(t *testing.T) {
	action, s := released(t)
	env := append(s.env(), "RUNNER_TOOL_CACHE="+t.TempDir())
	first := install(t, action, env...)
	first.wantBinary(t, hostFile)
	write(t, first.path, string(program("damaged")))
	install(t, action, env...).wantBinary(t, hostFile)
	s.Close()
	install(t, action, env...).wantBinary(t, hostFile)
	write(t, first.path, string(program("damaged")))
	install(t, action, env...).wantFailure(t, 3, "cannot download")
}

func TestInstallWithAnUnusableCache(t *testing.T) {
	action, s := released(t)
	install(t, action, append(s.env(), "RUNNER_TOOL_CACHE="+filepath.Join(action, "go.mod"))...).wantBinary(t, hostFile)
}

func TestInstallRefusesAWrongChecksum(t *testing.T) {
	action, s := released(t)
	s.change(func() {
		for _, file := range s.assets {
			file.content[len(file.content)-2] ^= 1
		}
	})
	cache := t.TempDir()
	install(t, action, append(s.env(), "RUNNER_TOOL_CACHE="+cache)...).wantFailure(t, 3, "has the checksum")
	if left, _ := filepath.Glob(filepath.Join(cache, "*", "*", "*")); len(left) > 0 {
		t.Errorf("the cache holds %v", left)
	}
	write(t, filepath.Join(action, "dist/SHA256SUMS"), "")
	install(t, action, s.env()...).wantFailure(t, 3, "no checksum")
}

func TestInstallFromAPrivateRepository(t *testing.T) {
	action, s := released(t)
	s.change(func() { s.private = true })
	install(t, action, s.env()...).wantFailure(t, 3, "download-token")

	curl, err := exec.LookPath("curl")
	must(t, err)
	seen := filepath.Join(t.TempDir(), "seen")
	watched := shadow(t, "curl", fmt.Sprintf(`{ echo "$@"; env; } >>'%s'; exec '%s' "$@"`, seen, curl))
	got := install(t, action, append(s.env(), watched, "INPUT_DOWNLOAD_TOKEN="+token+"\n")...)
	got.wantBinary(t, hostFile)
	if strings.Contains(read(t, seen)+got.log, token) {
		t.Error("the token is in curl's arguments or environment, or in the log")
	}
}

func TestInstallFromAMirror(t *testing.T) {
	action, s := released(t)
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Authorization") != "Bearer "+token:
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/old/v1.2.3/"+hostFile:
			http.Redirect(w, r, "/new", http.StatusMovedPermanently)
		case r.URL.Path == "/new":
			_, _ = w.Write(program(hostFile))
		default:
			http.Redirect(w, r, r.URL.Path, http.StatusFound)
		}
	}))
	defer mirror.Close()
	from := func(address string, env ...string) installation {
		return install(t, action, append(append(s.env(), env...), "INPUT_DOWNLOAD_URL="+address)...)
	}
	from(" "+mirror.URL+"/old/{version}/\n", "INPUT_DOWNLOAD_TOKEN="+token).wantBinary(t, hostFile)
	from(mirror.URL+"/loop", "INPUT_DOWNLOAD_TOKEN="+token).wantFailure(t, 3, "redirects")
	from("mirror/files").wantFailure(t, 2, "download-url")
	refused := from(strings.Replace(mirror.URL, "://", "://operator:hunter2@", 1))
	refused.wantFailure(t, 3, "HTTP 401")
	if strings.Contains(refused.log, "hunter2") {
		t.Errorf("the log shows the password: %s", refused.log)
	}
	install(t, action).wantFailure(t, 2, "which repository")
}

func TestInstallTurnsToGitHubCom(t *testing.T) {
	action, public := released(t)
	curl, err := exec.LookPath("curl")
	must(t, err)
	// The address reaches curl on its standard input, where github.com becomes our server.
	rerouted := shadow(t, "curl", fmt.Sprintf(`sed 's|"https://github.com/|"%s/|' | '%s' "$@"`, public.URL, curl))
	on := func(tenant http.HandlerFunc, env ...string) installation {
		s := httptest.NewServer(tenant)
		defer s.Close()
		return install(t, action, append(env, rerouted, "GITHUB_SERVER_URL="+s.URL, "GITHUB_API_URL="+s.URL, "ACTION_REPOSITORY="+repository)...)
	}
	signIn := func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("<html>Sign in")) }
	for _, tenant := range []http.HandlerFunc{http.NotFound, signIn} {
		got := on(tenant)
		if got.wantBinary(t, hostFile); strings.Contains(got.log, "::error") {
			t.Errorf("a download that worked logs an error: %s", got.log)
		}
	}
	on(http.NotFound, "INPUT_DOWNLOAD_TOKEN="+token).wantFailure(t, 3, "HTTP 404")

	write(t, filepath.Join(action, "dist/SHA256SUMS"), strings.Repeat("0", 64)+"  "+hostFile+"\n")
	neither := on(http.NotFound)
	neither.wantFailure(t, 3, "HTTP 404")
	neither.wantFailure(t, 3, "has the checksum")
}

// Go looks for a toolchain on the PATH before it downloads one.
func TestInstallBuildsWithTheToolchainInGoMod(t *testing.T) {
	action := smallProject(t)
	write(t, filepath.Join(action, "go.mod"), "module github.com/org/review\n\ngo 1.99.0\n\ntoolchain go1.99.8\n")
	newer := shadow(t, "go1.99.8", `while [ "$1" != -o ]; do shift; done; printf '#!/bin/sh\necho patched\n' >"$2"; chmod +x "$2"`)
	install(t, action, newer, "GOTOOLCHAIN=local", "GOPROXY=off").wantBinary(t, "patched")

	if !regexp.MustCompile(`(?m)^toolchain go1\.\d+\.[1-9]`).MatchString(read(t, filepath.Join(projectRoot, "go.mod"))) {
		t.Error("go.mod names no patch release, so an old runner would build with the first of the series")
	}
}

func TestInstallOutlastsABrokenTransfer(t *testing.T) {
	action, s := released(t)
	var requests atomic.Int32
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if requests.Add(1) == 1 {
			w.Header().Set("Content-Length", "1000")
		}
		_, _ = w.Write(program(hostFile))
	}))
	defer mirror.Close()
	install(t, action, append(s.env(), "INPUT_DOWNLOAD_URL="+mirror.URL)...).wantBinary(t, hostFile)
}

func TestInstallUsesAGivenBinary(t *testing.T) {
	action := smallProject(t)
	write(t, filepath.Join(action, "my tools", "review"), string(program("given")))
	install(t, action, "INPUT_BINARY_PATH=my tools/review").wantBinary(t, "given")
	missing := install(t, action, "INPUT_BINARY_PATH=nowhere\n::add-mask::x")
	missing.wantFailure(t, 2, "binary-path")
	if strings.Contains(missing.log, "\n") {
		t.Errorf("the input broke the log line: %q", missing.log)
	}
}

func TestInstallBuildsFromSource(t *testing.T) {
	action, withoutGo := smallProject(t), t.TempDir()
	for _, name := range []string{"dirname", "tr", "mkdir"} {
		path, err := exec.LookPath(name)
		must(t, err)
		must(t, os.Symlink(path, filepath.Join(withoutGo, name)))
	}
	install(t, action, "PATH="+withoutGo).wantFailure(t, 3, "needs Go")
	if testing.Short() {
		t.Skip("builds a program")
	}
	install(t, action, "GOOS=windows", "GOFLAGS=-mod=vendor").wantBinary(t, "dev")
	write(t, filepath.Join(action, "cmd/review/main.go"), "not Go")
	install(t, action).wantFailure(t, 3, "cannot build")
}
