// Package reviewer turns a unit of work into a result.
//
// The [Model] reviewer stands above an engine, and owns all that makes an answer
// count: the prompt (prompt.go), the schema and the answer's agreement with
// itself (answer.go), one attempt at a repair, and the read proof (model.go).
// The [Static] reviewer has no model. Every reviewer's findings are then looked for
// in the files (evidence.go).
package reviewer

import (
	"context"

	"github.com/org/review/pkg/internal/review"
)

// A Reviewer gives the result of one task. A failure is a result too.
type Reviewer interface {
	Review(ctx context.Context, task review.Task) review.Result
}
