package handoff

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"path/filepath"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/gate"
)

// AdmissionName is an admission's name in its directory.
const AdmissionName = "admission.json"

// AdmissionVersion is the format of the admissions that we write.
const AdmissionVersion = 3

// An Admission is what is to be reviewed: which change, and which units. Between
// jobs it is a file.
type Admission struct {
	Version int `json:"version"`
	// PullRequest has the head that the run is for.
	PullRequest review.PullRequest `json:"pull_request"`
	// Change has only its head if it was not prepared, as for an override.
	Change review.Change `json:"change"`
	Config config.File   `json:"config"`
	Passes []review.Pass `json:"passes"`
	// Work is nil if there is nothing to review.
	Work *gate.Work `json:"work,omitempty"`
	// Push is set if the change can be compared with the last round's.
	Push *review.Push `json:"push,omitempty"`
	// Rebuttals are all that count, whether or not the work hears them.
	Rebuttals review.Rebuttals `json:"rebuttals,omitempty"`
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
	a.Version = AdmissionVersion
	data := encode(a)
	return digestOf(data), write(filepath.Join(dir, AdmissionName), data)
}

// ReadAdmission opens the admission in a directory, and returns its digest too.
func ReadAdmission(dir string) (a Admission, digest string, err error) {
	path := filepath.Join(dir, AdmissionName)
	data, version, err := read(path, AdmissionVersion)
	switch {
	case err != nil:
	case version == 1:
		a, err = migrate1(data)
	case version == 2:
		a, err = migrate2(data)
	default:
		err = json.Unmarshal(data, &a)
	}
	return a, digestOf(data), reading(path, err)
}

func digestOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
