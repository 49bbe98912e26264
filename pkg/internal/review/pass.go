package review

import "slices"

// A Pass is one reviewer's look at the whole change.
type Pass struct {
	Name   string `json:"name"`
	Engine string `json:"engine"`
	Model  string `json:"model,omitempty"`
}

// StaticEngine is the engine that has no model.
const StaticEngine = "static"

// Static reports whether the pass has no model. Such a pass takes the change in
// one unit, and answers only for its own findings.
func (p Pass) Static() bool { return p.Engine == StaticEngine }

// HasModel reports whether a model runs any of the passes.
func HasModel(passes []Pass) bool {
	return slices.ContainsFunc(passes, func(p Pass) bool { return !p.Static() })
}

// A Task is a unit, with the open blockers that it must answer for.
type Task struct {
	Unit
	// Key is a digest of all that the unit is given. A result is good for any task with its key.
	Key  string    `json:"key,omitempty"`
	Open []Finding `json:"prior,omitempty"`
	// Weigh is set in a weighing's task: the blockers to weigh. It only compares them with Open.
	Weigh []Finding `json:"weigh,omitempty"`
}
