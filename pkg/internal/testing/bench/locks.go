package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/org/review/pkg/internal/testing/gittest"
	"github.com/org/review/pkg/internal/testing/modeltest"
	"github.com/org/review/pkg/internal/testing/testbed"
)

const (
	pnpmLock = "pnpm-lock.yaml"
	// The changes that are measured are of about 150 KB.
	minLockDiff, maxLockDiff = 100_000, 200_000
	lockChanges              = 10
)

var diffInPrompt = regexp.MustCompile(`(?s)\n<<<material-\w+ diff\n(.*?\n)material-\w+>>>`)

// lockRows reviews real changes to pnpm-lock.yaml, each by itself, and counts the
// bytes of diff that one pass is sent. The baseline is what a released binary sends.
func lockRows(b *bench) (rows []row) {
	if b.pnpm == "" || b.released == "" {
		fmt.Fprintln(os.Stderr, "skipped: it needs -pnpm and -released")
		return nil
	}
	changes, raw := b.lockChanges()
	for _, engine := range []string{"codex", "openai"} {
		ours, released, worst := 0, 0, 0.0
		for _, c := range changes {
			sent := b.sentFor(c.dir, "bin/review", engine)
			ours, released, worst = ours+sent, released+b.sentFor(c.dir, b.released, engine), max(worst, 100*float64(sent)/float64(c.raw))
		}
		mean := func(total int) string { return humanize.Bytes(uint64(total / len(changes))) }
		fmt.Fprintf(os.Stderr, "%s: %d changes of %s on average; the worst is %.1f%%\n", engine, len(changes), mean(raw), worst)
		rows = append(rows, row{
			pnpmLock + " in the prompt, over its raw diff: " + engine, mean(ours),
			fmt.Sprintf("%s (%d%%)", mean(released), 100*released/raw), 100 * float64(ours) / float64(raw), 5, 15, "%",
		})
	}
	return rows
}

// A lockChange is a repository whose uncommitted work is one change to the lock file.
type lockChange struct {
	dir string
	raw int
}

// lockChanges takes the latest commits whose diff of the file has the size that we measure.
func (b *bench) lockChanges() (changes []lockChange, raw int) {
	source := gittest.At(b, b.pnpm)
	for commit := range strings.FieldsSeq(source.Git("rev-list", "--first-parent", "--min-parents=1", "-n", strconv.Itoa(b.commits), "HEAD", "--", pnpmLock)) {
		size := len(source.Git("diff", commit+"^", commit, "--", pnpmLock))
		if size < minLockDiff || size > maxLockDiff {
			continue
		}
		repo := gittest.New(b)
		repo.Commit("main", gittest.Files{pnpmLock: source.Git("show", commit+"^:"+pnpmLock) + "\n"})
		repo.Git("checkout", "-qf", "main")
		repo.Write(pnpmLock, source.Git("show", commit+":"+pnpmLock)+"\n")
		if changes, raw = append(changes, lockChange{repo.Dir, size}), raw+size; len(changes) == lockChanges {
			break
		}
	}
	if len(changes) == 0 {
		b.Fatalf("%s has no change of that size to %s", b.pnpm, pnpmLock)
	}
	return changes, raw
}

func (b *bench) sentFor(dir, binary, engine string) (bytes int) {
	binary, err := filepath.Abs(binary)
	b.check(err)
	model := modeltest.Start(func(r modeltest.Request) modeltest.Reply { return modeltest.Honest(r, modeltest.Approval()) })
	defer model.Close()
	cmd := exec.Command(binary, "local", dir, "--base=main", "--passes=standard", "--engine="+engine, "--base-url="+model.URL)
	// Dependency sources are asked of the scripted model's server, which has none.
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + b.TempDir(), "NPM_CONFIG_REGISTRY=" + model.URL,
		"INPUT_API_KEY=a-made-up-key-for-the-scripted-model", "INPUT_MIN_FREE_BYTES=0",
	}
	if engine == "codex" {
		cmd.Args = append(cmd.Args, "--engine-path="+testbed.Codex())
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%s: %w\n%s", binary, err, output)
	}
	seen := map[string]bool{} // an agent sends its prompt again with each turn
	for _, r := range model.Requests() {
		if match := diffInPrompt.FindStringSubmatch(r.Prompt); match != nil && !seen[match[1]] {
			seen[match[1]], bytes = true, bytes+len(match[1])
		}
	}
	if bytes == 0 {
		b.Fatalf("%s sent no diff", binary)
	}
	return bytes
}
