// Command bench measures the product beside its baselines, in one run, and
// prints the ratios with their goals and ceilings.
//
// A [suite] is a function that returns rows; add one to [suites]. [race] runs
// contenders in turn, so that a busy machine slows them alike. Our side runs in
// a child process of this program (see [children]), which makes its time and
// memory those of a fresh process. Only a wrong result fails the run.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
)

// A suite measures some rows of the table.
type suite struct {
	name string
	run  func(b *bench) []row
}

var suites = []suite{
	{"fetch", fetchRows},
	{"parser", parserRows},
	{"run", runRows},
	{"sent", sentRows},
	{"push", pushRows},
	{"scale", scaleRows},
	{"history", historyRows},
	{"locks", lockRows},
}

// A row is one measure. Its value is a ratio, unless unit says otherwise.
type row struct {
	measure, ours, baseline string
	value, goal, ceiling    float64
	unit                    string
}

// bench holds the flags, and is the gittest.T of the fixtures.
type bench struct {
	runs, files, commits int
	histories            []string
	released, pnpm       string
	push, pushRange      string
	root                 string
}

// failure is what Fatalf panics with, so that the scratch directory goes.
type failure struct{ error }

func (b *bench) Helper() {}

func (b *bench) Fatalf(format string, args ...any) { panic(failure{fmt.Errorf(format, args...)}) }

func (b *bench) TempDir() string {
	dir, err := os.MkdirTemp(b.root, "")
	b.check(err)
	return dir
}

func (b *bench) check(err error) {
	if err != nil {
		b.Fatalf("%w", err)
	}
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	if child, ok := children[os.Getenv(childVariable)]; ok {
		return runAsChild(child)
	}
	b := &bench{}
	only := flag.String("only", "", "the `suites` to run, with commas (default all)")
	scratch := flag.String("dir", "", "where to write (default the temporary `directory`)")
	flag.IntVar(&b.runs, "runs", 5, "runs of each contender, of which the median counts")
	flag.IntVar(&b.files, "files", 100_000, "files in the largest repository")
	flag.IntVar(&b.commits, "commits", 200, "commits of each history")
	flag.Func("history", "a `repository` whose history is diffed; may be repeated (default this one)", func(path string) error {
		b.histories = append(b.histories, path)
		return nil
	})
	flag.StringVar(&b.released, "released", "", "an earlier `binary` of review, to measure beside this one")
	flag.StringVar(&b.pnpm, "pnpm", "", "a `repository` with a pnpm-lock.yaml, whose changes are reviewed")
	flag.StringVar(&b.push, "push", "", "the `repository` that holds -range")
	flag.StringVar(&b.pushRange, "range", "", "the commits `BASE..HEAD`: a change of ten batches, and last a push of one line")
	flag.Parse()
	chosen := slices.DeleteFunc(slices.Clone(suites), func(s suite) bool {
		return *only != "" && !slices.Contains(strings.Split(*only, ","), s.name)
	})
	if len(chosen) == 0 || b.runs < 1 {
		return errors.New("nothing to run: check -only and -runs")
	}
	if b.root, err = os.MkdirTemp(*scratch, "review-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.root)
	defer func() {
		if cause := recover(); cause != nil {
			failed, ok := cause.(failure)
			if !ok {
				panic(cause)
			}
			err = failed
		}
	}()
	var rows []row
	for _, s := range chosen {
		fmt.Fprintf(os.Stderr, "measuring %s…\n", s.name)
		rows = append(rows, s.run(b)...)
	}
	return printTable(rows)
}

func printTable(rows []row) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "measure\tours\tbaseline\tresult\tgoal\tceiling\t")
	for _, r := range rows {
		standing := "goal met"
		worse := func(limit float64) bool { return r.value > limit }
		if r.goal > r.ceiling { // more is better
			worse = func(limit float64) bool { return r.value < limit }
		}
		if worse(r.ceiling) {
			standing = "PAST THE CEILING"
		} else if worse(r.goal) {
			standing = "goal missed"
		}
		if r.unit == "" {
			r.unit = "×"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%.3g%s\t%g%[5]s\t%[7]g%[5]s\t%[8]s\n", r.measure, r.ours, r.baseline, r.value, r.unit, r.goal, r.ceiling, standing)
	}
	return table.Flush()
}
