// Package daemon is the reviewd command: its flags, and what it prints. The work
// itself is package serve's.
package daemon

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/version"
	"github.com/org/review/pkg/internal/daemon/config"
	"github.com/org/review/pkg/internal/daemon/log"
	"github.com/org/review/pkg/internal/daemon/serve"
	"github.com/org/review/pkg/internal/render"
	"github.com/org/review/pkg/internal/review"
)

const description = `An AI reviewer for pull requests, as a daemon that polls GitHub within a budget.

Exit codes: 0 success, 2 a bad flag or configuration, 3 any other failure.`

// defaultInstance is the instance of a host that has only one.
const defaultInstance = "default"

var instanceName = regexp.MustCompile(`^[A-Za-z0-9][\w-]{0,63}$`)

type commands struct {
	Instance string `default:"default" placeholder:"NAME" help:"Which daemon of this user's. Each has a file, a state and a unit of its own."`
	File     string `name:"config" type:"path" placeholder:"FILE" help:"The configuration file. By default ~/.config/reviewd/INSTANCE.yml."`

	Run    runCommand    `cmd:"" help:"Poll and review, until stopped."`
	Status statusCommand `cmd:"" help:"Show the budget's windows and the queue."`
	Ledger ledgerCommand `cmd:"" help:"List the runs, with what each spent and posted."`
	Config struct {
		Generate generateCommand `cmd:"" help:"Write a configuration file to fill in."`
		Check    checkCommand    `cmd:"" help:"Check the configuration file, and show what it says."`
	} `cmd:"" help:"Write or check the configuration file."`
	Doctor  doctorCommand `cmd:"" help:"Check that this host can serve. Asks no model, and posts nothing."`
	Service struct {
		Install installCommand `cmd:"" help:"Write a systemd user unit."`
	} `cmd:"" help:"Run under systemd."`
	ResetBreaker resetCommand   `cmd:"" help:"Close the breaker, and restore the limits that it lowered."`
	Version      versionCommand `cmd:"" help:"Print the version."`
}

// A console is a command's surroundings.
type console struct {
	out io.Writer
	env func(string) string
	// path is the instance's configuration file.
	instance, path string
}

// Main runs the command line and returns the exit code.
func Main(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	err := console{out: os.Stdout, env: os.Getenv}.execute(ctx, args)
	if err == nil {
		return 0
	}
	priority := ""
	if log.Connected(os.Stderr, os.Getenv) {
		priority = "<3>"
	}
	fmt.Fprintln(os.Stderr, priority+"reviewd: "+strings.Join(render.Fault(fault.From(err)), "\n"+priority))
	return review.Fail(err).ExitCode()
}

func (c console) execute(ctx context.Context, args []string) error {
	if len(args) == 0 {
		args = []string{"--help"}
	}
	var given commands
	parsed, err := kong.Must(&given, kong.Name("reviewd"), kong.Description(description), kong.Writers(c.out, c.out),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}), kong.BindTo(ctx, (*context.Context)(nil))).Parse(args)
	if err != nil {
		return fault.Usagef("%w", err).Hintf("see `reviewd --help`")
	}
	if !instanceName.MatchString(given.Instance) {
		return fault.Usagef("%q cannot name an instance", given.Instance).Hintf("use letters, digits, - and _")
	}
	c.instance = given.Instance
	if c.path, err = filepath.Abs(cmp.Or(given.File, filepath.Join(c.configHome(), "reviewd", c.instance+".yml"))); err != nil {
		return err
	}
	return parsed.Run(c)
}

func (c console) configHome() string {
	return cmp.Or(c.env("XDG_CONFIG_HOME"), filepath.Join(c.env("HOME"), ".config"))
}

func (c console) settings() (*config.Settings, error) { return config.Load(c.path, c.env) }

func (c console) say(format string, args ...any) { fmt.Fprintf(c.out, format+"\n", args...) }

func printJSON[T any](c console, value T) error {
	encoder := json.NewEncoder(c.out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

type runCommand struct{}

func (runCommand) Run(ctx context.Context, c console) error {
	reload := make(chan os.Signal, 1)
	signal.Notify(reload, syscall.SIGHUP)
	defer signal.Stop(reload)
	s, err := c.settings()
	if err != nil {
		return err
	}
	logger := log.New(os.Stderr, s.Log.Format == "json", log.Connected(os.Stderr, c.env))
	return serve.Run(ctx, serve.Options{Path: c.path, Settings: s, Env: c.env, Log: logger, Reload: reload})
}

type versionCommand struct{}

func (versionCommand) Run(c console) error {
	c.say("%s", version.String())
	return nil
}
