package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/base/workspace"
	"github.com/org/review/pkg/internal/cli/audit"
	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/github"
	"github.com/org/review/pkg/internal/github/host"
)

type auditCommand struct {
	Dir    string      `arg:"" optional:"" default:"." help:"A directory in the repository."`
	Org    *string     `placeholder:"[HOST/]ORG" help:"Audit every repository of this organisation, and print one table."`
	Format config.Word `default:"text" enum:"text,json" help:"How the result is printed."`
	Local  bool        `help:"Read the workflows, CODEOWNERS and config.yml from the working tree, not from the default branch."`
	Action string      `default:"org/review" placeholder:"OWNER/NAME" help:"What a step uses to run the review, if that is a copy of ${default}."`
	host.Flags
}

func (auditCommand) Help() string {
	return "Exit codes: 0 all is fine, 1 there is a hole, 2 a bad flag, 3 something is unknown. With --org, the worst repository's."
}

func (cmd auditCommand) Run(ctx context.Context, c console) error {
	server, err := cmd.server(ctx, c.env)
	if err = cmp.Or(err, server.NeedToken()); err != nil {
		return err
	}
	root, err := workspace.Create(cmp.Or(c.env("RUNNER_TEMP"), os.TempDir()), workspace.Options{Owner: "review audit"})
	if err != nil {
		return err
	}
	defer root.Remove() //nolint:errcheck // `review gc` takes what is left
	settings := audit.Settings{Server: server, Scratch: root.Path(), Action: cmd.Action}
	if cmd.Org != nil {
		return cmd.organization(ctx, c, settings)
	}
	report, err := audit.New(settings).Repository(ctx, audit.Subject{Name: server.Name, Checkout: cmd.Dir, Local: cmd.Local})
	if err != nil {
		return err
	}
	if cmd.Format == "json" {
		return auditJSON(c, report, report.Status)
	}
	cmd.printReport(c, report)
	return exitError(report.Status.ExitCode())
}

func (cmd auditCommand) server(ctx context.Context, env func(string) string) (host.Repository, error) {
	switch {
	case cmd.Org == nil:
		return host.Find(ctx, cmd.Dir, cmd.Flags, env)
	case cmd.Repo != "" || cmd.Local:
		return host.Repository{}, fault.Usagef("--org does not go with --repo or --local").Hintf("audit either an organisation or one repository")
	}
	return orgServer(ctx, *cmd.Org, cmd.Flags, env)
}

func auditJSON[T audit.Report | audit.OrganizationReport](c console, report T, status audit.Status) error {
	out := json.NewEncoder(c.stdout)
	out.SetIndent("", "  ")
	return cmp.Or[error](out.Encode(report), exitError(status.ExitCode()))
}

// statusWord is in capitals for what needs a look.
func statusWord(status audit.Status) string {
	if status == audit.Fine {
		return string(status)
	}
	return strings.ToUpper(string(status))
}

func (cmd auditCommand) printReport(c console, report audit.Report) {
	for _, f := range report.Findings {
		lines := []string{text.Line(f.Message)}
		if f.Status != audit.Fine {
			lines = append(lines, "  fix: "+text.Line(f.Fix))
		}
		c.row(statusWord(f.Status), f.Check, lines...)
	}
	conclusion := map[audit.Status]string{
		audit.Fine:    "The audit found no way to merge into %s without the review. It cannot see a pull request that adds a job of the check's name; only a required workflow stops that.",
		audit.Unknown: "The audit found no hole in the gate of %s, but could not see all of it.",
		audit.Hole:    "The gate of %s has a hole.",
	}[report.Status]
	if cmd.Local {
		conclusion += " The workflows are the working tree's."
	}
	fmt.Fprintf(c.stdout, "\n"+conclusion+"\n", text.Line(report.Repository+":"+report.Branch))
}

func (cmd auditCommand) organization(ctx context.Context, c console, settings audit.Settings) error {
	progress := c.startProgress()
	// A large organisation takes more requests than a token has in an hour.
	settings.Options = github.Options{MaxWait: 65 * time.Minute, OnRetry: progress.waiting}
	name, _, _ := strings.Cut(settings.Server.Name, "/")
	report, err := audit.New(settings).Organization(ctx, name, progress.info)
	progress.stop()
	if err != nil {
		return err
	}
	if cmd.Format == "json" {
		return auditJSON(c, report, report.Status)
	}
	return cmp.Or[error](printOrganization(c, report), exitError(report.Status.ExitCode()))
}

func printOrganization(c console, all audit.OrganizationReport) error {
	table, count := tabwriter.NewWriter(c.stdout, 0, 0, 2, ' ', 0), map[audit.Status]int{}
	fmt.Fprintln(table, "status\trepository\tgate\tfirst problem")
	for _, report := range all.Repositories {
		count[report.Status]++
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", statusWord(report.Status), text.Line(report.Repository), report.Gate, firstProblem(report))
	}
	fmt.Fprintf(table, "\n%s: %d fine, %d with a hole, %d unknown, and %d archived and left out.\n",
		all.Organization, count[audit.Fine], count[audit.Hole], count[audit.Unknown], len(all.Archived))
	if all.Status != audit.Fine {
		fmt.Fprintf(table, "For all of a repository's problems and their fixes, run `review audit --repo %s/NAME`.\n", all.Organization)
	}
	return table.Flush()
}

// firstProblem is the first finding that is as bad as the whole report.
func firstProblem(report audit.Report) string {
	problems := slices.DeleteFunc(slices.Clone(report.Findings), func(f audit.Finding) bool { return f.Status == audit.Fine })
	if len(problems) == 0 {
		return "-"
	}
	first := problems[slices.IndexFunc(problems, func(f audit.Finding) bool { return f.Status == report.Status })]
	line := first.Check + ": " + strings.Join(strings.Fields(text.Line(first.Message)), " ")
	if len(problems) > 1 {
		line += fmt.Sprintf(" (and %d more)", len(problems)-1)
	}
	return line
}

// orgServer finds an organisation's server and token as for any of its repositories.
func orgServer(ctx context.Context, org string, flags host.Flags, env func(string) string) (host.Repository, error) {
	flags.Repo = strings.TrimRight(strings.TrimSpace(org), "/") + "/any"
	server, err := host.Find(ctx, ".", flags, env)
	if err != nil {
		return server, fault.Usagef("--org names no organisation").Hintf("write it as ORG, or HOST/ORG")
	}
	return server, nil
}
