package npm

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/org/review/pkg/internal/testing/testbed"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestDownload(t *testing.T) {
	const content = "the published bytes"
	sum := sha512.Sum512([]byte(content))
	good := Package{"@scope/name", "1.2.3-x", "sha1-AAAA sha512-" + base64.StdEncoding.EncodeToString(sum[:])}
	for name, c := range map[string]struct {
		pkg      Package
		served   []string // one for each request
		maxBytes int64
		failure  string
	}{
		"whole":                {good, []string{content}, 100, ""},
		"broken once":          {good, []string{"break", content}, 100, ""},
		"one byte changed":     {good, []string{"The published bytes"}, 100, "expected digest"},
		"too large":            {good, []string{content}, 10, "larger than"},
		"refused":              {good, []string{"404"}, 100, "Not Found"},
		"a path for a name":    {Package{"../-/user", "1.0.0", good.Integrity}, nil, 100, "not the name"},
		"a path for a version": {Package{"a", "1/../../b", good.Integrity}, nil, 100, "not the name"},
		"only SHA-1":           {Package{"a", "1.0.0", "sha1-2jmj7l5rSw0yVb/vlWAYkK/YBwk="}, nil, 100, "no sha512"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var requests atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if _, password, _ := r.BasicAuth(); r.URL.Path != "/mirror/@scope/name/-/name-1.2.3-x.tgz" || password != "secret" {
					t.Errorf("asked for %s with %q", r.URL, password)
				}
				switch served := c.served[requests.Add(1)-1]; served {
				case "404":
					http.NotFound(w, r)
				case "break":
					w.Header().Set("Content-Length", "99")
					fallthrough
				default:
					fmt.Fprint(w, served)
				}
			}))
			defer server.Close()
			address := strings.Replace(server.URL, "//", "//user:secret@", 1) + "/mirror/"
			registry, err := Find(t.Context(), func(name string) string { return map[string]string{"npm_config_registry": address}[name] })
			must(t, err)
			file := filepath.Join(t.TempDir(), "a.tgz")
			err = registry.Download(t.Context(), c.pkg, file, c.maxBytes)
			saved, readErr := os.ReadFile(file)
			if c.failure == "" && (err != nil || string(saved) != content) {
				t.Errorf("got %q, %v", saved, err)
			}
			if said := fmt.Sprint(err); c.failure != "" && (!strings.Contains(said, c.failure) || strings.Contains(said, "secret") || readErr == nil) {
				t.Errorf("got %v, and left %q", err, saved)
			}
			if int(requests.Load()) != len(c.served) {
				t.Errorf("%d requests", requests.Load())
			}
		})
	}
}

func TestFindIgnoresTheProjectsSettings(t *testing.T) {
	env := map[string]string{"PATH": filepath.Dir(testbed.Program(t, "npm")) + ":/usr/bin:/bin", "HOME": t.TempDir()}
	t.Chdir(t.TempDir())
	must(t, errors.Join(
		os.WriteFile(filepath.Join(env["HOME"], ".npmrc"), []byte("registry=http://127.0.0.1:1/operator/\n"), 0o600),
		os.WriteFile(".npmrc", []byte("registry=http://127.0.0.1:1/project/\n"), 0o600),
		os.WriteFile("package.json", []byte("{}"), 0o600),
	))
	lookup := func(name string) string { return env[name] }
	if registry, err := Find(t.Context(), lookup); err != nil || registry.base.Path != "/operator/" {
		t.Errorf("got %v, %v", registry.base, err)
	}
}

func TestFindSaysWhyNpmNamesNoRegistry(t *testing.T) {
	dir := t.TempDir()
	wantCause := func(phrase string) {
		t.Helper()
		if _, err := Find(t.Context(), func(name string) string { return map[string]string{"PATH": dir}[name] }); !strings.Contains(fmt.Sprint(err), phrase) {
			t.Errorf("got %v, want %q", err, phrase)
		}
	}
	wantCause("not installed")
	const npm11 = "#!/bin/sh\necho 'npm error The registry option is protected, and cannot be retrieved in this way' >&2; exit 1"
	must(t, os.WriteFile(filepath.Join(dir, "npm"), []byte(npm11), 0o700))
	wantCause("holds a password")
}

// unpack packs entries, unpacks them, and lists all that was written.
func unpack(t *testing.T, s Selection, entries ...tar.Header) (string, error) {
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipped)
	for _, entry := range entries {
		must(t, archive.WriteHeader(&entry))
		_, err := archive.Write(make([]byte, entry.Size))
		must(t, err)
	}
	file, root := filepath.Join(t.TempDir(), "a.tgz"), t.TempDir()
	must(t, errors.Join(archive.Close(), zipped.Close()))
	must(t, os.WriteFile(file, packed.Bytes(), 0o600))
	err := Unpack(t.Context(), file, filepath.Join(root, "in"), s)
	var written []string
	must(t, fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if info, _ := entry.Info(); !entry.IsDir() {
			written = append(written, name+" "+info.Mode().String()[:4])
		}
		return err
	}))
	return strings.Join(written, ", "), err
}

func TestUnpack(t *testing.T) {
	entries := []tar.Header{
		{Name: "package/link", Typeflag: tar.TypeSymlink, Linkname: ".."},
		{Name: "package/link/file", Size: 1},
		{Name: "package/hard", Typeflag: tar.TypeLink, Linkname: "package/run"},
		{Name: "./package/run", Mode: 0o4777},
	}
	for _, c := range []struct {
		selection     Selection
		entries       []tar.Header
		want, failure string
	}{
		{Selection{MaxBytes: 1 << 20}, entries, "in/link/file -rw-, in/run -rw-", "<nil>"},
		{Selection{MaxBytes: 1 << 20, Executable: true, Keep: func(name string) bool { return name == "run" }}, entries, "in/run -rwx", "<nil>"},
		{Selection{MaxBytes: 4096}, entries, "", "more than its limit"},
		{Selection{MaxBytes: 5000}, []tar.Header{{Name: "package/big", Size: 5001}}, "", "more than its limit"},
		{Selection{MaxBytes: 1 << 20}, []tar.Header{{Name: "package/../../out"}}, "", "outside itself"},
		{Selection{MaxBytes: 1 << 20}, []tar.Header{{Name: "/package/out"}}, "", "outside itself"},
	} {
		if got, err := unpack(t, c.selection, c.entries...); got != c.want || !strings.Contains(fmt.Sprint(err), c.failure) {
			t.Errorf("want %q, %s; got %q, %v", c.want, c.failure, got, err)
		}
	}
}
