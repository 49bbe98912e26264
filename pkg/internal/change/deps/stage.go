package deps

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"

	"github.com/dustin/go-humanize"
)

// minFileCost is what even an empty file takes of a disk.
const minFileCost = 4 << 10

var errNoSpace = errors.New("the other sources have used up the space")

// declined is a source that is left out by design. The manifest says so, and no warning does.
type declined string

func (d declined) Error() string { return string(d) }

func tooLarge(maxBytes int64) error {
	return fmt.Errorf("it takes more than the %s that it may", humanize.IBytes(uint64(maxBytes)))
}

// An outcome is what became of a source. Its paths are relative to the review directory.
type outcome struct {
	source
	dir, diff       string
	err, compareErr error
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9.]+`)

func (s *staging) stageAll(ctx context.Context, sources []source) []outcome {
	outcomes := make([]outcome, len(sources))
	tried := 0
	for i, src := range sources {
		o := &outcomes[i]
		if o.source = src; tried == maxSources {
			o.err = declined(fmt.Sprintf("at most %d sources are fetched", maxSources))
			continue
		}
		// The number keeps apart names that differ only in what was replaced.
		name := unsafeInName.ReplaceAllString(fmt.Sprintf("%d %.60s %.20s", tried+1, src.now.name, src.now.version), "-")
		s.stage(ctx, o, path.Join(SourcesDir, name))
		if o.err == nil && src.kind == "submodule" && s.Staged != nil {
			s.Staged(src.via)
		}
		if !isDeclined(o.err) {
			tried++
		}
	}
	return outcomes
}

func isDeclined(err error) bool {
	_, ok := errors.AsType[declined](err)
	return ok
}

func (s *staging) stage(ctx context.Context, o *outcome, dir string) {
	ctx, cancel := context.WithTimeoutCause(ctx, maxSourceTime, fmt.Errorf("one source may take %s", maxSourceTime))
	defer cancel()
	var size int64
	if size, o.err = s.fetch(ctx, o.now, filepath.Join(s.Dir, dir), min(s.left, maxSourceBytes)); o.err != nil {
		return
	}
	o.dir, s.left = dir, s.left-size
	if o.before == nil {
		return
	}
	if o.compareErr = s.compare(ctx, *o.before, dir); o.compareErr == nil {
		o.diff = dir + diffSuffix
	}
}

// fetch leaves the pin's files in dir and returns their size, or leaves nothing.
func (s *staging) fetch(ctx context.Context, p pin, dir string, maxBytes int64) (size int64, err error) {
	if ctx.Err() != nil {
		return 0, context.Cause(ctx)
	} else if maxBytes < minFileCost {
		return 0, errNoSpace
	}
	scratch, err := s.newScratch()
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(scratch)
	if err = p.fetch(ctx, destination{dir, scratch, maxBytes}); err == nil {
		if size, err = measure(dir); size > maxBytes {
			err = tooLarge(maxBytes)
		}
	}
	if err == nil {
		return size, nil
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return 0, errors.Join(err, os.RemoveAll(dir))
}

func (s *staging) newScratch() (string, error) {
	if err := os.MkdirAll(s.Scratch, 0o700); err != nil {
		return "", err
	}
	return os.MkdirTemp(s.Scratch, "deps-")
}

func measure(dir string) (size int64, err error) {
	err = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			size += max(info.Size(), minFileCost)
		}
		return err
	})
	return size, err
}
