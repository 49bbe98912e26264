package daemon

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/daemon/config"
	"github.com/org/review/pkg/internal/daemon/governor"
	"github.com/org/review/pkg/internal/daemon/serve"
	"github.com/org/review/pkg/internal/daemon/store"
)

const (
	barWidth = 20
	// jsonVersion is the format of what --format json prints. Adding a field keeps it.
	jsonVersion = 1
)

// withState opens the instance's database, which a running daemon can share.
func (c console) withState(use func(*config.Settings, *store.Store) error) error {
	s, err := c.settings()
	if err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(string(s.StateDir), store.FileName)); err != nil {
		return fault.New("%s holds no state yet", s.StateDir).Hintf("start the daemon with `reviewd run`")
	}
	db, err := store.Open(string(s.StateDir))
	if err != nil {
		return err
	}
	defer db.Close()
	return use(s, db)
}

func (c console) table() *tabwriter.Writer { return tabwriter.NewWriter(c.out, 0, 0, 2, ' ', 0) }

func when(t time.Time) string { return t.Local().Format("2006-01-02 15:04:05") }

type statusCommand struct {
	Format string `default:"text" enum:"text,json" help:"text or json."`
}

// A status is what `reviewd status` shows.
type status struct {
	Version    int  `json:"version"`
	Running    bool `json:"running"`
	KillSwitch bool `json:"kill_switch"`
	DryRun     bool `json:"dry_run"`
	governor.Standing
	Repositories []store.Repository `json:"repositories"`
	Queue        []store.Job        `json:"queue"`
}

func (cmd statusCommand) Run(c console) error {
	return c.withState(func(s *config.Settings, db *store.Store) (err error) {
		now := status{Version: jsonVersion, Running: serve.Running(s.StateDir), KillSwitch: s.KillSwitch, DryRun: s.DryRun}
		if now.Standing, err = (governor.Governor{Store: db, Budget: s.Budget.Limits, Now: time.Now}).Standing(); err != nil {
			return err
		}
		for _, name := range s.Repositories {
			r, err := db.Repository(string(name))
			if err != nil {
				return err
			}
			now.Repositories = append(now.Repositories, r)
		}
		jobs, err := db.Jobs()
		if now.Queue = append([]store.Job{}, jobs...); err != nil {
			return err
		}
		if cmd.Format == "json" {
			return printJSON(c, now)
		}
		return now.print(c)
	})
}

func (s status) print(c console) error {
	state := map[bool]string{true: "running", false: "not running"}[s.Running]
	if s.KillSwitch {
		state += "; the kill switch is on"
	}
	if s.DryRun {
		state += "; dry run"
	}
	c.say("reviewd is %s\nladder: %s", state, s.Rung)
	if !s.BreakerUntil.IsZero() {
		c.say("the breaker is open until %s", when(s.BreakerUntil))
	}
	if s.Factor < 1 {
		c.say("the provider's usage limits have lowered ours to %.0f %%", 100*s.Factor)
	}
	table := c.table()
	fmt.Fprintln(table)
	for _, g := range s.Gauges {
		fmt.Fprintf(table, "%s\t[%s]\t%3d %%\t%s spent and %s reserved of %s\n",
			g.Name, bar(g), int(100*g.Level()), humanize.Comma(g.Spent), humanize.Comma(g.Reserved), humanize.Comma(g.Limit))
	}
	fmt.Fprintln(table)
	for _, r := range s.Repositories {
		if r.Problem != "" {
			fmt.Fprintf(table, "%s cannot be polled: %s\n", r.Name, text.Line(r.Problem))
		}
	}
	fmt.Fprintf(table, "queue: %s\n", text.Count(len(s.Queue), "job"))
	for _, job := range s.Queue {
		fmt.Fprintf(table, "%s\t%s\tsince %s\t%s\n", job.Pull, job.Task, when(job.Since), s.stateOf(job))
	}
	return table.Flush()
}

// bar draws what is spent as #, and what is reserved as +.
func bar(g governor.Gauge) string {
	cells := func(tokens int64) int { return int(min(barWidth, (tokens*barWidth+g.Limit/2)/g.Limit)) }
	spent, taken := cells(g.Spent), cells(g.Spent+g.Reserved)
	return strings.Repeat("#", spent) + strings.Repeat("+", taken-spent) + strings.Repeat(".", barWidth-taken)
}

func (s status) stateOf(job store.Job) string {
	switch {
	case s.Running && job.LeasedUntil.After(time.Now()):
		return "running"
	case job.NotBefore.After(time.Now()):
		return fmt.Sprintf("until %s: %s", when(job.NotBefore), text.Line(job.Reason))
	}
	return strings.TrimSuffix("waiting: "+text.Line(job.Reason), ": ")
}

// A ledger is what `reviewd ledger` shows.
type ledger struct {
	Version int           `json:"version"`
	Entries []store.Entry `json:"entries"`
}

type ledgerCommand struct {
	Comment int64  `placeholder:"ID" help:"Only the runs that made or edited this comment."`
	Content int64  `placeholder:"ENTRY" help:"Print this entry's report or description, unless it is purged."`
	Limit   uint16 `default:"50" help:"How many entries, newest first. 0 lists all."`
	Format  string `default:"text" enum:"text,json" help:"text or json."`
}

func (cmd ledgerCommand) Run(c console) error {
	return c.withState(func(_ *config.Settings, db *store.Store) error {
		if cmd.Content != 0 {
			return printContent(c, db, cmd.Content)
		}
		entries, err := db.Entries(store.Filter{Comment: cmd.Comment, Limit: int(cmd.Limit)})
		if err != nil {
			return err
		}
		if cmd.Format == "json" {
			return printJSON(c, ledger{jsonVersion, append([]store.Entry{}, entries...)})
		}
		table := c.table()
		fmt.Fprintln(table, "ENTRY\tSTARTED\tPULL REQUEST\tTASK\tENGINE\tMODEL\tMODE\tTOKENS\tRESULT\tCOMMENTS")
		for _, e := range entries {
			tokens := humanize.Comma(e.Tokens()) + map[bool]string{true: " measured", false: " estimated"}[e.Measured]
			if e.Ended.IsZero() {
				tokens = humanize.Comma(e.Reserved) + " reserved"
			}
			fmt.Fprintf(table, "%d\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%v\n",
				e.ID, when(e.Started), e.Pull, e.Task, e.Engine, text.Line(e.Model), e.Mode, tokens, cmp.Or(e.Result, "running"), e.Comments)
		}
		return table.Flush()
	})
}

func printContent(c console, db *store.Store, entry int64) error {
	content, err := db.Content(entry)
	if err != nil {
		return err
	}
	if content == "" {
		return fault.New("entry %d has no content: it is purged, or the run asked no model", entry).Hintf("the pull request's comments still have the findings")
	}
	c.say("%s", text.Visible(content))
	return nil
}

type resetCommand struct{}

func (resetCommand) Run(c console) error {
	return c.withState(func(_ *config.Settings, db *store.Store) error {
		err := db.ResetBreaker()
		if err == nil {
			c.say("The breaker is closed, and the limits are as configured.")
		}
		return err
	})
}
