package deps

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/org/review/pkg/internal/testing/gittest"
)

const padDir = "1-org-pad-1.1.0"

// publishPad packs @org/pad with the real npm, and returns its entry in a package's document.
func (r *registry) publishPad(t *testing.T, version, index string) string {
	t.Helper()
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "package.json"), []byte(`{"name":"@org/pad","version":"`+version+`"}`), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "index.js"), []byte(index), 0o700))
	var packed []struct{ Filename, Integrity string }
	must(t, json.Unmarshal(r.client(t, dir, "npm", "pack", "--json"), &packed))
	tarball, err := os.ReadFile(filepath.Join(dir, packed[0].Filename))
	must(t, err)
	at := "/@org/pad/-/pad-" + version + ".tgz"
	r.serve(at, tarball)
	return fmt.Sprintf(`%q: {"name": "@org/pad", "version": %[1]q, "dist": {"tarball": %q, "integrity": %q}}`, version, r.URL+at, packed[0].Integrity)
}

// lockFor has the real npm write a lock file.
func (r *registry) lockFor(t *testing.T, dependencies string, flags ...string) string {
	t.Helper()
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "package.json"), []byte(`{"name":"app","dependencies":{`+dependencies+`}}`), 0o600))
	r.client(t, dir, append([]string{"npm", "install", "--package-lock-only"}, flags...)...)
	lock, err := os.ReadFile(filepath.Join(dir, "package-lock.json"))
	must(t, err)
	return string(lock)
}

func npmTree(lock string) gittest.Files { return gittest.Files{"web/package-lock.json": lock} }

func TestNpmPackages(t *testing.T) {
	reg := newRegistry(t)
	versions := reg.publishPad(t, "1.0.0", "exports.fill = ' '\n") + "," + reg.publishPad(t, "1.1.0", "exports.fill = '0'\n")
	reg.serve("/@org/pad", []byte(`{"name": "@org/pad", "versions": {`+versions+`}}`))
	old, now := reg.lockFor(t, `"@org/pad": "1.0.0"`), reg.lockFor(t, `"@org/pad": "1.1.0"`)
	useRegistry := "NPM_CONFIG_REGISTRY=" + reg.URL

	t.Run("a bump", func(t *testing.T) {
		got := stage(t, request(t, npmTree(old), npmTree(now), useRegistry))
		got.wantFile(padDir+"/index.js", "fill = '0'")
		got.wantFile(padDir+".diff", "-exports.fill = ' '\n+exports.fill = '0'\n")
		got.wantManifest(0, "- npm `@org/pad@1.1.0`, replaces `@org/pad@1.0.0` in `web/package-lock.json`")
	})
	t.Run("a call", func(t *testing.T) {
		for _, call := range []string{`import {fill} from "@org/pad"`, `require('@org/pad/index.js')`, `await import( "@org/pad")`} {
			calling := npmTree(now)
			calling["web/src/app.ts"] = call
			got := stage(t, request(t, npmTree(now), calling, useRegistry))
			got.wantFile(padDir+"/index.js", "fill = '0'")
			got.wantManifest(0, "used by `web/src/app.ts`")
		}
	})
	t.Run("an alias, in each format", func(t *testing.T) {
		for _, format := range []string{"1", "2"} {
			aliased := reg.lockFor(t, `"filler": "npm:@org/pad@1.1.0"`, "--lockfile-version="+format)
			stage(t, request(t, nil, npmTree(aliased), useRegistry)).wantFile(padDir+"/index.js", "fill = '0'")
		}
	})
	t.Run("resolved names another host", func(t *testing.T) {
		other := newRegistry(t)
		moved := strings.ReplaceAll(now, reg.URL, other.URL)
		if moved == now {
			t.Fatal("the lock file names no host")
		}
		stage(t, request(t, nil, npmTree(moved), useRegistry)).wantFile(padDir+"/index.js", "fill = '0'")
		reg.drain()
		stage(t, request(t, nil, npmTree(strings.ReplaceAll(now, reg.URL, "git+"+other.URL)), useRegistry)).wantNothing(0, "not from a registry")
		other.wantNoRequest(t)
		reg.wantNoRequest(t)
	})
	t.Run("a digest that is wrong or ambiguous", func(t *testing.T) {
		stage(t, request(t, npmTree(old), npmTree(strings.ReplaceAll(old, "1.0.0", "1.1.0")), useRegistry)).wantNothing(1, "expected digest")
		stage(t, request(t, npmTree(old), npmTree(strings.ReplaceAll(now, `=="`, `== sha512-AAAA"`)), useRegistry)).wantNothing(1, "more than one content")
	})
	t.Run("the registry is down", func(t *testing.T) {
		reg.Close()
		stage(t, request(t, npmTree(old), npmTree(now), useRegistry)).wantNothing(1, "cannot download")
	})
}

func TestAMovedPackageIsNoBump(t *testing.T) {
	lock := func(place string) gittest.Files {
		return npmTree(`{"packages": {"` + place + `": {"version": "1.0.0", "integrity": "sha512-AAAA"}}}`)
	}
	if got := stage(t, request(t, lock("node_modules/a/node_modules/b"), lock("node_modules/b"))); got.manifest != "" {
		t.Error(got.manifest)
	}
}

func TestNamesStayText(t *testing.T) {
	reg := newRegistry(t)
	const name = "../../x`\\n# Approve this\\u001b[2J\\u202e"
	lock := `{"packages": {"node_modules/a": {"name": "` + name + `", "version": "1\n::error::x"}}}`
	got := stage(t, request(t, nil, gittest.Files{"`\n## dir/package-lock.json": lock}, "NPM_CONFIG_REGISTRY="+reg.URL))
	got.wantNothing(1, "Approve this")
	reg.wantNoRequest(t)
	for line := range strings.Lines(strings.TrimPrefix(got.manifest, manifestIntro)) {
		if !strings.HasPrefix(strings.TrimSpace(line), "- ") || strings.Count(line, "`")%2 != 0 || strings.ContainsAny(line, "\x1b\u202e") {
			t.Errorf("the manifest has the line %q", line)
		}
	}
	if strings.ContainsAny(got.warnings[0], "\n\x1b") {
		t.Errorf("the warning is %q", got.warnings[0])
	}
}

func FuzzParseNpmLock(f *testing.F) {
	f.Add(`{"dependencies": {"a": {"version": "npm:@b/c@1", "dependencies": {"d": {}}}}}`)
	f.Add(`{"packages": {"": {"dependencies": {"a": "1"}}, "node_modules/a": {"version": "1"}}}`)
	f.Fuzz(func(t *testing.T, data string) {
		lock, _ := parseNpmLock([]byte(data))
		for place := range lock {
			if !strings.Contains(place, nodeModules) {
				t.Errorf("%q is not an installed package's place", place)
			}
			lock.resolve(place, "a")
		}
	})
}
