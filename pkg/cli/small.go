package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/base/version"
	"github.com/org/review/pkg/internal/base/workspace"
	"github.com/org/review/pkg/internal/change/diff"
	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/review/pipeline"
	"github.com/org/review/pkg/internal/reviewer/schema"
)

type versionCommand struct{}

func (versionCommand) Run(c console) error {
	_, err := fmt.Fprintln(c.stdout, "review "+version.String())
	return err
}

type schemaCommand struct {
	Name string `arg:"" enum:"verdict,weighing,config,report" help:"What it describes."`
}

func (cmd schemaCommand) Run(c console) error {
	_, err := c.stdout.Write(schema.Named(cmd.Name))
	return err
}

type gcCommand struct {
	Dir string `arg:"" optional:"" help:"Where runs keep their files. By default RUNNER_TEMP, or else the system's temporary directory."`
}

func (cmd gcCommand) Run(c console) error {
	collected, err := workspace.Collect(cmp.Or(cmd.Dir, c.env("RUNNER_TEMP"), os.TempDir()))
	for _, root := range collected {
		fmt.Fprintln(c.stdout, text.Line(fmt.Sprintf("removed %s (%s)", root.Path, root.Owner)))
	}
	return err
}

type diffCommand struct {
	Base string `required:"" placeholder:"REF" help:"What the change would be merged into."`
	Head string `default:"HEAD" placeholder:"REF" help:"The change."`
	Dir  string `arg:"" optional:"" default:"." help:"A directory in the repository."`
}

func (cmd diffCommand) Run(ctx context.Context, c console) error {
	repo, err := git.OpenLocal(cmd.Dir)
	if err != nil {
		return err
	}
	defer repo.Close()
	commits, err := pipeline.Ends(repo, cmd.Base, cmd.Head)
	if err != nil {
		return err
	}
	change, err := diff.Compare(ctx, repo, commits.MergeBase, commits.Head, diff.Options{})
	if err != nil {
		return err
	}
	out := bufio.NewWriter(c.stdout)
	return cmp.Or(change.WritePatch(out), out.Flush())
}
