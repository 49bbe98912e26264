package audit

import (
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/github"
)

// The events that matter.
const (
	pullRequest       = "pull_request"
	pullRequestTarget = "pull_request_target"
	mergeGroup        = "merge_group"
	issueComment      = "issue_comment"
	threadComment     = "pull_request_review_comment"
	workflowCall      = "workflow_call"
)

// A workflow is the part of a workflow file that bears on a check.
type workflow struct {
	location `yaml:"-"`
	// rule is set on a workflow that runs here only because a ruleset requires it.
	rule github.RequiredWorkflow

	On          triggers
	Permissions *permissions
	Jobs        map[string]job
}

type job struct {
	Name, If, Uses  string
	Needs           words
	ContinueOnError string `yaml:"continue-on-error"`
	Environment     yaml.Node
	Permissions     *permissions
	Strategy        strategy
	Steps           []step
	// With and Secrets go to the workflow that it Uses.
	With    map[string]string
	Secrets passedSecrets
}

type step struct {
	Uses, If        string
	ContinueOnError string `yaml:"continue-on-error"`
	With            map[string]string
}

type filter struct {
	Types, Branches, Paths words
	BranchesIgnore         words `yaml:"branches-ignore"`
	PathsIgnore            words `yaml:"paths-ignore"`
	// Inputs are a reusable workflow's.
	Inputs map[string]struct{ Default string }
}

// parseWorkflow takes a file that is empty, or all comments, for a workflow with no jobs.
func parseWorkflow(at location, data []byte) (*workflow, error) {
	w := &workflow{location: at}
	err := yaml.NewDecoder(strings.NewReader(text.Decode(data))).Decode(w)
	if errors.Is(err, io.EOF) || err == nil && len(w.On) > 0 && len(w.Jobs) > 0 {
		return w, nil
	}
	cause := "it needs both `on` and `jobs`"
	if err != nil {
		cause = strings.Join(strings.Fields(strings.TrimPrefix(err.Error(), "yaml: ")), " ")
	}
	if strings.HasPrefix(cause, "found ") {
		cause = "line 1: " + cause // the parser leaves the first line's number out
	}
	return nil, fault.New("%s is not a workflow: %s", at, cause).Hintf("correct it, indenting with plain spaces; actionlint says more")
}

// words is a list that may be written as its one item.
type words []string

func (w *words) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*w = words{node.Value}
		return nil
	}
	return node.Decode((*[]string)(w))
}

// triggers is `on`: an event, a list of them, or a map to their filters.
type triggers map[string]filter

func (t *triggers) UnmarshalYAML(node *yaml.Node) error {
	*t = triggers{}
	if node.Kind != yaml.MappingNode {
		var events words
		err := node.Decode(&events)
		for _, event := range events {
			(*t)[event] = filter{}
		}
		return err
	}
	var events map[string]yaml.Node
	err := node.Decode(&events)
	for event, settings := range events {
		var f filter
		if event != "schedule" { // which is a list
			err = errors.Join(err, settings.Decode(&f))
		}
		(*t)[event] = f
	}
	return err
}

func (t triggers) has(events ...string) bool {
	return slices.ContainsFunc(events, func(event string) bool { _, ok := t[event]; return ok })
}

// asRequired returns what starts a workflow that a ruleset requires: three events at
// most, each with its default types and no filter.
func (t triggers) asRequired() triggers {
	kept := triggers{}
	for _, event := range []string{pullRequest, pullRequestTarget, mergeGroup} {
		if t.has(event) {
			kept[event] = filter{}
		}
	}
	return kept
}

// onHeads lists the events whose checks can land on a pull request's head or on a
// queue's commit. The others' land on the default branch, or are a caller's.
func (t triggers) onHeads() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(t)), func(event string) bool {
		return slices.Contains([]string{issueComment, workflowCall, "schedule", "issues", "workflow_run", "repository_dispatch"}, event)
	})
}

// permissions holds the one scope that auto-merge adds.
type permissions struct{ writesContents bool }

func (p *permissions) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		p.writesContents = node.Value == "write-all"
		return nil
	}
	var scopes struct{ Contents string }
	err := node.Decode(&scopes)
	p.writesContents = scopes.Contents == "write"
	return err
}

func (s step) input(name string) string {
	value, _ := lookup(s.With, name)
	return strings.TrimSpace(value)
}

// lookup finds an input or a secret. GitHub ignores the case of its name.
func lookup[T any](values map[string]T, name string) (value T, found bool) {
	for key, value := range values {
		if strings.EqualFold(key, name) {
			return value, true
		}
	}
	return value, false
}

func (s step) runs(action string) bool {
	name, _, _ := strings.Cut(strings.TrimSpace(s.Uses), "@")
	action, _, _ = strings.Cut(action, "@")
	return strings.EqualFold(strings.TrimSuffix(name, "/"), strings.TrimSuffix(action, "/"))
}
