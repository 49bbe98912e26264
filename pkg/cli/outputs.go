package cli

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/org/review/pkg/internal/base/scrub"
	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/base/workspace"
	"github.com/org/review/pkg/internal/github/actions"
	"github.com/org/review/pkg/internal/render"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/handoff"
	"github.com/org/review/pkg/internal/review/pipeline"
)

const (
	// maxOutput bounds a list of findings. A job's outputs hold 1 MB together, in UTF-16.
	maxOutput = 200_000
	// maxAnnotations is how many of each level the runner shows for a step.
	maxAnnotations = 10

	unsignedNote = "This acceptance is unsigned, so a rerun, an empty commit, a rebase or a merge queue pays for a new review, which may differ. " +
		"With `signing-key` set, they would reuse it and ask no model."
)

// finish tells the runner the result, and returns the exit code.
func (j job) finish(result pipeline.Result) error {
	path, err := j.keep(result)
	if err != nil {
		j.warn("the report could not be kept: " + err.Error())
	}
	if result.Undecided == "" {
		j.tell(result)
		if err := j.summarise(result); err != nil {
			j.warn(err.Error())
		}
	}
	if err := j.setOutputs(result, path); err != nil {
		// A later step that reads the outputs must not run as if all were well.
		j.Annotate(actions.Annotation{Level: actions.Error, Title: pipeline.CheckName, Message: err.Error()})
		return exitError(cmp.Or(result.ExitCode(), review.Outcome{}.ExitCode()))
	}
	return exitError(result.ExitCode())
}

// keep stores the report outside the run's root, and returns where.
func (j job) keep(result pipeline.Result) (path string, err error) {
	dir := j.inputs.OutputDir
	switch {
	case result.Handoff != "":
		path = result.Handoff
	case dir != "" && workspace.CheckOutputDir(dir) == nil:
		path = filepath.Join(dir, handoff.FileName)
	default:
		path = filepath.Join(cmp.Or(j.Env("RUNNER_TEMP"), os.TempDir()), "review-report-"+rand.Text()[:12]+".json")
	}
	if result.Handoff == "" {
		if err := result.Report().Write(path); err != nil {
			return "", err
		}
	}
	return filepath.Abs(path)
}

func (j job) setOutputs(result pipeline.Result, reportPath string) error {
	o := result.Outcome
	spent, cost := o.Results.Spent(), ""
	if spent.Unpriced == 0 {
		cost = strconv.FormatFloat(spent.CostUSD, 'f', 4, 64)
	}
	outputs := [][2]string{
		{"status", cmp.Or(string(result.Undecided), o.Status.String())},
		{"basis", string(o.Basis)},
		{"head-sha", result.Change.Commits.Head},
		{"blocking-issues", j.listOutput(o.Blockers)},
		{"followup-recommendations", j.listOutput(o.Followups)},
		{"report-path", reportPath},
		{"tokens", strconv.FormatInt(spent.Tokens(), 10)},
		{"cost-usd", cost},
	}
	if result.Admission != "" {
		outputs = append(outputs, [2]string{"admission-digest", result.Admission}, [2]string{"units", strconv.Itoa(result.Units)})
	}
	var errs []error
	for _, output := range outputs {
		errs = append(errs, j.SetOutput(output[0], output[1]))
	}
	return errors.Join(errs...)
}

// listOutput writes as many findings as an output holds.
func (j job) listOutput(findings []review.Finding) string {
	items, size := []string{}, 0
	for _, f := range findings {
		item, _ := json.Marshal(f) // the type is plain
		if size += len(item) + 1; size > maxOutput {
			j.warn(fmt.Sprintf("an output has room for %d of %d findings; all are in the file at report-path", len(items), len(findings)))
			break
		}
		items = append(items, string(item))
	}
	return "[" + strings.Join(items, ",") + "]"
}

func (j job) summarise(result pipeline.Result) error {
	if o := result.Outcome; o.Basis == review.Reviewed && o.Status == review.Accept && result.Unsigned {
		result.Notes = append(result.Notes, unsignedNote)
	}
	views := result.Group
	if len(views) == 0 || result.Outcome.Status == review.Failed {
		views = append(views, result.View)
	}
	var pages []string
	for _, view := range views {
		page := render.Summary(view, actions.MaxSummary*9/10/len(views))
		if n := view.PullRequest.Number; len(result.Group) > 0 && n > 0 {
			page = fmt.Sprintf("## Pull request %d\n\n%s", n, page)
		}
		pages = append(pages, page)
	}
	return j.AddSummary(scrub.New(j.inputs.Secrets()...).Text(strings.Join(pages, "\n\n")))
}

// tell writes the log's last lines, and the annotations.
func (j job) tell(result pipeline.Result) {
	o, grave := result.Outcome, actions.Error
	if result.Advisory {
		grave = actions.Warning
	}
	j.annotate(grave, o.Blockers[:min(len(o.Blockers), maxAnnotations-1)])
	j.annotate(actions.Notice, o.Followups[:min(len(o.Followups), maxAnnotations)])
	if o.Failure != nil {
		j.Annotate(actions.Annotation{Level: grave, Title: pipeline.CheckName + ": FAILED", Message: strings.Join(render.Fault(o.Failure), "\n")})
	}
	j.Log(render.Headline(o))
}

func (j job) annotate(level actions.Level, findings []review.Finding) {
	for _, f := range findings {
		j.Annotate(actions.Annotation{
			Level: level, Title: text.Clip(f.Title, 200), Message: text.Clip(cmp.Or(f.Explanation, f.Title), 2000),
			Path: text.Clip(f.Path, 1000), Line: f.Line, EndLine: f.EndLine,
		})
	}
}
