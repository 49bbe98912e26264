package githubtest

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// An Edit is one change to a tree.
type Edit struct{ path, mode, content string }

const submoduleMode = "160000"

// Write adds or replaces a file.
func Write(path, content string) Edit { return Edit{path, "100644", content} }

// Executable adds or replaces an executable file.
func Executable(path, content string) Edit { return Edit{path, "100755", content} }

// Symlink adds or replaces a symbolic link.
func Symlink(path, target string) Edit { return Edit{path, "120000", target} }

// Submodule pins a submodule at a commit. It does not write .gitmodules.
func Submodule(path, sha string) Edit { return Edit{path, submoduleMode, sha} }

// Delete removes a file or a directory.
func Delete(path string) Edit { return Edit{path: path} }

// Commit pushes a commit to a branch and returns its id. A new branch starts from
// the default branch. With no edits the commit is empty.
func (r *Repo) Commit(branch, message string, edits ...Edit) string {
	defer r.s.lock()()
	sha := r.commit(branch, message, edits)
	r.pushed()
	return sha
}

func (r *Repo) commit(branch, message string, edits []Edit) string {
	var stream strings.Builder
	fmt.Fprintf(&stream, "commit refs/heads/%s\nmark :1\ncommitter %s <%s> %s\ndata %d\n%s\n\n",
		branch, gitName, gitEmail, r.s.nextDate(), len(message)+1, message)
	parent := r.tip(branch)
	if parent == "" {
		parent = r.tip(r.defaultBranch)
	}
	if parent != "" {
		fmt.Fprintf(&stream, "from %s\n", parent)
	}
	for _, e := range edits {
		path := `"` + pathQuoter.Replace(e.path) + `"`
		switch e.mode {
		case "":
			fmt.Fprintf(&stream, "D %s\n", path)
		case submoduleMode:
			fmt.Fprintf(&stream, "M %s %s %s\n", e.mode, e.content, path)
		default:
			fmt.Fprintf(&stream, "M %s inline %s\ndata %d\n%s\n", e.mode, path, len(e.content), e.content)
		}
	}
	return must(r.run(stream.String()+"\nget-mark :1\n", "-c", "fastimport.unpackLimit=0", "fast-import", "--quiet"))
}

var pathQuoter = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// SetBranch creates a branch at a revision, or force-pushes it there.
func (r *Repo) SetBranch(branch, revision string) {
	defer r.s.lock()()
	r.setBranch(branch, r.mustResolve(revision))
}

func (r *Repo) setBranch(branch, sha string) {
	for _, p := range r.pulls() {
		if !p.open() || p.target != branch {
			continue
		}
		if _, err := r.run("", "merge-base", "--is-ancestor", "refs/heads/"+branch, sha); err != nil {
			p.timeline = append(p.timeline, timelineEvent{kind: "BaseRefForcePushedEvent", at: r.s.now()})
		}
	}
	r.git("update-ref", "refs/heads/"+branch, sha)
	r.pushed()
}

// Orphan creates a branch whose one empty commit has no parent.
func (r *Repo) Orphan(branch string) string {
	defer r.s.lock()()
	sha := r.commitTree(r.git("mktree"), "Start "+branch)
	r.setBranch(branch, sha)
	return sha
}

// Rebase replays a branch on a revision, force-pushes it, and returns its new tip.
func (r *Repo) Rebase(branch, onto string) string {
	defer r.s.lock()()
	tree := filepath.Join(r.s.dir, "rebase")
	r.git("worktree", "add", "--quiet", "--detach", tree, "refs/heads/"+branch)
	defer r.git("worktree", "remove", "--force", tree)
	r.s.nextDate()
	r.git("-C", tree, "rebase", "--quiet", r.mustResolve(onto))
	sha := r.git("-C", tree, "rev-parse", "HEAD")
	r.setBranch(branch, sha)
	return sha
}

// MergeInto merges a revision into a branch, as "Update branch" does, and returns the new tip.
func (r *Repo) MergeInto(branch, revision string) string {
	defer r.s.lock()()
	sha := r.mustCombine(MergeCommit, r.mustResolve("refs/heads/"+branch), r.mustResolve(revision), "Merge "+revision+" into "+branch)
	r.setBranch(branch, sha)
	return sha
}

