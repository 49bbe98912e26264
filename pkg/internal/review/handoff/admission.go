package handoff

import (
	"crypto/sha256"
	"encoding/hex"
	"path/filepath"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/gate"
)

// AdmissionName is an admission's name in its directory.
const AdmissionName = "admission.json"

// An Admission is what the admit stage hands on: which change, and which units.
type Admission struct {
	Version     int                `json:"version"`
	PullRequest review.PullRequest `json:"pull_request"`
	Change      review.Change      `json:"change"`
	Config      config.File        `json:"config"`
	Passes      []review.Pass      `json:"passes"`
	Work        gate.Work          `json:"work"`
	// Self is the identity whose records the work rests on.
	Self review.User `json:"self,omitzero"`
	// Anchors are the lines of the diff, by path, that an inline comment can stand on.
	Anchors map[string][]review.Span `json:"anchors,omitempty"`
	// Vouched is set if a writer wrote the head, or asked for its review.
	Vouched bool `json:"vouched,omitempty"`
	// Skipped is set when a label skips an advisory run.
	Skipped bool `json:"skipped,omitempty"`
	// Failure is why nothing was admitted. The publish stage reports it.
	Failure *fault.Error `json:"failure,omitempty"`
}

// Write stores the admission in a directory, and returns its digest.
func (a Admission) Write(dir string) (digest string, err error) {
	a.Version = Version
	data := encode(a)
	return digestOf(data), write(filepath.Join(dir, AdmissionName), data)
}

// ReadAdmission opens the admission in a directory, and returns its digest too.
func ReadAdmission(dir string) (a Admission, digest string, err error) {
	a, data, err := read[Admission](filepath.Join(dir, AdmissionName))
	return a, digestOf(data), err
}

func digestOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
