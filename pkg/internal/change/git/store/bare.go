package store

import (
	"bytes"
	"errors"
	"slices"

	"github.com/go-git/go-billy/v5/util"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"

	"github.com/org/review/pkg/internal/change/git/object"
)

// bareConfig tells Git that objects are missing on purpose.
const bareConfig = "[core]\n\trepositoryformatversion = 1\n\tbare = true\n[extensions]\n\tpartialClone = origin\n"

// Create makes a bare repository in dir, as a partial and shallow clone.
func Create(dir string) (*Store, error) {
	s := Open(dir)
	own := s.storages[0]
	return s, errors.Join(own.Init(), util.WriteFile(own.Filesystem(), "config", []byte(bareConfig), 0o600),
		own.SetReference(plumbing.NewSymbolicReference(plumbing.HEAD, plumbing.Main)))
}

// install moves a received pack into the repository. Each of its commits gets a
// ref, and is listed as shallow, since it came without its parents.
func (s *Store) install(received string, writer *idxfile.Writer, commits []object.ID) error {
	index, err := writer.Index()
	if err != nil {
		return err
	}
	var encoded bytes.Buffer
	_, err = idxfile.NewEncoder(&encoded).Encode(index)
	s.mu.Lock()
	defer s.mu.Unlock()
	own, files := s.storages[0], s.storages[0].Filesystem()
	name := packDir + "/pack-" + object.ID(index.PackfileChecksum).String()
	if err := errors.Join(err, util.WriteFile(files, name+".idx", encoded.Bytes(), 0o600), util.WriteFile(files, name+".promisor", nil, 0o600)); err != nil {
		return err
	}
	shallow, err := own.Shallow()
	for _, id := range commits {
		if !slices.Contains(shallow, id) {
			shallow = append(shallow, id)
			err = errors.Join(err, own.SetReference(plumbing.NewHashReference(plumbing.ReferenceName("refs/fetched/"+id.String()), id)))
		}
	}
	own.Reindex()
	return errors.Join(err, own.SetShallow(shallow), files.Rename(received, name+".pack"))
}
