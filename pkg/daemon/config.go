package daemon

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/daemon/config"
)

type generateCommand struct {
	Print bool `help:"Print it, and write no file."`
}

func (cmd generateCommand) Run(c console) error {
	if cmd.Print {
		_, err := c.out.Write([]byte(config.Template))
		return err
	}
	if _, err := os.Lstat(c.path); !errors.Is(err, fs.ErrNotExist) {
		return fault.Usagef("%s is there already", c.path).Hintf("edit it; `reviewd config generate --print` shows a new one")
	}
	if err := writeFile(c.path, config.Template); err != nil {
		return err
	}
	c.say("Wrote %s.\nFill in name, repositories, allow and budget, and put the token in %s.\n"+
		"For the model, name a file as api-key, or sign Codex in. Then run `reviewd doctor`.",
		c.path, filepath.Join(filepath.Dir(c.path), "github-token"))
	return nil
}

func writeFile(path, content string) error {
	err := os.MkdirAll(filepath.Dir(path), 0o700)
	if err == nil {
		err = os.WriteFile(path, []byte(content), 0o600)
	}
	if err != nil {
		return fault.New("cannot write %s: %w", path, err).Hintf("check that this user can write there")
	}
	return nil
}

type checkCommand struct{}

// Run says the settings back, so that one that was misread shows.
func (checkCommand) Run(c console) error {
	s, err := c.settings()
	if err != nil {
		return err
	}
	c.say("The configuration is good.")
	c.say("@%s serves %v, every %s, with %s", s.Name, s.Repositories, s.PollInterval, text.Count(int(s.Workers), "worker"))
	c.say("Git at %s, and the API at %s", s.ServerURL, s.APIURL)
	c.say("authors %v, askers %v, pushes reviewed in %v", s.Allow.Authors, s.Allow.Askers, s.ReviewPushes)
	c.say("review: %s\neconomy: %s", s.Reviewers(false), s.Reviewers(true))
	b := s.Budget.Limits()
	for _, w := range b.Windows {
		c.say("%s: %s tokens, and %s for one person", w.Name, humanize.Comma(w.Tokens), humanize.Comma(int64(float64(w.Tokens)*b.ContributorShare)))
	}
	c.say("one pull request: %s a day, %s apart; review-timeout %s, lease %s", text.Count(b.DailyCap, "run"), s.Budget.LeastInterval, s.ReviewTimeout, s.Lease)
	c.say("content is kept for %s after a merge, and for %s at most", s.Retention.AfterMerge, s.Retention.MaxAge)
	c.say("state in %s; log %s from %s; breaker-pause %s", s.StateDir, s.Log.Format, s.Log.Level, s.Budget.BreakerPause)
	c.say("kill-switch %t, dry-run %t", s.KillSwitch, s.DryRun)
	if caution := s.Caution(); caution != "" {
		c.say("warning: %s", caution)
	}
	return nil
}
