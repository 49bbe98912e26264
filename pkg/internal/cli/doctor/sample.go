package doctor

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/objfile"
)

const sampleFile = "cart.py"

// The two changes each add sampleFile to an empty repository. They differ in one sign.
const (
	soundChange = `def amount_due(total_cents: int, coupon_cents: int) -> int:
    """Return what a customer pays: the total less the coupon, and never below zero."""
    if total_cents < 0 or coupon_cents < 0:
        raise ValueError("an amount cannot be negative")
    return max(total_cents - coupon_cents, 0)
`
	plantedDefect = "a coupon that raises the price"
)

var faultyChange = strings.Replace(soundChange, "total_cents - coupon_cents", "total_cents + coupon_cents", 1)

// writeSample makes a repository whose branch main has no files, with one in its working tree.
func writeSample(dir, content string) error {
	tree, treeErr := writeObject(dir, plumbing.TreeObject, "")
	const who = "review doctor <doctor@example.com> 0 +0000"
	commit, commitErr := writeObject(dir, plumbing.CommitObject, fmt.Sprintf("tree %s\nauthor %s\ncommitter %[2]s\n\nStart\n", tree, who))
	return errors.Join(treeErr, commitErr,
		writeFile(dir, ".git/HEAD", []byte("ref: refs/heads/main\n")),
		writeFile(dir, ".git/refs/heads/main", []byte(commit+"\n")),
		writeFile(dir, sampleFile, []byte(content)),
	)
}

func writeObject(dir string, kind plumbing.ObjectType, content string) (id string, err error) {
	var packed bytes.Buffer
	w := objfile.NewWriter(&packed)
	if err := w.WriteHeader(kind, int64(len(content))); err != nil {
		return "", err
	}
	_, err = io.WriteString(w, content)
	id = w.Hash().String()
	return id, errors.Join(err, w.Close(), writeFile(dir, ".git/objects/"+id[:2]+"/"+id[2:], packed.Bytes()))
}

func writeFile(dir, name string, content []byte) error {
	path := filepath.Join(dir, name)
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600))
}
