package owners

import (
	"errors"
	"fmt"
	"testing"

	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/testing/gittest"
)

func TestTheLastLineOfTheFirstUsableFileDecides(t *testing.T) {
	source := gittest.New(t)
	commit := source.Commit("main", gittest.Files{
		".github/CODEOWNERS": gittest.Symlink("../docs/CODEOWNERS"),
		"CODEOWNERS":         "\uFEFF# all\r\n* @a @org/b\r\n\r\n/db/ @c\r\n/db/ not-an-owner\r\n/db/free.sql\r\n",
		"docs/CODEOWNERS":    "* @never",
	})
	repo, err := git.OpenLocal(source.Dir)
	if err != nil {
		t.Fatal(err)
	}
	defer repo.Close()
	file, err := Read(t.Context(), repo, commit)
	if err != nil || file.Path != "CODEOWNERS" || !errors.Is(file.Doubt, git.ErrSymlink) {
		t.Fatalf("%+v, %v", file, err)
	}
	for path, want := range map[string]string{"x": "[@a @org/b] 2", "db/a.sql": "[@c] 4", "db/free.sql": "[] 6"} {
		if got := fmt.Sprint(file.Of(path)); got != want {
			t.Errorf("%s: %s, want %s", path, got, want)
		}
	}
}
