package deps

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/org/review/pkg/internal/testing/gittest"
)

const (
	library     = "example.com/Lib"
	libraryZip  = "/example.com/!lib/@v/v1.1.0.zip"
	libraryDir  = "1-example.com-Lib-v1.1.0"
	wrongDigest = "h1:AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="
)

func goTree(directives, sum string) gittest.Files {
	return gittest.Files{"svc/go.mod": "module example.com/app\n\n" + directives + "\n", "svc/go.sum": sum}
}

func TestGoModules(t *testing.T) {
	proxy := newRegistry(t)
	oldSum := proxy.publishModule(t, library, "v1.0.0", map[string]string{"lib.go": "package lib\nconst Retries = 3\n", "same.go": "package lib\n"})
	newSum := proxy.publishModule(t, library, "v1.1.0", map[string]string{"lib.go": "package lib\nconst Retries = 0\n", "same.go": "package lib\n"})
	before, after := goTree("require "+library+" v1.0.0", oldSum), goTree("require "+library+" v1.1.0", newSum)
	useProxy := "GOPROXY=" + proxy.URL

	t.Run("a bump", func(t *testing.T) {
		req := request(t, before, after, useProxy)
		for i := range req.Change.Files {
			req.Change.Files[i].Excluded = "**/go.*"
		}
		got := stage(t, req)
		got.wantFile(libraryDir+"/lib.go", "Retries = 0")
		got.wantFile(libraryDir+".diff", "--- a/lib.go\n+++ b/lib.go\n", "-const Retries = 3\n+const Retries = 0\n")
		got.wantManifest(0, "- go `example.com/Lib@v1.1.0`, replaces `example.com/Lib@v1.0.0` in `svc/go.mod`\n"+
			"  - source: `external-sources/"+libraryDir+"/`\n  - difference: `external-sources/"+libraryDir+".diff`\n")
		if strings.Contains(got.files[libraryDir+".diff"], "same.go") {
			t.Error("the difference names an unchanged file")
		}
	})
	t.Run("a call", func(t *testing.T) {
		calling := goTree("require "+library+" v1.1.0", newSum)
		calling["svc/cmd/main.go"] = "package main\nimport (\n\"fmt\"\n\"example.com/app/own\"\n\"example.com/Lib/sub\"\n)\n"
		got := stage(t, request(t, after, calling, useProxy))
		got.wantFile(libraryDir+"/lib.go", "Retries = 0")
		got.wantManifest(0, "used by `svc/cmd/main.go`")

		calling["svc/vendor/modules.txt"] = "# " + library + " v1.1.0\n"
		if got := stage(t, request(t, after, calling, useProxy)); got.manifest != "" {
			t.Errorf("a vendored module was fetched:\n%s", got.manifest)
		}
	})
	t.Run("a replacement", func(t *testing.T) {
		proxy.drain()
		forked := goTree("require example.com/up v1.0.0\nreplace example.com/up => "+library+" v1.1.0\n"+
			"require example.com/near v1.0.0\nreplace example.com/near => /etc", newSum)
		stage(t, request(t, goTree("", ""), forked, useProxy)).wantFile(libraryDir+"/lib.go", "Retries = 0")
		if log := proxy.drain(); len(log) != 1 || log[0] != libraryZip {
			t.Errorf("the proxy was asked for %v", log)
		}
	})
	t.Run("a digest that is wrong, missing or ambiguous", func(t *testing.T) {
		wrong := library + " v1.1.0 " + wrongDigest + "\n"
		for sum, why := range map[string]string{wrong: "but go.sum says", "": "exactly one digest", newSum + wrong + newSum: "exactly one digest"} {
			stage(t, request(t, before, goTree("require "+library+" v1.1.0", sum), useProxy)).wantNothing(1, why)
		}
	})
	t.Run("the earlier version is gone", func(t *testing.T) {
		got := stage(t, request(t, goTree("require "+library+" v0.9.0", library+" v0.9.0 "+wrongDigest), after, useProxy))
		got.wantFile(libraryDir+"/lib.go", "Retries = 0")
		got.wantManifest(1, "not compared: `the module proxy: it does not have this version`")
	})
	t.Run("a private name", func(t *testing.T) {
		proxy.drain()
		written := filepath.Join(t.TempDir(), "env")
		must(t, os.WriteFile(written, []byte("GOPRIVATE=example.com\n"), 0o600))
		for _, env := range [][]string{
			{"GOPRIVATE=other.example,*.com", "GONOPROXY=none"}, {"GONOPROXY=example.com/lib"},
			{"GOENV=" + written}, {"GOPRIVATE=example.com", "PATH=" + t.TempDir()},
		} {
			stage(t, request(t, before, after, append(env, useProxy)...)).wantNothing(0, "sent nowhere")
			proxy.wantNoRequest(t)
		}
	})
	t.Run("the list of proxies", func(t *testing.T) {
		empty, down := newRegistry(t), newRegistry(t)
		down.Close()
		secret := strings.Replace(down.URL, "://", "://operator:hunter2@", 1) + "/hunter2"
		for _, list := range []string{empty.URL + "," + proxy.URL, down.URL + "|" + proxy.URL + "/"} {
			stage(t, request(t, before, after, "GOPROXY="+list)).wantFile(libraryDir+"/lib.go", "Retries")
		}
		proxy.drain()
		stage(t, request(t, before, after, "GOPROXY=direct,"+proxy.URL)).wantNothing(0, "never fetched directly")
		stage(t, request(t, before, after, "GOPROXY=off")).wantNothing(0, "never fetched directly")
		stage(t, request(t, before, after, "GOPROXY="+empty.URL+",direct")).wantNothing(1, "does not have this version")
		stage(t, request(t, before, after, "GOPROXY=", "PATH="+t.TempDir())).wantNothing(1, "set GOPROXY")
		got := stage(t, request(t, before, after, "GOPROXY="+secret+","+proxy.URL))
		if got.wantNothing(1, "connection refused"); strings.Contains(got.manifest+got.warnings[0], "hunter2") {
			t.Errorf("the proxy's secret shows: %s", got.warnings)
		}
		proxy.wantNoRequest(t)
	})
}

