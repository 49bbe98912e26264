package e2e

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	_ "github.com/org/review/pkg/cli" // so that a change to the program voids these tests' cached result
	"github.com/org/review/pkg/internal/testing/testbed"
)

var update = flag.Bool("update", false, "rewrite the golden files")

var (
	// binary is the built program, and project the repository's root.
	binary  string
	project = must(filepath.Abs("../../../.."))
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// builtBinary names the variable that hands the program to a test that runs again.
const builtBinary = "REVIEW_E2E_BINARY"

func TestMain(m *testing.M) {
	if binary = os.Getenv(builtBinary); binary != "" {
		os.Exit(m.Run())
	}
	dir := must(os.MkdirTemp("", "review-e2e-"))
	binary = filepath.Join(dir, "review")
	build := exec.Command("go", "build", "-o", binary, "./cmd/review")
	build.Dir = project
	code := 1
	if out, err := build.CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "%v\n%s", err, out)
	} else {
		code = m.Run()
	}
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

// A verb is a script command. It panics with a failure, or through ts.Fatalf.
type verb func(w *world, ts *testscript.TestScript, neg bool, args []string)

// verbs is filled by each file that defines some.
var verbs = map[string]verb{}

func define(more map[string]verb) { maps.Copy(verbs, more) }

type worldKey struct{}

// quickScripts take each main mode through the binary once. A quick run has no time for the rest.
var quickScripts = []string{"commands", "three-jobs", "queue", "weighing", "rules", "local"}

func scripts() (paths []string) {
	names := []string{"*"}
	if testing.Short() {
		names = quickScripts
	}
	for _, name := range names {
		found := must(filepath.Glob(filepath.Join(project, "testdata", "scripts", name+".txtar")))
		if len(found) == 0 {
			panic("there is no script " + name)
		}
		paths = append(paths, found...)
	}
	return paths
}

func TestScripts(t *testing.T) {
	t.Parallel()
	if !testing.Short() {
		testbed.NeedCodex(t) // one clear failure if the test bed is missing
	}
	commands := map[string]func(*testscript.TestScript, bool, []string){}
	for name, do := range verbs {
		commands[name] = func(ts *testscript.TestScript, neg bool, args []string) {
			w, _ := ts.Value(worldKey{}).(*world)
			do(w, ts, neg, args)
		}
	}
	testscript.Run(t, testscript.Params{
		// A script that needs the first release says `[!first-release] skip`, for a clone without its commit.
		Condition: func(name string) (bool, error) {
			if name != "first-release" {
				return false, fmt.Errorf("unknown condition %q", name)
			}
			_, err := os.Stat(testbed.FirstRelease())
			return err == nil, nil
		},
		Files: scripts(), Cmds: commands, UpdateScripts: *update,
		Setup: func(env *testscript.Env) error {
			w := newWorld(env.WorkDir)
			w.t = t
			env.Defer(w.close)
			env.Values[worldKey{}] = w
			env.Vars = append(env.Vars, w.environment()...)
			return nil
		},
	})
}

// options splits key=value arguments from the rest. A bare word is also a key.
func options(args []string) map[string]string {
	set := map[string]string{}
	for _, arg := range args {
		key, value, _ := strings.Cut(arg, "=")
		set[key] = unescape(value)
	}
	return set
}

var unescape = strings.NewReplacer(`\n`, "\n", `\r`, "\r", `\t`, "\t", `\e`, "\x1b", `\0`, "\x00").Replace
