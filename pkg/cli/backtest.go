package cli

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/term"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/cli/backtest"
	"github.com/org/review/pkg/internal/cli/backtest/defects"
	"github.com/org/review/pkg/internal/cli/backtest/show"
	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/github/host"
)

const (
	defaultSample = 20
	maxRepeat     = 10
)

type backtestCommand struct {
	Last         *int        `short:"n" xor:"sample" placeholder:"N" help:"How many of the last merged pull requests. By default 20, or with --defects those that it names. With --regressions, how many of those."`
	PR           []int       `name:"pr" xor:"sample" placeholder:"N" help:"These pull requests instead."`
	Regressions  bool        `help:"Review past regressions and as many quiet changes, and show what each strictness blocks."`
	Repeat       *int        `placeholder:"N" help:"With --regressions, review each N times, and show how often the verdict flips."`
	Config       []string    `sep:"none" placeholder:"FILE" help:"A YAML file of inputs, laid over the flags. Give two to compare them."`
	Policy       string      `placeholder:"DIR" help:"A directory on this machine to read in place of the repository's policy-dir."`
	Defects      string      `placeholder:"FILE" help:"Known defects, for precision and recall: a CSV file (pull request, path, lines), ReviewBench's golden directory, or AACR-Bench's positive_samples.json."`
	Tolerance    int         `default:"3" help:"How many lines a finding may be from a known defect."`
	Estimate     bool        `help:"Print the estimate, and ask no model."`
	Yes          bool        `short:"y" help:"Do not ask before spending."`
	BudgetTokens int64       `placeholder:"N" help:"Stop once the backtest has spent this many tokens, earlier runs included."`
	BudgetUSD    float64     `name:"budget-usd" placeholder:"USD" help:"The same in US dollars, by --prices."`
	Dir          string      `default:"review-backtest" help:"Takes the journal to resume from, backtest.json and backtest.html."`
	Format       config.Word `default:"text" enum:"text,json" help:"How the result is printed."`
	host.Flags
	config.Reviewing
}

func (cmd backtestCommand) Run(ctx context.Context, c console) error {
	if err := cmd.check(); err != nil {
		return err
	}
	if err := makeOutputDir(cmd.OutputDir); err != nil {
		return err
	}
	cmd.UseTerminal(c.env)
	progress := c.startProgress()
	b, estimate, err := cmd.survey(ctx, c, progress)
	progress.stop()
	if b.Journal != nil {
		defer b.Journal.Close()
	}
	switch {
	case err != nil:
		return err
	case cmd.Estimate:
		return cmd.print(c, show.Estimate(estimate), indented(estimate))
	}
	fmt.Fprint(c.stderr, show.Estimate(estimate))
	if estimate.Units > 0 && !cmd.Yes && !c.agrees(ctx) {
		return fault.New("no model was asked").Of(fault.Cancelled).Hintf("answer y, or give --yes")
	}
	progress = c.startProgress()
	b.Pipeline.Info, b.Pipeline.Warn, b.Ended = progress.info, progress.warn, progress.say
	report := b.Run(ctx)
	progress.stop()
	return cmd.deliver(c, report)
}

func (cmd backtestCommand) check() error {
	switch {
	case cmd.Last != nil && *cmd.Last < 1, slices.ContainsFunc(cmd.PR, func(n int) bool { return n < 1 }):
		return fault.Usagef("--last and --pr take numbers above zero").Hintf("for example, --last 20 or --pr 12,15")
	case cmd.BudgetTokens < 0, cmd.BudgetUSD < 0, math.IsNaN(cmd.BudgetUSD), math.IsInf(cmd.BudgetUSD, 0):
		return fault.Usagef("the budget is not an amount").Hintf("set it above zero, or leave it out for none")
	case cmd.Tolerance < 0:
		return fault.Usagef("--tolerance is %d", cmd.Tolerance).Hintf("give a number of lines, 0 or more")
	case cmd.Regressions && (len(cmd.PR) > 0 || cmd.Defects != ""):
		return fault.Usagef("--regressions chooses and labels the pull requests itself").Hintf("leave out --pr and --defects; --last says how many regressions")
	case cmd.Repeat != nil && !cmd.Regressions:
		return fault.Usagef("--repeat is part of the test on regressions").Hintf("add --regressions")
	case cmd.Repeat != nil && (*cmd.Repeat < 1 || *cmd.Repeat > maxRepeat):
		return fault.Usagef("--repeat is %d", *cmd.Repeat).Hintf("give the number of reviews of each pull request, from 1 to %d", maxRepeat)
	case len(cmd.Config) > 2:
		return fault.Usagef("there are %d configurations", len(cmd.Config)).Hintf("compare two at a time; one that is finished costs nothing again")
	}
	return nil
}

