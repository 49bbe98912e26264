package release

import (
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// The real program, for this platform only: each other one costs a full compile.
func TestTwoBuildsHaveTheSameDigests(t *testing.T) {
	if testing.Short() {
		t.Skip("builds the program twice")
	}
	var sums []string
	for _, env := range [][]string{nil, {"GOAMD64=v2", "GOARM64=v8.2", "CGO_ENABLED=1", "GOFLAGS=-tags=local"}} {
		dir := t.TempDir()
		run(t, projectRoot, nil, "bash", "-c", `GLOBIGNORE='.*:bin:dist:testdata'; cp -R * "$0"`, dir)
		run(t, dir, env, "scripts/dist.sh", "v1.2.3", runtime.GOOS+"/"+runtime.GOARCH)
		if got := run(t, dir, nil, filepath.Join(dir, "dist/out", hostFile), "version"); !strings.Contains(got, "v1.2.3") {
			t.Errorf("the binary says %q", got)
		}
		sums = append(sums, read(t, filepath.Join(dir, "dist/out/SHA256SUMS")))
	}
	if sums[0] != sums[1] {
		t.Errorf("the builds differ:\n%s\n%s", sums[0], sums[1])
	}
}
