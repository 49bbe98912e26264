package e2e

import (
	"path/filepath"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/org/review/pkg/internal/testing/testbed"
)

func init() { define(map[string]verb{"release": (*world).release}) }

// release first|current: which `review` the jobs run from here on.
func (w *world) release(ts *testscript.TestScript, _ bool, args []string) {
	program := map[string]string{"first": testbed.FirstRelease(), "current": binary}[args[0]]
	ts.Setenv("PATH", filepath.Dir(program)+":"+ts.Getenv("PATH"))
}
