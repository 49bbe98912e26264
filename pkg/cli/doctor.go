package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/cli/doctor"
	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/github/host"
	"github.com/org/review/pkg/internal/render"
)

type doctorCommand struct {
	Dir  string `arg:"" optional:"" default:"." help:"A directory in the repository."`
	Live bool   `help:"Also have each model review two tiny changes, one with a planted defect. The provider charges for that."`
	host.Flags
	config.Reviewing
}

func (cmd doctorCommand) Run(ctx context.Context, c console) error {
	if err := cmd.Check(); err != nil {
		return err
	}
	cmd.UseTerminal(c.env)
	if cmd.Live {
		if err := makeOutputDir(cmd.OutputDir); err != nil {
			return err
		}
	}
	var code exitError
	doctor.Doctor{
		Inputs: cmd.Reviewing, GitHub: cmd.Flags, Dir: cmd.Dir, Live: cmd.Live, Env: c.env,
		Log: func(line string) { fmt.Fprintln(c.stderr, text.Line(line)) },
		Report: func(check doctor.Check) {
			switch {
			case check.Failure != nil:
				code = 1
				c.row("FAILED", check.Name, render.Fault(check.Failure)...)
			case check.Warning:
				c.row("warning", check.Name, text.Line(check.Found))
			case check.Skipped:
				c.row("skipped", check.Name, text.Line(check.Found))
			default:
				c.row("ok", check.Name, text.Line(check.Found))
			}
		},
	}.Examine(ctx)
	return code
}

// row prints one line of a checklist, and any further lines under its text.
func (c console) row(status, name string, lines ...string) {
	head := fmt.Sprintf("%-8s %-11s", status, name)
	fmt.Fprintln(c.stdout, head+strings.Join(lines, "\n"+strings.Repeat(" ", len(head))))
}
