package clone

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/org/review/pkg/internal/base/fault"
)

// Worktree returns a commit of what `git add --all` would stage: HEAD with the
// staged, unstaged and untracked work, and no ignored file. The commit is a
// child of HEAD, and of what is being merged, that exists only in this Clone; with
// nothing to add, it is HEAD.
func (c *Clone) Worktree(ctx context.Context) (string, error) {
	if c.root == "" {
		return "", fault.Usagef("%s is a bare repository, with no working tree", c.dir).Hintf("run this in a clone that has files")
	}
	tree, err := c.stageAll(ctx)
	if err != nil {
		return "", cmp.Or(ctx.Err(), err)
	}
	head, _ := c.Resolve("HEAD") // "" before the first commit
	merging, _ := os.ReadFile(c.gitDir + "/MERGE_HEAD")
	if c.answer("rev-parse", "HEAD^{tree}") == tree && len(merging) == 0 {
		return head, nil
	}
	// The date is the newest parent's, so that the same work gets the same id.
	parents := strings.Fields(head + " " + string(merging))
	newest := c.answer(append([]string{"rev-list", "--timestamp", "-1"}, parents...)...)
	date, _, _ := strings.Cut(cmp.Or(newest, "0"), " ")
	commit, who := "tree "+tree+"\n", " review <> "+date+" +0000\n"
	for _, parent := range parents {
		commit += "parent " + parent + "\n"
	}
	cmd := c.command(ctx, "hash-object", "-w", "-t", "commit", "--stdin")
	cmd.Stdin = strings.NewReader(commit + "author" + who + "committer" + who + "\nUncommitted work\n")
	return output(cmd)
}

// stageAll runs `git add --all` on a copy of the index, and returns the tree.
func (c *Clone) stageAll(ctx context.Context) (string, error) {
	dir, err := os.MkdirTemp(c.scratch.Path(), "stage")
	if err == nil {
		err = c.copyIndex(dir + "/index")
	}
	if err != nil {
		return "", err
	}
	git := func(args ...string) (string, error) {
		// Left alone, Git would write a shared index or LFS files into the clone,
		// run its hooks, start a daemon, or refuse a file for its line endings.
		cmd := c.command(ctx, slices.Concat([]string{"-c", "core.splitIndex=false", "-c", "lfs.storage=" + dir,
			"-c", "core.hooksPath=" + dir, "-c", "core.fsmonitor=", "-c", "core.safecrlf=false"}, args)...)
		cmd.Env = append(cmd.Env, "GIT_INDEX_FILE="+dir+"/index")
		return output(cmd)
	}
	untracked, err := git("ls-files", "-z", "--others", "--exclude-standard", "--full-name", ":/")
	if err != nil {
		return "", err
	}
	add := []string{"add", "--all", "--sparse", "--no-ignore-errors", "--", ":/"}
	for path := range strings.SplitSeq(untracked, "\x00") {
		// A repository inside this one is listed with a slash. Git stops at one that has no commit.
		if nested := (&Clone{dir: c.root + "/" + path}); strings.HasSuffix(path, "/") && nested.answer("rev-parse", "--verify", "HEAD") == "" {
			add = append(add, ":(top,literal,exclude)"+path)
		}
	}
	if _, err := git(add...); err != nil {
		return "", err
	}
	return git("write-tree", "--missing-ok") // a partial clone lacks some files
}

// copyIndex keeps the index's date, by which Git knows whose entries to doubt.
func (c *Clone) copyIndex(to string) error {
	from := c.gitDir + "/index"
	info, statErr := os.Stat(from)
	data, err := os.ReadFile(from)
	if err = cmp.Or(statErr, err); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return fault.New("cannot read Git's index: %w", err).Hintf("fix its permissions")
	}
	return errors.Join(os.WriteFile(to, data, 0o600), os.Chtimes(to, time.Time{}, info.ModTime()))
}