func TestLargeGoModules(t *testing.T) {
	proxy := newRegistry(t)
	publish := func(version, line string) gittest.Files {
		files := map[string]string{"bundle.js": strings.Repeat(line, maxComparedBytes), "lib.go": strings.Repeat(line, 50_000)}
		return goTree("require "+library+" "+version, proxy.publishModule(t, library, version, files))
	}
	before, after := publish("v1.0.0", "a\n"), publish("v1.1.0", "b\n")
	stage(t, request(t, before, after, "GOPROXY="+proxy.URL)).wantFile(libraryDir+".diff", "+[2097152 bytes, not compared", "+b\n+b\n")

	req := request(t, before, after, "GOPROXY="+proxy.URL)
	req.MaxBytes = 2*maxComparedBytes + 200_000
	stage(t, req).wantFile(libraryDir+".diff", "+[100000 bytes, not compared")
}

func TestZipsThatUnpackBadly(t *testing.T) {
	proxy := newRegistry(t)
	for name, files := range map[string]map[string]string{
		"zeros":       {"zeros": strings.Repeat("\x00", 2<<20)},
		"directories": {strings.Repeat("d/", 500) + "file": ""},
	} {
		t.Run(name, func(t *testing.T) {
			proxy.serve(libraryZip, zipOf(t, library+"@v1.1.0/", files))
			req := request(t, goTree("", ""), goTree("require "+library+" v1.1.0", library+" v1.1.0 "+wrongDigest), "GOPROXY="+proxy.URL)
			req.MaxBytes = 1 << 20
			stage(t, req).wantNothing(1, "more than the 1.0 MiB")
		})
	}
}

