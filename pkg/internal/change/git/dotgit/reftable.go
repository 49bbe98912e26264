package dotgit

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/org/review/pkg/internal/change/git/object"
	"github.com/org/review/pkg/internal/change/git/pack"
)

var errBadTable = errors.New("a table is damaged, or of an unknown version")

// A reftable holds each ref's value as a loose ref's file would: an id, or "ref: NAME".
type reftable map[string]string

// readStack reads the tables of one Git directory, of which the later outrank the earlier.
func readStack(dir string) (refs reftable, err error) {
	// Git may merge tables, and remove them, between our reading the list and them.
	for range 3 {
		if refs, err = readTables(filepath.Join(dir, "reftable")); !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return refs, err
}

func readTables(dir string) (reftable, error) {
	list, err := os.ReadFile(filepath.Join(dir, "tables.list"))
	if err != nil {
		return nil, err
	}
	refs := reftable{}
	for name := range strings.FieldsSeq(string(list)) {
		data, err := os.ReadFile(filepath.Join(dir, filepath.Base(name)))
		if err == nil {
			err = refs.addTable(data)
		}
		if err != nil {
			return nil, err
		}
	}
	return refs, nil
}

// addTable reads the blocks of refs, which come first. The indexes and the log follow them.
func (t reftable) addTable(data []byte) error {
	const fileHeader, footer, blockHeader, restart = 24, 68, 4, 3
	if len(data) < fileHeader+footer || string(data[:5]) != "REFT\x01" || !bytes.Equal(data[:fileHeader], data[len(data)-footer:][:fileHeader]) {
		return errBadTable
	}
	// The first block's length counts the file's header.
	for data, start := data[:len(data)-footer], fileHeader; len(data) >= start+blockHeader && data[start] == 'r'; start = 0 {
		length, first := int(binary.BigEndian.Uint32(data[start:])&0xffffff), start+blockHeader
		if length < first+2 || length > len(data) {
			return errBadTable
		}
		end := length - 2 - restart*int(binary.BigEndian.Uint16(data[length-2:]))
		if end < first || !t.addRecords(bytes.NewBuffer(data[first:end])) {
			return errBadTable
		}
		data = bytes.TrimLeft(data[length:], "\x00") // padding
	}
	return nil
}

func (t reftable) addRecords(r *bytes.Buffer) (ok bool) {
	const deleted, plain, peeled, symbolic, idSize = 0, 1, 2, 3, int64(len(object.ID{}))
	ok = true
	number := func() int64 {
		n, err := pack.ReadOffset(r)
		ok = ok && err == nil
		return n
	}
	take := func(n int64) []byte {
		if ok = ok && n >= 0 && n <= int64(r.Len()); !ok {
			return make([]byte, idSize)
		}
		return r.Next(int(n))
	}
	for name := ""; ok && r.Len() > 0; {
		shared, sizeAndKind := number(), number()
		if shared < 0 || shared > int64(len(name)) {
			return false
		}
		name = name[:shared] + string(take(sizeAndKind>>3))
		number() // when it was written
		switch kind := sizeAndKind & 7; kind {
		case deleted:
			delete(t, name)
		case plain, peeled:
			t[name] = object.ID(take(kind * idSize)).String()
		case symbolic:
			t[name] = "ref: " + string(take(number()))
		default:
			return false
		}
	}
	return ok
}