// Import sets a branch to a revision of the repository in a local directory, with
// its history, and returns the commit. The source may be shallow.
func (r *Repo) Import(branch, dir, revision string) string {
	defer r.s.lock()()
	dir = must(filepath.Abs(dir))
	sha := r.git("-C", dir, "rev-parse", "--verify", "--end-of-options", revision+"^{commit}")
	r.git("fetch", "--quiet", "--no-tags", "--update-shallow", dir, "+"+sha+":refs/heads/"+branch)
	r.pushed()
	return sha
}

// Resolve returns the commit that a branch, ref or other revision names, or "".
func (r *Repo) Resolve(revision string) string {
	defer r.s.lock()()
	return r.resolve(revision)
}

// Git runs git in the bare repository, for what no other control does, and returns
// its trimmed output. Pull requests then follow their branches.
func (r *Repo) Git(stdin string, args ...string) string {
	defer r.s.lock()()
	out := must(r.run(stdin, args...))
	r.pushed()
	return out
}

func (r *Repo) resolve(revision string) string {
	sha, err := r.run("", "rev-parse", "--quiet", "--verify", "--end-of-options", revision+"^{commit}")
	if err != nil {
		return ""
	}
	return sha
}

func (r *Repo) mustResolve(revision string) string {
	sha := r.resolve(revision)
	if sha == "" {
		misuse("%s has no %q", r.FullName, revision)
	}
	return sha
}

// tip is a branch's commit, or "". It spares a process where it can, since every
// push asks it of every open pull request.
func (r *Repo) tip(branch string) string {
	if loose, err := os.ReadFile(filepath.Join(r.Dir, "refs", "heads", branch)); err == nil {
		return strings.TrimSpace(string(loose))
	}
	return r.resolve("refs/heads/" + branch)
}

// Method is a way to merge.
type Method string

// The methods.
const (
	MergeCommit Method = "merge"
	Squash      Method = "squash"
	Rebase      Method = "rebase"
)

// combine makes the commit that merges head into base, or returns "" if they
// conflict or share no history.
func (r *Repo) combine(method Method, base, head, message string) string {
	tree, err := r.run("", "merge-tree", "--write-tree", "--no-messages", base, head)
	if err != nil {
		if strings.Contains(err.Error(), "usage:") || strings.Contains(err.Error(), "unknown rev") {
			misuse("merging needs Git 2.38 or later: %w", err)
		}
		return ""
	}
	if method == Rebase {
		return r.replay(base, head)
	}
	if method == Squash {
		return r.commitTree(tree, message, "-p", base)
	}
	return r.commitTree(tree, message, "-p", base, "-p", head)
}

func (r *Repo) mustCombine(method Method, base, head, message string) string {
	sha := r.combine(method, base, head, message)
	if sha == "" {
		misuse("%.12s cannot be merged into %.12s", head, base)
	}
	return sha
}

func (r *Repo) commitTree(tree, message string, parents ...string) string {
	r.s.nextDate()
	return r.git(append([]string{"commit-tree", tree, "-m", message}, parents...)...)
}

const gitName, gitEmail = "author", "author@example.com"

// nextDate gives each commit a second of its own, so that no two are equal.
func (s *Server) nextDate() string {
	s.commits++
	return s.date()
}

func (s *Server) date() string { return fmt.Sprintf("%d +0000", 1_700_000_000+s.commits) }

// gitEnvironment keeps the user's configuration out.
func gitEnvironment() []string {
	return []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"}
}

func (r *Repo) git(args ...string) string { return must(r.run("", args...)) }

func (r *Repo) run(stdin string, args ...string) (string, error) {
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env = r.Dir, gitEnvironment()
	for _, who := range []string{"GIT_AUTHOR_", "GIT_COMMITTER_"} {
		cmd.Env = append(cmd.Env, who+"NAME="+gitName, who+"EMAIL="+gitEmail, who+"DATE="+r.s.date())
	}
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", strings.Join(args, " "), err, stderr.Bytes())
	}
	return strings.TrimSpace(string(out)), nil
}
