package render

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"

	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/review"
)

var (
	sarifLevels = [...]string{levelNote: sarif.LevelNote, levelWarning: sarif.LevelWarning, levelError: sarif.LevelError}
	// Even in SARIF's plain text, {0} is a placeholder and [words](address) a link.
	sarifSyntax = strings.NewReplacer("{", "{{", "}", "}}", "](", "] (")
)

// SARIF writes the outcome as a SARIF 2.1.0 log, for code scanning. A finding's
// category is its rule.
func SARIF(v View, version string) string {
	driver := sarif.NewToolComponent().WithName(toolName).WithVersion(version)
	run := sarif.NewRun().WithTool(sarif.NewTool().WithDriver(driver))
	for _, d := range v.diagnostics() {
		if !slices.ContainsFunc(driver.Rules, func(rule *sarif.ReportingDescriptor) bool { return *rule.ID == d.rule }) {
			driver.AddRule(sarifRule(d.rule))
		}
		run.Results = append(run.Results, sarifResult(d))
	}
	invocation := sarif.NewInvocation().WithExecutionSuccessful(v.Outcome.Status != review.Failed).
		WithExitCode(v.Outcome.ExitCode()).WithExitCodeDescription(v.Outcome.Status.String())
	if v.Outcome.Status == review.Failed {
		invocation.AddToolExecutionNotification(sarif.NewNotification().WithLevel(sarif.LevelError).WithMessage(sarifMessage(Headline(v.Outcome))))
	}
	for _, g := range v.gaps() {
		invocation.AddToolExecutionNotification(sarif.NewNotification().WithLevel(sarif.LevelNote).
			WithMessage(sarifMessage("Not reviewed: " + g.path + " (" + g.why + ")")))
	}
	data, _ := json.MarshalIndent(sarif.NewReport().AddRun(run.AddInvocation(invocation)), "", "  ") // the types are plain
	return string(data) + "\n"
}

func sarifRule(id string) *sarif.ReportingDescriptor {
	about := "Review finding: " + id
	if id == failedRule {
		about = "The review gave no verdict"
	}
	return sarif.NewReportingDescriptor().WithID(id).WithShortDescription(sarif.NewMultiformatMessageString().WithText(about))
}

func sarifResult(d diagnostic) *sarif.Result {
	address := url.URL{Path: d.Path}
	place := sarif.NewPhysicalLocation().WithArtifactLocation(sarif.NewArtifactLocation().WithURI(address.String())).
		WithRegion(sarif.NewRegion().WithStartLine(max(d.Line, 1)).WithEndLine(max(d.EndLine, 1)))
	if d.Suggestion != "" {
		d.Suggestion = "Fix: " + d.Suggestion
	}
	return sarif.NewResult().WithRuleID(d.rule).WithLevel(sarifLevels[d.level]).
		WithMessage(sarifMessage(paragraphs(d.Title, d.Explanation, d.Suggestion))).
		WithPartialFingerprints(map[string]string{"codexReviewFinding/v1": d.ID}).
		AddLocation(sarif.NewLocation().WithPhysicalLocation(place))
}

func sarifMessage(words string) *sarif.Message {
	return sarif.NewMessage().WithText(sarifSyntax.Replace(text.Visible(text.Newlines(words))))
}
