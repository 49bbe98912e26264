package workspace

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/org/review/pkg/internal/base/fault"
)

const holdVariable = "WORKSPACE_TEST_HOLD"

// TestMain doubles as a run that is about to be killed. It makes a root, starts
// a child that outlives it, prints the root and waits for its input to end.
func TestMain(m *testing.M) {
	parent := os.Getenv(holdVariable)
	if parent == "" {
		os.Exit(m.Run())
	}
	root, err := Create(parent, Options{Owner: "killed run"})
	if err != nil {
		panic(err)
	}
	engine := exec.Command("cat")
	engine.Stdin = os.Stdin
	if err := engine.Start(); err != nil {
		panic(err)
	}
	fmt.Println(root.Path())
	_, _ = io.Copy(io.Discard, os.Stdin)
	_ = root.Remove()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newRoot(t *testing.T, parent string) *Root {
	t.Helper()
	root, err := Create(parent, Options{MinFreeBytes: 1})
	must(t, err)
	t.Cleanup(func() { _ = root.Remove() })
	return root
}

func put(t *testing.T, path, content string) string {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func collect(t *testing.T, parent string) []Collected {
	t.Helper()
	removed, err := Collect(parent)
	must(t, err)
	return removed
}

func TestCollectAfterSIGKILL(t *testing.T) {
	parent, err := RealPath(t.TempDir())
	must(t, err)
	input, keepAlive, err := os.Pipe()
	must(t, err)
	defer keepAlive.Close()
	run := exec.Command(os.Args[0])
	run.Env, run.Stdin = append(os.Environ(), holdVariable+"="+parent), input
	output, err := run.StdoutPipe()
	must(t, err)
	must(t, run.Start())
	line, err := bufio.NewReader(output).ReadString('\n')
	must(t, err)
	killed := strings.TrimSpace(line)

	target := put(t, filepath.Join(t.TempDir(), "precious"), "x")
	must(t, os.Symlink(filepath.Dir(target), filepath.Join(killed, "out")))
	claim, err := os.ReadFile(filepath.Join(killed, markerName))
	must(t, err)
	link := filepath.Join(parent, rootPrefix+"link")
	must(t, os.Symlink(killed, link))
	kept := []string{
		target, link,
		put(t, newRoot(t, parent).Path("live"), "x"),
		put(t, filepath.Join(parent, rootPrefix+"unmarked", "file"), "x"),
		put(t, filepath.Join(parent, rootPrefix+"copied", markerName), string(claim)),
	}
	// A copy under the same name differs only in its inode.
	twin := put(t, filepath.Join(t.TempDir(), filepath.Base(killed), markerName), string(claim))

	if removed := collect(t, parent); len(removed) != 0 {
		t.Fatalf("removed %v while its run was alive", removed)
	}
	must(t, run.Process.Kill())
	_ = run.Wait()

	removed := collect(t, parent)
	if len(removed) != 1 || removed[0] != (Collected{Path: killed, Owner: "killed run"}) || exists(killed) {
		t.Errorf("removed %v, want only %s", removed, killed)
	}
	collect(t, filepath.Dir(filepath.Dir(twin)))
	for _, path := range append(kept, twin) {
		if !exists(path) {
			t.Errorf("%s was removed", path)
		}
	}
}

func TestCollectReadsTheStoredFormat(t *testing.T) {
	fixture, err := os.ReadFile("testdata/marker-v1.json.tmpl")
	must(t, err)
	for version, want := range map[string]int{`"version":1`: 1, `"version":2`: 0} {
		dir := filepath.Join(t.TempDir(), "codex-review-fixture")
		must(t, os.Mkdir(dir, 0o700))
		var stat syscall.Stat_t
		must(t, syscall.Stat(dir, &stat))
		fill := strings.NewReplacer("INODE", fmt.Sprint(stat.Ino), `"version":1`, version)
		put(t, filepath.Join(dir, markerName), fill.Replace(string(fixture)))
		if removed := collect(t, filepath.Dir(dir)); len(removed) != want {
			t.Errorf("%s: removed %v, want %d", version, removed, want)
		}
	}
}

func TestCollectNeverTakesARootBeingCreatedOrRemoved(t *testing.T) {
	parent := t.TempDir()
	done := make(chan struct{})
	var collector sync.WaitGroup
	collector.Go(func() {
		for {
			if removed, err := Collect(parent); len(removed) > 0 || err != nil {
				t.Errorf("Collect = %v, %v", removed, err)
			}
			select {
			case <-done:
				return
			default:
			}
		}
	})
	defer collector.Wait()
	defer close(done)
	for range 200 {
		root := newRoot(t, parent)
		must(t, os.WriteFile(root.Path("file"), nil, 0o600))
		must(t, root.Remove())
	}
}

func TestRemoveReadOnlyDirectories(t *testing.T) {
	if os.Geteuid() == 0 {
		// Permissions do not bind root.
		const nobody = 65534
		if err := syscall.Seteuid(nobody); err != nil {
			t.Skipf("cannot give up root: %v", err)
		}
		t.Cleanup(func() { must(t, syscall.Seteuid(0)) })
	}
	outside := t.TempDir()
	must(t, os.Chmod(outside, 0o500))
	root := newRoot(t, t.TempDir())
	put(t, root.Path("a", "b", "c", "file"), "x")
	must(t, os.Symlink(outside, root.Path("a", "b", "out")))
	must(t, os.Chmod(root.Path("a", "b", "c"), 0))
	for _, dir := range []string{"a/b", "a", "."} {
		must(t, os.Chmod(root.Path(dir), 0o500))
	}
	must(t, root.Remove())
	must(t, root.Remove())
	if exists(root.Path()) {
		t.Error("the root is still there")
	}
	if info, err := os.Stat(outside); err != nil || info.Mode().Perm() != 0o500 {
		t.Errorf("a symlink's target was touched: %v, %v", info, err)
	}
}

func TestRemoveLeavesWhatTookTheRootsPlace(t *testing.T) {
	root := newRoot(t, t.TempDir())
	must(t, os.Rename(root.Path(), root.Path()+".moved"))
	theirs := put(t, root.Path("theirs"), "x")
	if err := root.Remove(); err == nil || !exists(theirs) {
		t.Errorf("Remove = %v; the other directory's file exists: %v", err, exists(theirs))
	}
}

func TestCreateRefusals(t *testing.T) {
	parent := t.TempDir()
	_, err := Create(parent, Options{MinFreeBytes: math.MaxInt64})
	if err == nil || !strings.Contains(err.Error(), "min-free-bytes") {
		t.Errorf("with too little space: %v", err)
	}
	if left, _ := os.ReadDir(parent); len(left) > 0 {
		t.Errorf("a refusal left %v", left)
	}
	_, err = Create(put(t, filepath.Join(parent, "file"), ""), Options{})
	if err == nil || !strings.Contains(fault.From(err).Hint, "RUNNER_TEMP") {
		t.Errorf("in a file: %v", err)
	}
}

func TestInodes(t *testing.T) {
	err := room{bytes: 1 << 40, inodes: 100, countsInodes: true}.check("/scratch", 1<<30)
	if err == nil || !strings.Contains(err.Error(), "100 free inodes") {
		t.Errorf("with few inodes: %v", err)
	}
	must(t, room{bytes: 1 << 40}.check("/scratch", 1<<30))
}