// survey reads all that the user gave before it asks GitHub anything.
func (cmd backtestCommand) survey(ctx context.Context, c console, progress *progress) (b *backtest.Backtest, e backtest.Estimate, err error) {
	b = &backtest.Backtest{Budget: backtest.Budget{Tokens: cmd.BudgetTokens, USD: cmd.BudgetUSD}, Tolerance: cmd.Tolerance}
	if b.Configurations, err = backtest.Configure(cmd.Reviewing, cmd.Policy, cmd.Config); err != nil {
		return b, e, err
	}
	repo, err := host.Find(ctx, ".", cmd.Flags, c.env)
	if err != nil {
		return b, e, err
	}
	if cmd.Defects != "" {
		if b.Known, err = defects.Read(cmd.Defects, repo.Name); err != nil {
			return b, e, err
		}
	}
	if b.Pipeline, err = c.remotePipeline(repo, config.Inputs{}, progress); err != nil {
		return b, e, err
	}
	if cmd.Repeat != nil {
		b.Repeat = *cmd.Repeat
	}
	if b.Sample, err = cmd.choose(ctx, b); err != nil {
		return b, e, err
	}
	if b.Journal, err = backtest.OpenJournal(cmd.Dir); err != nil {
		return b, e, err
	}
	e, err = b.Survey(ctx)
	return b, e, err
}

func (cmd backtestCommand) choose(ctx context.Context, b *backtest.Backtest) (backtest.Sample, error) {
	numbers, last := cmd.PR, defaultSample
	if cmd.Last != nil {
		last = *cmd.Last
	} else if len(numbers) == 0 {
		numbers = slices.Collect(maps.Keys(b.Known))
	}
	if cmd.Regressions {
		return backtest.ChooseRegressions(ctx, b.Pipeline.GitHub, last, b.Pipeline.Info)
	}
	return backtest.Choose(ctx, b.Pipeline.GitHub, numbers, last, b.Known)
}

// agrees asks a person at a terminal. A script has agreed by running the command.
func (c console) agrees(ctx context.Context) bool {
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		return true
	}
	fmt.Fprint(c.stderr, "Go on? [y/N] ")
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n') // the end of input is a no
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case word := <-answer:
		return word == "y" || word == "yes"
	case <-ctx.Done():
		fmt.Fprintln(c.stderr)
		return false
	}
}

func (cmd backtestCommand) deliver(c console, report backtest.Report) error {
	data := indented(report)
	page, err := show.Page(report)
	if err != nil {
		return err
	}
	dataPath, pagePath := filepath.Join(cmd.Dir, "backtest.json"), filepath.Join(cmd.Dir, "backtest.html")
	if err := cmp.Or(cmd.print(c, show.Terminal(report), data), os.WriteFile(dataPath, data, 0o644), os.WriteFile(pagePath, page, 0o644)); err != nil {
		return err
	}
	fmt.Fprintln(c.stderr, text.Line("review: wrote "+pagePath+" and "+dataPath))
	switch {
	case report.Stopped != nil:
		return report.Stopped
	case !report.Complete():
		return fault.New("some reviews failed, and count as neither blocked nor passed").Hintf("run the same command again to retry only those")
	}
	return nil
}

func (cmd backtestCommand) print(c console, words string, data []byte) error {
	if cmd.Format == "json" {
		words = string(data)
	}
	_, err := io.WriteString(c.stdout, words)
	return err
}

func indented[T backtest.Report | backtest.Estimate](value T) []byte {
	data, _ := json.MarshalIndent(value, "", "  ") // the types are plain
	return append(data, '\n')
}
