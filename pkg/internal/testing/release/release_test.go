package release

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/org/review/pkg/internal/testing/testbed"
)

// rehearsal is a maintainer's clone, its remote and the remote's releases.
type rehearsal struct {
	*testing.T
	clone, remote string
	server        *server
}

func rehearse(t *testing.T) rehearsal {
	t.Helper()
	if testing.Short() {
		t.Skip("builds for four platforms")
	}
	testbed.Program(t, "jq")
	t.Parallel()
	r := rehearsal{T: t, clone: smallProject(t), remote: t.TempDir(), server: newServer(t)}
	run(t, r.remote, nil, "git", "init", "-q", "--bare", "-b", "main")
	r.git("init", "-q", "-b", "main")
	r.git("remote", "add", "origin", r.remote)
	r.commit("first")
	run(t, r.clone, r.env(), "scripts/release.sh", "v1.9.0")
	r.wantV1("v1.9.0")
	r.commit("second")
	return r
}

func (r rehearsal) env() []string {
	return append(r.server.env(), "GH_TOKEN="+token, "GITHUB_REPOSITORY="+repository)
}

func (r rehearsal) git(args ...string) { run(r.T, r.clone, nil, append([]string{"git"}, args...)...) }

func (r rehearsal) commit(note string) {
	write(r.T, filepath.Join(r.clone, "NOTES"), note)
	r.git("add", "-A")
	r.git("commit", "-qm", note)
	r.git("push", "-q", "origin", "main")
}

func (r rehearsal) checkout(ref string) string {
	dir := r.TempDir()
	run(r.T, dir, nil, "git", "clone", "-q", "--depth=1", "--branch", ref, "file://"+r.remote, ".")
	return dir
}

// wantV1 does what a job with `uses: org/review@v1` does.
func (r rehearsal) wantV1(version string) {
	r.Helper()
	install(r.T, r.checkout("v1"), r.server.env()...).wantBinary(r.T, version)
}

func (r rehearsal) wantRefusal(says string, args ...string) {
	r.Helper()
	log, exit := attempt(r.T, r.clone, r.env(), append([]string{"scripts/release.sh"}, args...)...)
	if exit == 0 || !strings.Contains(log, says) {
		r.Fatalf("release.sh %v: exit %d, want a refusal that says %q\n%s", args, exit, says, log)
	}
}

func TestReleaseStoppedAfterEachStep(t *testing.T) {
	r := rehearse(t)
	for _, step := range []struct{ name, tooEarly string }{
		{"build", "run the build step"}, {"tag", "run the tag step"},
		{"upload", "run the upload step"}, {"publish", "run the publish step"},
	} {
		r.wantRefusal(step.tooEarly, "v1.10.0", "promote")
		run(t, r.clone, r.env(), "scripts/release.sh", "v1.10.0", step.name)
		r.wantV1("v1.9.0")
	}
	r.server.change(func() { r.server.releases[1].Assets[0].content[0] ^= 1 })
	r.wantRefusal("as it was built", "v1.10.0", "promote")

	hook := write(t, filepath.Join(r.remote, "hooks/pre-receive"), "#!/bin/sh\nexit 1\n")
	r.wantRefusal("RELEASE_TOKEN", "v1.10.0", "upload", "publish", "promote")
	r.wantV1("v1.9.0")
	must(t, os.Remove(hook))

	// Resumed on another machine, whose build of all four platforms must match the tag.
	run(t, r.checkout("main"), r.env(), "scripts/release.sh", "v1.10.0")
	r.wantV1("v1.10.0")

	// The tag itself builds the files that it names, and an old release leaves v1 alone.
	run(t, r.checkout("v1.9.0"), r.env(), "scripts/release.sh", "v1.9.0")
	r.wantV1("v1.10.0")

	r.wantRefusal("already tagged", "v1.9.0")
	r.wantRefusal("not a version", "1.2")
	must(t, os.Remove(filepath.Join(r.clone, "NOTES")))
	r.wantRefusal("has changes", "v1.11.0")
}

func TestReleaseBrokenAtEveryWrite(t *testing.T) {
	r := rehearse(t)
	r.server.change(func() { r.server.breakWrites = true })
	run(t, r.clone, r.env(), "scripts/release.sh", "v1.10.0", "build")
	// The draft, a broken upload and its removal, five files, and publishing.
	for range 9 {
		r.wantRefusal("run the same command again", "v1.10.0", "tag", "upload", "publish", "promote")
		r.wantV1("v1.9.0")
	}
	run(t, r.clone, r.env(), "scripts/release.sh", "v1.10.0")
	r.wantV1("v1.10.0")
	r.server.change(func() {
		if len(r.server.releases) != 2 {
			t.Errorf("there are %d releases, want 2", len(r.server.releases))
		}
	})
}
