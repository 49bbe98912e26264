package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/base/workspace"
	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/cli/audit"
	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/github"
	"github.com/org/review/pkg/internal/github/host"
)

type auditCommand struct {
	Dir    string      `arg:"" optional:"" default:"." help:"A directory in the repository."`
	Format config.Word `default:"text" enum:"text,json" help:"How the result is printed."`
	Local  bool        `help:"Read the workflows and CODEOWNERS from the working tree, not from the default branch."`
	Action string      `default:"org/review" placeholder:"OWNER/NAME" help:"What a step uses to run the review, if that is a copy of ${default}."`
	host.Flags
}

func (auditCommand) Help() string {
	return "Exit codes: 0 all is fine, 1 there is a hole, 2 a bad flag, 3 something is unknown."
}

func (cmd auditCommand) Run(ctx context.Context, c console) error {
	report, err := cmd.audit(ctx, c.env)
	if err != nil {
		return err
	}
	if cmd.Format == "json" {
		out := json.NewEncoder(c.stdout)
		out.SetIndent("", "  ")
		return cmp.Or[error](out.Encode(report), exitError(report.ExitCode()))
	}
	for _, f := range report.Findings {
		if f.Status == audit.Fine {
			c.row(string(f.Status), f.Check, text.Line(f.Message))
		} else {
			c.row(strings.ToUpper(string(f.Status)), f.Check, text.Line(f.Message), "  fix: "+text.Line(f.Fix))
		}
	}
	conclusion := map[audit.Status]string{
		audit.Fine:    "The audit found no way to merge into %s without the review.",
		audit.Unknown: "The audit found no hole in the gate of %s, but could not see all of it.",
		audit.Hole:    "The gate of %s has a hole.",
	}[report.Status]
	if cmd.Local {
		conclusion += " The workflows are the working tree's."
	}
	fmt.Fprintf(c.stdout, "\n"+conclusion+"\n", text.Line(report.Repository+":"+report.Branch))
	return exitError(report.ExitCode())
}

func (cmd auditCommand) audit(ctx context.Context, env func(string) string) (report audit.Report, err error) {
	repo, err := host.Find(ctx, cmd.Dir, cmd.Flags, env)
	if err = cmp.Or(err, repo.NeedToken()); err != nil {
		return report, err
	}
	auditor := audit.Auditor{Local: cmd.Local, Action: cmd.Action}
	if auditor.GitHub, err = repo.Client(github.Options{}); err != nil {
		return report, err
	}
	root, err := workspace.Create(cmp.Or(env("RUNNER_TEMP"), os.TempDir()), workspace.Options{Owner: "review audit"})
	if err != nil {
		return report, err
	}
	defer root.Remove() //nolint:errcheck // `review gc` takes what is left
	if cmd.Local {
		auditor.Files, err = git.OpenLocal(cmd.Dir)
	} else {
		auditor.Files, err = git.Open(git.Remote{URL: repo.GitURL(), Token: repo.Token, Dir: root.Path("git"), Checkout: cmd.Dir})
	}
	if err != nil {
		return report, err
	}
	defer auditor.Files.Close()
	return auditor.Run(ctx)
}
