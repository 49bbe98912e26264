// Package cli is the review command: its flags, and what it prints. The work
// itself is package pipeline's.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/render"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/reviewer/passes"
)

const description = `An AI review gate for pull requests.

Exit codes: 0 ACCEPT, 1 REJECT, 2 a bad flag or configuration, 3 FAILED.
An input of the action, such as --api-key, can also be set as a variable: INPUT_API_KEY.`

type commands struct {
	Status     statusCommand     `cmd:"" help:"Show the gate's verdict and open findings for a pull request. No model is asked."`
	Fix        fixCommand        `cmd:"" help:"Apply the exact suggestions of the gate's findings to the working tree."`
	Local      localCommand      `cmd:"" help:"Review the current branch, uncommitted work included."`
	PR         prCommand         `cmd:"" name:"pr" help:"Review any pull request. Nothing is posted without --post."`
	Backtest   backtestCommand   `cmd:"" help:"Show what the gate would have done to merged pull requests."`
	Stats      statsCommand      `cmd:"" help:"Show what the gate did and cost, from the records in its comments."`
	Rules      rulesCommand      `cmd:"" help:"Show the rules that apply to some paths, and where each comes from."`
	Diff       diffCommand       `cmd:"" help:"Print the exact patch from two commits' merge base."`
	Init       initCommand       `cmd:"" help:"Write the workflows and policy files, and print the steps that remain."`
	Doctor     doctorCommand     `cmd:"" help:"Check that this machine can run a review. Only --live calls a model."`
	Audit      auditCommand      `cmd:"" help:"Find the ways to merge without the review."`
	Skill      skillCommand      `cmd:"" help:"Manage the skill for coding agents."`
	Run        runCommand        `cmd:"" help:"Answer a GitHub Actions event. This is the action's entry point."`
	GC         gcCommand         `cmd:"" name:"gc" help:"Remove the files that killed runs left behind."`
	Schema     schemaCommand     `cmd:"" help:"Print a JSON Schema."`
	Completion completionCommand `cmd:"" help:"Print the completion script for a shell."`
	Version    versionCommand    `cmd:"" help:"Print the version."`
}

// A console is a command's surroundings.
type console struct {
	stdout, stderr io.Writer
	env            func(string) string
}

// An exitError ends the process with a code, when all has been said.
type exitError int

func (e exitError) Error() string { return fmt.Sprintf("exit code %d", int(e)) }

// Main runs the command line and returns the exit code.
func Main(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	c := console{os.Stdout, os.Stderr, os.Getenv}
	err := c.execute(ctx, args)
	if code, said := errors.AsType[exitError](err); said || err == nil {
		return int(code)
	}
	c.complain(fault.From(err))
	return review.Fail(err).ExitCode()
}

func (c console) execute(ctx context.Context, args []string) (err error) {
	defer passes.Recover(&err)
	args = usual(args)
	parser := kong.Must(&commands{},
		kong.Name("review"), kong.Description(description), kong.Writers(c.stdout, c.stderr),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}), kong.BindTo(ctx, (*context.Context)(nil)),
		kong.ValueFormatter(withChoices), kong.Resolvers(config.Resolver(c.inputs())))
	parsed, err := parser.Parse(args)
	if err == nil {
		return parsed.Run(c)
	}
	usage := fault.Usagef("%w", err).Hintf("see `%s`", helpFor(err))
	if len(args) > 0 && args[0] == "run" {
		return c.refuseRun(usage.Hintf("correct that input; `review run --help` lists them"))
	}
	return usage
}

// inputs reads the action's inputs from their variables. Other flags have none:
// an INPUT_POST that is meant for some other action must not make us post.
func (c console) inputs() func(name string) string {
	values := map[string]string{}
	for _, input := range config.Describe() {
		values[input.Name] = c.env(config.Variable(input.Name))
	}
	return func(name string) string { return values[name] }
}

// complain prints a failure to standard error.
func (c console) complain(f *fault.Error) {
	fmt.Fprintln(c.stderr, "review: "+strings.Join(render.Fault(f), "\n"))
}
