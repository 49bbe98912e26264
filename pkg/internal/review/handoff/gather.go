package handoff

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/verdict"
)

// maxShards is the most jobs that a matrix can have.
const maxShards = 256

// ShardName is the name of a review stage's report, so that shards can share a directory.
func ShardName(s config.Shard) string {
	if s.Of == 1 {
		return FileName
	}
	return fmt.Sprintf("report-%d-of-%d.json", s.Index, s.Of)
}

// Expected is what the review stage's reports must be about.
type Expected struct {
	Admission string
	Commits   review.Commits
	// Previous is the last round's head, or "".
	Previous string
	Passes   []review.Pass
	Tasks    []review.Task
	// RulePages is the admission's.
	RulePages []string
}

// Gather reads the results for the expected tasks from the reports below a
// directory. The job that wrote them ran a model on a stranger's code, so all that
// is not a reviewer's to say is checked, or replaced.
func Gather(dir string, want Expected) (review.Report, error) {
	paths, err := find(dir)
	if err != nil {
		return nil, err
	}
	var results review.Report
	var stopped error
	for _, path := range paths {
		r, err := Read(path)
		if err != nil {
			return nil, err
		}
		if r.Admission != want.Admission || r.Head != want.Commits.Head {
			return nil, fmt.Errorf("%s is for another head or another admission", filepath.Base(path))
		}
		if r.Failure != nil && len(r.Results) == 0 {
			stopped = r.Failure
		}
		for _, result := range r.Results {
			if result.Pass != review.WeighingPass && !slices.ContainsFunc(want.Tasks, func(t review.Task) bool { return t.Unit == result.Unit }) {
				continue
			}
			if result, err = want.vet(result); err != nil {
				return nil, fmt.Errorf("%s, %s: %w", filepath.Base(path), result.Unit, err)
			}
			results = append(results, result)
		}
	}
	return results, stopped
}

func find(dir string) (paths []string, err error) {
	err = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if named, _ := filepath.Match("report*.json", entry.Name()); named && entry.Type().IsRegular() {
			paths = append(paths, path)
		}
		return nil
	})
	switch {
	case err != nil:
	case len(paths) == 0:
		err = errors.New("input-dir holds no report")
	case len(paths) > maxShards:
		err = fmt.Errorf("input-dir holds more than %d reports", maxShards)
	}
	return paths, err
}

func (want Expected) vet(r review.Result) (review.Result, error) {
	if i := slices.IndexFunc(want.Passes, func(p review.Pass) bool { return p.Name == r.Pass }); i >= 0 {
		r.Engine, r.Abstained, r.Weighings = want.Passes[i].Engine, r.Abstained && want.Passes[i].Static(), nil
	} else {
		r = review.Result{Unit: r.Unit, Failure: r.Failure, Weighings: r.Weighings, Engine: r.Engine, Model: r.Model, InPlaceOf: r.InPlaceOf, DiffOnly: r.DiffOnly, Usage: r.Usage, Seconds: r.Seconds}
	}
	r.Cached = false
	want.vetLinks(r)
	if r.Failure != nil && r.Failure.Kind != fault.Budget && r.Failure.Kind != fault.Quota {
		r.Failure.Kind = "" // the others choose an exit code, or silence
	}
	if u := r.Usage; min(u.Input, u.Cached, u.Output) < 0 || max(u.Input, u.Output) > 1<<40 || u.CostUSD < 0 {
		return r, errors.New("its usage is impossible")
	}
	commits := []string{"", want.Commits.Head, want.Commits.Merge, want.Commits.MergeBase, want.Previous}
	severities := []verdict.Severity{verdict.Blocker, verdict.Important, verdict.Nit}
	categories := []verdict.Category{verdict.Correctness, verdict.Security, verdict.DataLoss, verdict.Performance, verdict.Design, verdict.Tests, verdict.Docs}
	for _, f := range slices.Concat(r.Blockers, r.Followups) {
		if !slices.Contains(commits, f.Commit) || !slices.Contains(severities, f.Severity) || !slices.Contains(categories, f.Category) ||
			f.Line < 0 || f.EndLine < f.Line || len(f.Lines) > 64 {
			return r, errors.New("a finding is malformed")
		}
	}
	return r, nil
}
