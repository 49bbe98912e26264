package prepare

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path"
	"path/filepath"

	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/change/git/object"
	"github.com/org/review/pkg/internal/change/rules"
	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/reviewer"
)

// stagedPullRequest is pull-request.json.
type stagedPullRequest struct {
	Repository string         `json:"repository,omitempty"`
	Number     int            `json:"number,omitempty"`
	Title      string         `json:"title"`
	Body       string         `json:"body"`
	Author     string         `json:"author,omitempty"`
	Target     string         `json:"target"`
	Closes     []Issue        `json:"closes,omitempty"`
	Commits    review.Commits `json:"commits"`
	Files      []review.File  `json:"files"`
}

// Export writes the merge commit into the work directory.
func (p *Prepared) Export(ctx context.Context, work string, budget *git.Budget, warn func(string)) error {
	err := p.Repo.Export(ctx, p.Change.Commits.Merge, filepath.Join(work, config.TreeDir), budget, p.Inputs.Sandbox == config.WorkspaceWrite)
	if absent := int(p.Repo.Absent.Load()); absent > 0 {
		warn("the passes cannot read " + text.Count(absent, "file") + " that this partial clone lacks; the change itself is shown whole")
	}
	return err
}

// Stage fills the review directory, which must exist.
func (p *Prepared) Stage(ctx context.Context, dir string, req Request, brief *reviewer.Brief, budget *git.Budget) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	pr := req.PullRequest
	metadata, _ := json.MarshalIndent(stagedPullRequest{ // the types are plain
		pr.Repository.FullName, pr.Number, pr.Title, pr.Body, pr.Author.Login, pr.Target, req.Issues, p.Change.Commits, p.Change.Files,
	}, "", " ")
	var patch bytes.Buffer
	if err := p.diff.WritePatch(&patch); err != nil {
		return err
	}
	files := map[string][]byte{"pull-request.json": metadata, "diff.patch": patch.Bytes(), "read-proof.txt": []byte(brief.Proof + "\n")}
	if heard := brief.Work.Rebuttals; len(heard) > 0 {
		files["rebuttal.md"] = []byte(heard.String() + "\n")
	}
	for name, data := range files {
		if err := budget.Charge(int64(len(data))); err != nil {
			return err
		}
		if err := create(root, name, data); err != nil {
			return err
		}
	}
	// Rule files have a bound of their own. They are not charged, so that their size fails no review.
	for _, passage := range brief.Rules {
		if passage.Kind == rules.Configured {
			continue
		}
		if err := create(root, passage.File(), []byte(passage.Text+"\n")); err != nil && !errors.Is(err, os.ErrExist) {
			return err
		}
	}
	if err := p.snapshot(ctx, root, "base", func(f review.File) review.Side { return f.Old }, budget); err != nil {
		return err
	}
	return p.snapshot(ctx, root, "head", func(f review.File) review.Side { return f.New }, budget)
}

// snapshot stages one side of each reviewed file. The added suffix makes it inert:
// no engine takes AGENTS.md.txt for instructions.
func (p *Prepared) snapshot(ctx context.Context, root *os.Root, name string, side func(review.File) review.Side, budget *git.Budget) error {
	var entries []git.Entry
	for _, f := range p.Change.Files {
		if s := side(f); s.Path != "" && f.Excluded == "" && !f.Binary {
			id, _ := object.ParseID(s.Blob) // the diff wrote it
			entries = append(entries, git.Entry{Path: s.Path, Mode: s.Mode, ID: id})
		}
	}
	return p.Repo.ReadAll(ctx, entries, int64(p.Inputs.MaxSnapshotBytes), func(f git.File) error {
		if err := budget.Charge(f.Size); err != nil {
			return err
		}
		if create(root, path.Join("changed-files", name, f.Path+".txt"), f.Data) == nil {
			return nil
		}
		// The suffix made the name too long, or another file's. pull-request.json has the id.
		if err := create(root, path.Join("changed-files", "by-blob", f.ID.String()+".txt"), f.Data); !errors.Is(err, os.ErrExist) {
			return err
		}
		return nil
	})
}

func create(root *os.Root, name string, data []byte) error {
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}
