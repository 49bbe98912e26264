package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/cli/completion"
	"github.com/org/review/pkg/internal/cli/setup"
	"github.com/org/review/pkg/internal/github/host"
)

type initCommand struct {
	Dir string `arg:"" optional:"" default:"." help:"A directory in the repository."`
	setup.Options
	Repo string `short:"R" placeholder:"[HOST/]OWNER/NAME" help:"The repository that the files and the printed commands are for. By default, the Git remote's."`
}

func (cmd initCommand) Run(ctx context.Context, c console) error {
	repo, err := git.OpenLocal(cmd.Dir)
	if err != nil {
		return err
	}
	defer repo.Close()
	// A new repository may have no remote yet.
	address, err := host.Locate(cmd.Dir, cmd.Repo, c.env)
	if err != nil && cmd.Repo != "" {
		return err
	}
	result, err := setup.Init(ctx, repo, address, cmd.Options)
	c.listFiles(result.Files...)
	if err != nil {
		return err
	}
	if len(result.Exclude) > 0 {
		fmt.Fprintf(c.stdout, "\nconfig.yml excludes %s. Take out what should be reviewed.\n", firstFew(result.Exclude))
	}
	if len(result.RuleFiles) > 0 {
		fmt.Fprintf(c.stdout, "\nFound %s: %s. `review rules PATH` shows what a review of a path gets.\n", text.Count(len(result.RuleFiles), "rule file"), firstFew(result.RuleFiles))
	}
	for _, warning := range result.Warnings() {
		fmt.Fprintf(c.stdout, "\n%s\n", warning)
	}
	fmt.Fprintf(c.stdout, "\nWhat remains, in %s:\n", text.Line(repo.Root()))
	for i, step := range result.Steps() {
		fmt.Fprintf(c.stdout, "\n%d. %s:\n     %s\n", i+1, step.Purpose, strings.Join(step.Commands, "\n     "))
	}
	return nil
}

func firstFew(names []string) string {
	const most = 8
	shown := strings.Join(names[:min(len(names), most)], ", ")
	if more := len(names) - most; more > 0 {
		shown += fmt.Sprintf(", and %d more", more)
	}
	return text.Line(shown)
}

func (c console) listFiles(files ...setup.File) {
	for _, file := range files {
		note := ""
		if file.State == setup.Kept {
			note = " (it differs from ours; to get ours, move it away and run this again)"
		}
		fmt.Fprintf(c.stdout, "%-9s %s%s\n", file.State, text.Line(file.Path), note)
	}
}

type skillCommand struct {
	Install skillInstallCommand `cmd:"" help:"Teach coding agents to run a review before they push."`
}

type skillInstallCommand struct {
	Dir    string   `arg:"" optional:"" default:"." help:"A directory in the repository."`
	Agent  []string `default:"codex,claude" enum:"codex,claude" placeholder:"AGENT" help:"Whose skill it is; by default, all."`
	Global bool     `help:"Install it in your home directory, for all repositories."`
}

func (cmd skillInstallCommand) Run(c console) error {
	install := func(agent string) (setup.File, error) { return setup.InstallUserSkill(agent, c.env) }
	if !cmd.Global {
		repo, err := git.OpenLocal(cmd.Dir)
		if errors.Is(err, git.ErrNoRepository) {
			return fault.Usagef("%w", err).Hintf("run this in a checkout, or add --global")
		} else if err != nil {
			return err
		}
		defer repo.Close()
		install = func(agent string) (setup.File, error) { return setup.InstallSkill(repo, agent) }
	}
	for _, agent := range cmd.Agent {
		file, err := install(agent)
		if err != nil {
			return err
		}
		c.listFiles(file)
	}
	return nil
}

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"The shell."`
	Line  string `hidden:"" help:"The line to complete, as the script hands it back."`
}

func (cmd completionCommand) Run(parsed *kong.Context, c console) error {
	if cmd.Line == "" {
		_, err := fmt.Fprint(c.stdout, completion.Script(cmd.Shell))
		return err
	}
	for _, line := range completion.Complete(parsed.Model.Node, cmd.Shell, cmd.Line) {
		fmt.Fprintln(c.stdout, line)
	}
	return nil
}
