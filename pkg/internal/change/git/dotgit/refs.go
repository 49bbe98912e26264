package dotgit

import (
	"bufio"
	"bytes"
	"os"
	"path/filepath"
	"strings"

	"github.com/org/review/pkg/internal/change/git/object"
)

const maxSymbolicDepth = 5

// Ref resolves a ref by its full name, through any symbolic refs.
func (d *Dir) Ref(name string) (object.ID, bool) {
	for range maxSymbolicDepth {
		value := d.loose(name)
		if value == "" {
			return d.packed(name)
		}
		target, symbolic := strings.CutPrefix(value, "ref: ")
		if !symbolic {
			value, _, _ = strings.Cut(value, "\t") // FETCH_HEAD says more
			return object.ParseID(strings.TrimSpace(value))
		}
		name = target
	}
	return object.ID{}, false
}

// Target returns the ref that a symbolic ref names, or "".
func (d *Dir) Target(name string) string {
	if target, ok := strings.CutPrefix(d.loose(name), "ref: "); ok {
		return target
	}
	return ""
}

// NextParents returns the parents that a commit would get now: HEAD, unless its
// branch is unborn, and whatever is being merged into it.
func (d *Dir) NextParents() (parents []object.ID) {
	if head, ok := d.Ref("HEAD"); ok {
		parents = append(parents, head)
	}
	return append(parents, idsIn(filepath.Join(d.Private, "MERGE_HEAD"))...)
}

// idsIn reads a list of ids, which is empty if the file is absent.
func idsIn(path string) (ids []object.ID) {
	data, _ := os.ReadFile(path)
	for field := range strings.FieldsSeq(string(data)) {
		if id, ok := object.ParseID(field); ok {
			ids = append(ids, id)
		}
	}
	return ids
}

func (d *Dir) loose(name string) string {
	dir, table := d.Private, d.privateRefs
	switch {
	case strings.Contains(name, ".."):
		return ""
	case !strings.HasPrefix(name, "refs/"):
		if strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") != "" {
			return "" // a branch called "config" or "index" is not that file
		}
	case !strings.HasPrefix(name, "refs/bisect/") && !strings.HasPrefix(name, "refs/worktree/"):
		dir, table = d.Common, d.commonRefs
	}
	if table != nil && name != "FETCH_HEAD" && name != "MERGE_HEAD" { // those two are always files
		return table[name]
	}
	return firstLine(filepath.Join(dir, name))
}

func (d *Dir) packed(name string) (object.ID, bool) {
	file, err := os.Open(filepath.Join(d.Common, "packed-refs"))
	if err != nil {
		return object.ID{}, false
	}
	defer file.Close()
	for lines := bufio.NewScanner(file); lines.Scan(); {
		if id, ref, _ := bytes.Cut(lines.Bytes(), []byte(" ")); string(ref) == name {
			return object.ParseID(string(id))
		}
	}
	return object.ID{}, false
}
