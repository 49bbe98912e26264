package deps

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/org/review/pkg/internal/change/diff"
	"github.com/org/review/pkg/internal/change/git"
)

const (
	diffSuffix   = ".diff"
	maxDiffBytes = 8 << 20
	// maxComparedBytes keeps a minified bundle from crowding out the source.
	maxComparedBytes = 1 << 20
)

// compare writes the patch from an earlier version to the one staged in dir.
func (s *staging) compare(ctx context.Context, before pin, dir string) error {
	scratch, err := s.newScratch()
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	old, now := filepath.Join(scratch, "before"), filepath.Join(s.Dir, dir)
	if _, err := s.fetch(ctx, before, old, min(s.limit, maxSourceBytes)); err != nil {
		return err
	}
	if s.left < minFileCost {
		return errNoSpace
	}
	var patch []byte
	// If the whole difference is too long, one that only names the files may do.
	for _, maxFileBytes := range []int{maxComparedBytes, 0} {
		history := history{dir: filepath.Join(scratch, fmt.Sprint("history-", maxFileBytes)), maxFileBytes: maxFileBytes}
		if patch, err = history.patch(ctx, old, now, min(s.left, maxDiffBytes)); err == nil {
			s.left -= max(int64(len(patch)), minFileCost)
			return os.WriteFile(now+diffSuffix, patch, 0o644)
		}
	}
	return err
}

func (h history) patch(ctx context.Context, before, after string, maxBytes int64) ([]byte, error) {
	from, errFrom := h.commit(ctx, before, after)
	to, errTo := h.commit(ctx, after, before)
	if err := errors.Join(errFrom, errTo); err != nil {
		return nil, err
	}
	repo := git.OpenBare(h.dir)
	defer repo.Close()
	difference, err := diff.Compare(ctx, repo, from, to, diff.Options{MaxBytes: maxBytes})
	if err != nil {
		return nil, err
	}
	var patch bytes.Buffer
	err = difference.WritePatch(&patch)
	return patch.Bytes(), err
}
