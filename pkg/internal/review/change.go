package review

import (
	"cmp"
	"slices"
)

// Commits are the commits that a review is about.
type Commits struct {
	// Policy is the default branch's live tip. All that instructs a reviewer is read
	// there, whatever the pull request targets.
	Policy string `json:"policy,omitempty"`
	// Base is the target's live tip.
	Base string `json:"base"`
	// MergeBase and Head are the two ends of the diff.
	MergeBase string `json:"merge_base"`
	Head      string `json:"head"`
	// Merge is the tree that the passes read.
	Merge string `json:"merge"`
}

// A Change says what is under review, without holding any of its text.
type Change struct {
	Commits Commits `json:"commits"`
	Hashes  Hashes  `json:"hashes"`
	// Files lists every changed file, excluded ones too.
	Files []File `json:"files"`
	// Batches is empty when there is nothing to review.
	Batches []Batch `json:"batches"`
	// Owned lists the changed paths that CODEOWNERS on the base assigns.
	Owned []Ownership `json:"owned,omitempty"`
	// Shared lists the policies of other repositories that it is judged by.
	Shared []SharedPolicy `json:"shared,omitempty"`
	// ConfigPath is where the repository's config.yml is, or would be.
	ConfigPath string `json:"config_path,omitempty"`
	// RuleNotes say which of its rule files the passes do not get in their prompts, and why.
	RuleNotes []string `json:"rule_notes,omitempty"`
}

// A SharedPolicy is a value of `extends`, and the commit that it resolved to.
type SharedPolicy struct {
	Source string `json:"source"`
	Commit string `json:"commit"`
}

// An Ownership is some changed paths, and who must review them.
type Ownership struct {
	Owners string   `json:"owners"`
	Paths  []string `json:"paths"`
}

// Hashes identify what a verdict is about.
type Hashes struct {
	Content   string `json:"content"`
	Policy    string `json:"policy"`
	Reviewers string `json:"reviewers"`
}

// A Batch is the share of a change that fits one prompt. A huge file is in several.
type Batch struct {
	Paths []string `json:"paths"`
	Bytes int      `json:"bytes"`
	// Digest identifies its text.
	Digest string `json:"digest,omitempty"`
	// Ends has, for each file that goes on in another batch, the last line that this one holds.
	Ends map[string]int `json:"ends,omitempty"`
	// WideBytes is its size with the code around it, if a pass without tools is to get that.
	WideBytes int `json:"-"`
	// RuleBytes is the size of policy.md, and of the rules that its prompt has.
	RuleBytes int `json:"-"`
}

// Side is a file at one end of the diff. The zero Side means that it is absent.
type Side struct {
	Path string `json:"path"`
	Mode uint32 `json:"mode"` // Git's: 0o100644, 0o100755, 0o120000 or 0o160000
	Blob string `json:"blob"` // for a submodule, its commit
}

// File is one changed file.
type File struct {
	Old Side `json:"old,omitzero"`
	New Side `json:"new,omitzero"`
	// Added and Deleted count lines.
	Added   int `json:"added,omitempty"`
	Deleted int `json:"deleted,omitempty"`
	// Binary content is named to the passes, not shown.
	Binary bool `json:"binary,omitempty"`
	// LFS marks a Git LFS pointer, whose content is elsewhere.
	LFS bool `json:"lfs,omitempty"`
	// Excluded names the rule that left the file out of the review, or is "".
	Excluded string `json:"excluded,omitempty"`
	// Shortened says what the passes got in a shorter form than its diff, or is "".
	Shortened string `json:"shortened,omitempty"`
}

// Path is the file's new path, or its old one if it was deleted.
func (f File) Path() string {
	if f.New.Path != "" {
		return f.New.Path
	}
	return f.Old.Path
}

// Blob identifies what the change makes of a file. It is "" if the change leaves the file alone.
func (c Change) Blob(path string) string {
	for _, f := range c.Files {
		if f.Path() == path {
			return cmp.Or(f.New.Blob, "deleted")
		}
	}
	return ""
}

// BatchOf returns the number of the batch that holds a line of the head. For a
// file that is in no batch, that is the first.
func (c Change) BatchOf(path string, line int) int {
	for i, b := range c.Batches {
		if end, goesOn := b.Ends[path]; slices.Contains(b.Paths, path) && (!goesOn || line <= end) {
			return i + 1
		}
	}
	return 1
}

// A Span is the lines from First to Last, both included.
type Span struct {
	First int `json:"first"`
	Last  int `json:"last"`
}