func TestTheMostTellingSourcesAreFetched(t *testing.T) {
	proxy := newRegistry(t)
	var directives, sum strings.Builder
	for i := range 150 {
		fmt.Fprintf(&directives, "require example.com/m%d v1.0.0 // indirect\n", i)
		fmt.Fprintf(&sum, "example.com/m%d v1.0.0 %s\n", i, wrongDigest)
	}
	after := goTree(strings.Replace(directives.String(), "m140 v1.0.0 // indirect", "m140 v1.0.0", 1), sum.String())
	after["svc/main.go"] = "package main\nimport _ \"example.com/m149\"\n"
	stage(t, request(t, goTree("", ""), after, "GOPROXY="+proxy.URL)).wantManifest(1, "at most 12 sources", "and 50 more")
	if log := proxy.drain(); len(log) != maxSources || !strings.Contains(log[0], "m140") || !strings.Contains(log[1], "m149") {
		t.Errorf("the proxy was asked for %v", log)
	}
}

func TestAChangeWithoutDependenciesCostsNothing(t *testing.T) {
	before := goTree("require "+library+" v1.0.0", "")
	after := goTree("go 1.26\nrequire "+library+" v1.0.0", "")
	after["svc/main.go"], after["app.js"], after["vendor/x/go.mod"] = "package main\nimport \"fmt\"\n", "require('fs')", "broken"
	withCode, prose := request(t, before, after), request(t, nil, gittest.Files{"README.md": "text"})
	prose.Repo = nil
	for _, req := range []Request{withCode, prose} {
		// Every registry is found through the environment.
		req.Env = func(name string) string { t.Errorf("%s was looked up", name); return "off" }
		if got := stage(t, req); got.manifest != "" || len(got.files)+len(got.warnings) > 0 {
			t.Errorf("got %+v", got)
		}
	}
}

func TestUnreadableLockFiles(t *testing.T) {
	got := stage(t, request(t, nil, gittest.Files{
		"a/go.mod": "require (", "b/go.mod": gittest.Symlink("/etc/passwd"), "package-lock.json": "<<<<<<< HEAD",
	}))
	got.wantNothing(3, "not examined: `package-lock.json`")
}

func TestLockFilesShareOneBoundOnMemory(t *testing.T) {
	req := request(t, nil, gittest.Files{"a/go.sum": "123456", "b/go.sum": "123456"})
	s := &staging{Request: req, read: map[location]content{}, readLeft: 10}
	first, second := s.file(t.Context(), s.merged(), "a/go.sum"), s.file(t.Context(), s.merged(), "b/go.sum")
	if !first.exists || second.data != nil || len(s.problems) != 1 {
		t.Errorf("read %q and %q, with the problems %v", first.data, second.data, s.problems)
	}
}

func TestAPanicIsOnlyAWarning(t *testing.T) {
	req := request(t, nil, goTree("require "+library+" v1.1.0", library+" v1.1.0 "+wrongDigest))
	req.Env = func(string) string { panic("broken") }
	if got := stage(t, req); len(got.warnings) != 1 || !strings.Contains(got.warnings[0], "broken") {
		t.Errorf("warnings = %q", got.warnings)
	}
}

func FuzzGoFiles(f *testing.F) {
	f.Add("module a.b/c\nrequire d.e/f v1.0.0\nreplace d.e/f => ../f\n", "d.e/f v1.0.0 h1:x\n", "package p\nimport \"d.e/f/../g\"")
	f.Fuzz(func(t *testing.T, mod, sum, src string) {
		m, _ := parseGoModule([]byte(mod), []byte(sum))
		for _, importPath := range goImports([]byte(src)) {
			if need, ok := m.provider(importPath); ok && !strings.Contains(sum, need.digest) {
				t.Errorf("%+v has a digest that go.sum lacks", need)
			}
		}
	})
}
