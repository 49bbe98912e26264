// Package handoff is the files that a run leaves: report.json, and what one
// stage of a split review hands to the next. Each is JSON with a version.
package handoff

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/workspace"
	"github.com/org/review/pkg/internal/review"
)

// Version is the format of the reports that we write.
const Version = 1

// FileName is a report's name in its directory.
const FileName = "report.json"

// MaxBytes bounds each file, written or read.
const MaxBytes = 64 << 20

// A Report is the whole result of a run.
type Report struct {
	Version     int           `json:"version"`
	Status      review.Status `json:"status"`
	Basis       review.Basis  `json:"basis,omitempty"`
	Failure     *fault.Error  `json:"failure,omitempty"`
	Repository  string        `json:"repository,omitempty"`
	PullRequest int           `json:"pull_request,omitempty"`
	Head        string        `json:"head_sha"`
	Hashes      review.Hashes `json:"hashes,omitzero"`
	Round       int           `json:"round,omitempty"`
	// Shared has the commit of each policy in `extends`.
	Shared []review.SharedPolicy `json:"shared_policies,omitempty"`

	Blockers  []review.Finding `json:"blocking_issues"`
	Followups []review.Finding `json:"followup_recommendations"`
	Fixed     []review.Finding `json:"fixed,omitempty"`
	Withdrawn []review.Finding `json:"withdrawn,omitempty"`
	Refuted   []review.Finding `json:"refuted,omitempty"`
	Scope     *review.Scope    `json:"scope,omitempty"`
	Override  *review.Override `json:"override,omitempty"`
	// Overridden are the blockers that were open when the override passed the head.
	Overridden []review.Finding `json:"overridden,omitempty"`

	Results review.Report `json:"results,omitempty"`
	Usage   review.Usage  `json:"usage"`
	Files   []review.File `json:"files,omitempty"`
	// Admission is the digest of the admission that a review stage worked from.
	Admission string `json:"admission,omitempty"`
}

// New builds the report of an outcome.
func New(pr review.PullRequest, c review.Change, round int, o review.Outcome) Report {
	return Report{
		Version: Version, Status: o.Status, Basis: o.Basis, Failure: o.Failure,
		Repository: pr.Repository.FullName, PullRequest: pr.Number, Head: c.Commits.Head, Hashes: c.Hashes, Round: round,
		Blockers: append([]review.Finding{}, o.Blockers...), Followups: append([]review.Finding{}, o.Followups...),
		Fixed: o.Fixed, Withdrawn: o.Withdrawn, Refuted: o.Refuted, Scope: o.Scope, Override: o.Override, Overridden: o.Overridden,
		Results: o.Results, Usage: o.Results.Spent(), Files: c.Files, Shared: c.Shared,
	}
}

// JSON returns the report as it is stored.
func (r Report) JSON() []byte { return encode(r) }

// Write stores the report at path.
func (r Report) Write(path string) error { return write(path, r.JSON()) }

// Read opens a stored report.
func Read(path string) (r Report, err error) {
	data, _, err := read(path, Version)
	if err == nil {
		err = json.Unmarshal(data, &r)
	}
	return r, reading(path, err)
}

func encode[T Report | Admission](value T) []byte {
	data, _ := json.MarshalIndent(value, "", "  ") // the types are plain
	return append(data, '\n')
}

func write(path string, data []byte) error {
	if len(data) > MaxBytes {
		return fault.New("%s would take %d bytes, more than its bound", filepath.Base(path), len(data)).Hintf("split the pull request")
	}
	_, err := workspace.WriteBounded(path, data, MaxBytes)
	return err
}

// read returns a file and its format, unless that is later than the latest.
func read(path string, latest int) (data []byte, version int, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, 0, err
	}
	defer file.Close()
	if data, err = io.ReadAll(io.LimitReader(file, MaxBytes+1)); err != nil {
		return nil, 0, err
	}
	if len(data) > MaxBytes {
		return nil, 0, fmt.Errorf("it is larger than %d bytes", MaxBytes)
	}
	var header struct {
		Version int `json:"version"`
	}
	if err := json.Unmarshal(data, &header); err != nil {
		return nil, 0, err
	}
	if header.Version < 1 || header.Version > latest {
		return nil, 0, fault.New("its format is %d, and this release reads up to %d", header.Version, latest).Hintf("use one release of the action in every job")
	}
	return data, header.Version, nil
}

func reading(path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("reading %s: %w", filepath.Base(path), err)
}
