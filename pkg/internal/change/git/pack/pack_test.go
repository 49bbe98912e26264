package pack

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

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

func receive(t *testing.T, data []byte) (*Pack, error) {
	file, err := os.Create(filepath.Join(t.TempDir(), "pack"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	return Receive(context.Background(), bytes.NewReader(data), file, &Cache{}, Observer{
		Unpacking: func(_ object.Kind, size int64) error {
			if size > 1<<20 {
				return errors.New("too large for a test")
			}
			return nil
		},
		Object: func(id object.ID, o object.Object) error {
			if object.Hash(o.Kind, o.Data) != id {
				t.Errorf("%s is not its content's hash", id)
			}
			return nil
		},
	})
}

func TestEveryObjectIsFound(t *testing.T) {
	source, ids := history(t)
	check := func(p *Pack, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		for _, hex := range ids {
			p.cache = &Cache{} // so that whole chains are read
			id, _ := object.ParseID(hex)
			if o, err := p.Get(id); err != nil || object.Hash(o.Kind, o.Data) != id || len(p.WithPrefix(hex[:9])) != 1 {
				t.Errorf("%s: %v", id, err)
			}
		}
		if _, err := p.Get(object.ID{1}); !errors.Is(err, object.ErrMissing) {
			t.Errorf("an absent object: %v", err)
		}
	}
	check(receive(t, packOf(t, source)))
	check(receive(t, packOf(t, source, "--delta-base-offset")))

	// Offsets from 64 on go into the table that packs of over 2 GiB need.
	source.Write("wide.pack", string(packOf(t, source)))
	source.Git("index-pack", "--index-version=2,64", "wide.pack")
	p, err := Open(filepath.Join(source.Dir, "wide.idx"), &Cache{})
	check(p, err)
	if id, _ := object.ParseID(ids[0]); p.Close() != nil || p.Has(id) {
		t.Error("a closed pack still finds objects")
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

func FuzzIndex(f *testing.F) {
	f.Add([]byte("\x00\x00\x00\x01" + strings.Repeat("\x80", idSize+8)))
	f.Fuzz(func(t *testing.T, tail []byte) {
		idx, err := parseIndex(append([]byte(indexMagic+strings.Repeat("\x00", 255*4)), tail...))
		if err != nil {
			return
		}
		for _, id := range idx.withPrefix("80") {
			if idx.offset(id); id[0] != 0x80 {
				t.Fatalf("%s has another prefix", id)
			}
		}
	})
}
