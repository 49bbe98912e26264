package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/change/extends"
	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/change/prepare"
	"github.com/org/review/pkg/internal/change/rules"
	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/github/host"
)

type rulesCommand struct {
	Paths []string `arg:"" optional:"" name:"path" sep:"none" help:"Files or directories, which need not exist. By default, all."`
	Text  bool     `help:"Print each rule's text too."`
	host.Flags
	config.Reviewing
}

// Run reads the working tree, so that a rule can be checked before it is merged.
func (cmd rulesCommand) Run(ctx context.Context, c console) error {
	if err := cmd.Check(); err != nil {
		return err
	}
	cmd.UseTerminal(c.env)
	repo, err := git.OpenLocal(".")
	if err != nil {
		return err
	}
	defer repo.Close()
	commit, err := repo.Worktree(ctx)
	if err != nil {
		return err
	}
	var paths []string
	for _, typed := range cmd.Paths {
		name, err := fromRoot(repo.Root(), typed)
		if err != nil {
			return err
		}
		paths = append(paths, name)
	}
	with, err := prepare.Configure(ctx, repo, cmd.Reviewing, commit, extends.ForClone(repo.Root(), cmd.Flags, cmd.Reviewing, c.env))
	if err != nil {
		return err
	}
	account, err := with.Explain(ctx, repo, commit, paths)
	if err != nil {
		return err
	}
	for _, warning := range slices.Concat(with.File.Warnings, account.Notes) {
		fmt.Fprintln(c.stderr, "warning: "+text.Line(warning))
	}
	return cmd.print(c, account)
}

func (cmd rulesCommand) print(c console, account prepare.Account) error {
	table := tabwriter.NewWriter(c.stdout, 0, 0, 2, ' ', 0)
	for _, p := range account.Set {
		row := fmt.Sprintf("%s\t%s:%d\tfor %s", p.Kind, text.Line(p.Source), p.Line, p.Scope)
		if cmd.Text {
			fmt.Fprintf(c.stdout, "%s\n\n    %s\n\n", strings.ReplaceAll(row, "\t", "  "), strings.ReplaceAll(text.Visible(strings.TrimSpace(p.Text)), "\n", "\n    "))
			continue
		}
		first, _, _ := strings.Cut(strings.TrimSpace(p.Text), "\n")
		fmt.Fprintf(table, "%s\t%s\n", row, text.Clip(text.Line(first), 60))
	}
	if len(account.Set) == 0 {
		fmt.Fprintln(table, "No rules apply. To add some, write a REVIEW.md in the directory that they are about.")
	}
	for _, pass := range account.Passes {
		fmt.Fprintf(table, "pass\t%s\tfor %s\n", pass, rules.Scope{Globs: account.PassPaths[strings.ToLower(pass)]})
	}
	return table.Flush()
}

// fromRoot turns a path as it was typed into one from the repository's root.
func fromRoot(root, typed string) (string, error) {
	here, err := os.Getwd()
	if err == nil {
		here, err = filepath.EvalSymlinks(here) // as Git gives the root
	}
	if err != nil {
		return "", err
	}
	full := filepath.Clean(typed)
	if !filepath.IsAbs(typed) {
		full = filepath.Join(here, typed)
	} else if dir, err := filepath.EvalSymlinks(filepath.Dir(full)); err == nil {
		full = filepath.Join(dir, filepath.Base(full))
	}
	name, err := filepath.Rel(root, full)
	if err != nil || !filepath.IsLocal(name) {
		return "", fault.Usagef("%s is outside the repository", text.Line(typed)).Hintf("name a path in %s", text.Line(root))
	}
	if strings.HasSuffix(typed, "/") {
		name += "/"
	}
	return name, nil
}
