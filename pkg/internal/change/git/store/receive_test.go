package store

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/org/review/pkg/internal/change/git/object"
	"github.com/org/review/pkg/internal/testing/gittest"
)

// history makes a repository whose files Git stores as chains of deltas.
func history(t gittest.T) (source *gittest.Repo, ids []string) {
	source = gittest.New(t)
	var content strings.Builder
	for i := range 8 {
		content.WriteString(strings.Repeat(fmt.Sprintln("version", i), 20))
		source.Commit(fmt.Sprint("b", i), gittest.Files{"a": content.String()})
	}
	return source, strings.Fields(source.Git("cat-file", "--batch-all-objects", "--batch-check=%(objectname)"))
}

func packOf(t gittest.T, source *gittest.Repo, flags ...string) []byte {
	data, err := source.Command(append([]string{"pack-objects", "--all", "--stdout", "-q"}, flags...)...).Output()
	if err != nil {
		t.Fatalf("%v", err)
	}
	return data
}

func receive(t *testing.T, data []byte) (*Store, error) {
	s, err := Create(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	_, err = s.Receive(t.Context(), bytes.NewReader(data), Observer{
		Unpacking: func(_ object.Kind, size int64) error {
			if size > 8<<20 {
				return errors.New("too large for a test")
			}
			return nil
		},
		Object: func(id object.ID, o object.Object) error {
			if data, err := object.Bytes(o, id); err != nil || object.Hash(o.Type(), data) != id {
				t.Errorf("%s is not its content's hash: %v", id, err)
			}
			return nil
		},
	})
	return s, err
}

func holdsAll(t *testing.T, pack []byte, ids ...string) {
	t.Helper()
	s, err := receive(t, pack)
	if err != nil {
		t.Fatal(err)
	}
	for _, digits := range ids {
		s.cache.Clear() // so that whole chains are read
		id, _ := object.ParseID(digits)
		o, err := s.Get(id)
		if err == nil {
			_, err = object.Bytes(o, id)
		}
		if err != nil || !s.Has(id) {
			t.Errorf("%s: %v", id, err)
		}
	}
	if _, err := s.Get(object.ID{1}); !errors.Is(err, object.ErrMissing) {
		t.Errorf("an absent object: %v", err)
	}
}

func TestEveryObjectIsFound(t *testing.T) {
	source, ids := history(t)
	holdsAll(t, packOf(t, source), ids...)
	holdsAll(t, packOf(t, source, "--delta-base-offset"), ids...)
}

// go-git garbles these when it follows the deltas itself.
func TestLargeDeltasThatCopyOutOfOrder(t *testing.T) {
	if testing.Short() {
		t.Skip("large inputs")
	}
	rng, source := rand.NewChaCha8([32]byte{}), gittest.New(t)
	blocks := make([]string, 8)
	for i := range blocks {
		block := make([]byte, 200_000)
		_, _ = rng.Read(block)
		blocks[i] = hex.EncodeToString(block)
	}
	files := gittest.Files{}
	for i := range 4 {
		rand.New(rng).Shuffle(len(blocks), func(i, j int) { blocks[i], blocks[j] = blocks[j], blocks[i] })
		files[fmt.Sprint(i)] = strings.Join(blocks, "")
	}
	source.Git("config", "core.compression", "0")
	source.Commit("main", files)
	pack := packOf(t, source, "--delta-base-offset", "--no-reuse-delta")
	if len(pack) > 2*len(files["0"]) {
		t.Fatal("Git made no deltas")
	}
	holdsAll(t, pack, strings.Fields(source.Git("rev-parse", "main:0", "main:1", "main:2", "main:3"))...)
}

// entry is a pack's entry of under 16 bytes. A delta's base is named by its id.
func entry(kind object.Kind, base []byte, content string) []byte {
	b := bytes.NewBuffer(append([]byte{byte(kind)<<4 | byte(len(content))}, base...))
	w := zlib.NewWriter(b)
	_, _ = w.Write([]byte(content))
	_ = w.Close()
	return b.Bytes()
}

func packWith(entries ...[]byte) []byte {
	data := append(binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), uint32(len(entries))), slices.Concat(entries...)...)
	sum := sha1.Sum(data)
	return append(data, sum[:]...)
}

func TestDeltasBeforeTheirBases(t *testing.T) {
	a, ab, abc := object.Hash(object.BlobKind, []byte("a")), object.Hash(object.BlobKind, []byte("ab")), object.Hash(object.BlobKind, []byte("abc"))
	// A delta has the two sizes, "copy so many bytes", and "add this byte".
	first, second := entry(plumbing.REFDeltaObject, a[:], "\x01\x02\x90\x01\x01b"), entry(plumbing.REFDeltaObject, ab[:], "\x02\x03\x90\x02\x01c")
	base := entry(object.BlobKind, nil, "a")
	holdsAll(t, packWith(second, first, base), a.String(), ab.String(), abc.String())
	for want, pack := range map[string][]byte{
		"lacks the bases of 2 deltas": packWith(second, first),
		"too many to hold in memory":  packWith(base, entry(plumbing.REFDeltaObject, a[:], "\x01\xff\xff\xff\xff\x7f\x90\x01")),
	} {
		if _, err := receive(t, pack); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v, want %q", err, want)
		}
	}
}

func TestATruncatedPackIsAnError(t *testing.T) {
	source, _ := history(t)
	data := packOf(t, source, "--delta-base-offset")
	for end := len(data) - 1; end >= 0; end -= 37 {
		if _, err := receive(t, data[:end]); err == nil {
			t.Fatalf("%d bytes of %d passed", end, len(data))
		}
	}
}

func FuzzReceive(f *testing.F) {
	source, _ := history(f)
	f.Add(packOf(f, source))
	f.Add(packOf(f, source, "--delta-base-offset"))
	f.Fuzz(func(t *testing.T, data []byte) { _, _ = receive(t, data) })
}
