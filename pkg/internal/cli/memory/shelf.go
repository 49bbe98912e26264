package memory

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/org/review/pkg/internal/base/workspace"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/history"
)

const (
	version  = 1
	fileName = "memory.json"
	// The memories that were used last are kept, and none that has not been for maxAge.
	maxMemories = 20
	maxAge      = 30 * 24 * time.Hour
	// lockWait is far more than any run holds the lock, unless it was suspended there.
	lockWait = 10 * time.Second
)

var errDamaged = errors.New("the file is damaged")

// key is no secret: the file is the user's own. A record keeps which of its entries are
// trusted only if it is signed, and the signature also shows damage.
var key = history.NewKey("review local", "")

// stored is the file. It holds the state as the gate's comments do, and so has the same bounds.
type stored struct {
	Version int      `json:"version"`
	Chain   string   `json:"chain"`
	Fork    string   `json:"fork"`
	Record  string   `json:"record"`
	Pages   []string `json:"pages,omitempty"`
}

// A shelf is the directory of one memory, among the others.
type shelf struct{ parent, dir string }

func newShelf(parent string, name []string) *shelf {
	return &shelf{parent, filepath.Join(parent, review.Hash(name...)[:24])}
}

// locked has one lock for all memories, since each run may remove those of others.
func (s *shelf) locked(ctx context.Context, do func() error) error {
	// The cache may lie in a repository, as in a home that is one.
	if err := cmp.Or(os.MkdirAll(s.parent, 0o700), workspace.MakeIgnored(s.parent)); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	lock := flock.New(filepath.Join(s.parent, "lock"))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return fmt.Errorf("locking %s: %w", s.parent, err)
	}
	defer lock.Close()
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	return do()
}

func (s *shelf) read() (contents, error) {
	path := filepath.Join(s.dir, fileName)
	data, err := os.ReadFile(path)
	if err != nil {
		return contents{}, err
	}
	c, err := decode(data)
	if err != nil {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return c, err
}

func decode(data []byte) (contents, error) {
	var file stored
	switch err := json.Unmarshal(data, &file); {
	case file.Version > version:
		return contents{}, fmt.Errorf("its format is %d, and this release reads %d", file.Version, version)
	case err != nil || file.Version != version:
		return contents{}, errDamaged
	}
	posts := []review.Post{{Topic: review.StateTopic, Comment: review.Comment{Body: file.Record}}}
	for _, page := range file.Pages {
		posts = append(posts, review.Post{Topic: review.OverflowTopic, Comment: review.Comment{Body: page}})
	}
	state, unsigned := history.Fold([]history.Conversation{{Posts: posts}}, key)
	if unsigned || slices.ContainsFunc(state.Entries, func(e history.Entry) bool { return e.Lost > 0 }) {
		return contents{}, errDamaged
	}
	return contents{file.Chain, file.Fork, state}, nil
}

func (s *shelf) write(c contents) error {
	file := stored{Version: version, Chain: c.chain, Fork: c.fork}
	file.Record, file.Pages = history.Encode(c.state, history.Conversation{}, key)
	data, _ := json.MarshalIndent(file, "", "  ") // the type is plain
	return s.put(fileName, append(data, '\n'))
}

// put writes a whole file or none.
func (s *shelf) put(name string, data []byte) error {
	next := filepath.Join(s.dir, "next")
	if err := os.WriteFile(next, data, 0o600); err != nil {
		return err
	}
	return os.Rename(next, filepath.Join(s.dir, name))
}

func (s *shelf) evictOthers() error {
	return evict(s.parent, maxMemories-1, func(entry os.DirEntry) bool { return entry.IsDir() && entry.Name() != filepath.Base(s.dir) })
}

// evict removes some of a directory's entries, all but the few newest of them.
func evict(dir string, few int, among func(os.DirEntry) bool) error {
	entries, err := os.ReadDir(dir)
	var found []os.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && among(entry) {
			found = append(found, info)
		}
	}
	slices.SortFunc(found, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for i, info := range found {
		if i >= few || time.Since(info.ModTime()) > maxAge {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, info.Name())))
		}
	}
	return err
}
