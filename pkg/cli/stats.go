package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/cli/stats"
	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/github"
	"github.com/org/review/pkg/internal/github/host"
)

type statsCommand struct {
	Since  string      `default:"30d" placeholder:"AGE|DAY" help:"The start of the period: 48h, 30d, 12w or YYYY-MM-DD. By default 30d."`
	Org    *string     `placeholder:"[HOST/]ORG" help:"Every repository of this organisation, in place of one."`
	Format config.Word `default:"text" enum:"text,json,html" help:"How the result is printed."`
	host.Flags
}

func (statsCommand) Help() string {
	return "It reads the records in the gate's comments, and asks no model. For charts: review stats --format html > stats.html\n\n" +
		"Exit codes: 0 all was read, 2 a bad flag, 3 something could not be read, which the output says."
}

func (cmd statsCommand) Run(ctx context.Context, c console) error {
	progress := c.startProgress()
	report, err := cmd.collect(ctx, c.env, progress)
	progress.stop()
	if err != nil {
		return err
	}
	var out []byte
	switch cmd.Format {
	case "json":
		out, err = json.MarshalIndent(report, "", "  ")
		out = append(out, '\n')
	case "html":
		out, err = stats.Page(report)
	default:
		out = []byte(stats.Terminal(report))
	}
	if err != nil {
		return err
	}
	if _, err := c.stdout.Write(out); err != nil || report.Stopped == nil {
		return err
	}
	return fmt.Errorf("the figures are incomplete: %w", report.Stopped)
}

func (cmd statsCommand) collect(ctx context.Context, env func(string) string, progress *progress) (_ stats.Report, err error) {
	q := stats.Request{Until: time.Now().Truncate(time.Second), Progress: progress.info}
	if q.Since, err = stats.ParseSince(cmd.Since, q.Until); err != nil {
		return stats.Report{}, err
	}
	server, err := cmd.server(ctx, env)
	if err = cmp.Or(err, server.NeedToken()); err != nil {
		return stats.Report{}, err
	}
	options := github.Options{APIURL: server.APIURL, Token: server.Token, OnRetry: progress.waiting}
	q.Client = func(repository string) (*github.Client, error) {
		options.Repository = repository
		return github.New(options)
	}
	if cmd.Org == nil {
		q.Scope, q.Repositories = server.Name, []string{server.Name}
		return stats.Collect(ctx, q)
	}
	q.Scope, _, _ = strings.Cut(server.Name, "/")
	listed, err := github.Repositories(ctx, options, q.Scope)
	if err != nil {
		return stats.Report{}, err
	}
	if len(listed) == 0 {
		return stats.Report{}, fault.New("the token sees no repository of %s", q.Scope).Hintf("give it access to the organisation's repositories")
	}
	for _, repository := range listed {
		q.Repositories = append(q.Repositories, repository.FullName)
	}
	return stats.Collect(ctx, q)
}

func (cmd statsCommand) server(ctx context.Context, env func(string) string) (host.Repository, error) {
	switch {
	case cmd.Org == nil:
		return host.Find(ctx, ".", cmd.Flags, env)
	case cmd.Repo != "":
		return host.Repository{}, fault.Usagef("--org does not go with --repo").Hintf("name either an organisation or one repository")
	}
	return orgServer(ctx, *cmd.Org, cmd.Flags, env)
}
