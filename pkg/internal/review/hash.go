package review

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
)

// Hash digests a list of strings, so that no two lists give the same input.
func Hash(parts ...string) string {
	sum := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(sum, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// ContentHash identifies a change by its files alone. It holds no commit id, so
// an empty commit or a clean rebase leaves it as it was.
func ContentHash(files []File) string {
	entries := make([]string, len(files))
	for i, f := range files {
		entries[i] = fmt.Sprintf("%q %o %s %q %o %s", f.Old.Path, f.Old.Mode, f.Old.Blob, f.New.Path, f.New.Mode, f.New.Blob)
	}
	slices.Sort(entries)
	return Hash(entries...)
}

// Squeeze reduces every run of white space to one space, which is how quotes and
// appeals are compared.
func Squeeze(s string) string { return strings.Join(strings.Fields(s), " ") }

// Short abbreviates a commit id for reading.
func Short(commit string) string { return commit[:min(len(commit), 12)] }

// ContentKey is what a rejection is about: content and policy, whoever the reviewers.
func (h Hashes) ContentKey() string { return Hash(h.Content, h.Policy)[:32] }
