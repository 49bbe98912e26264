package prepare

import (
	"context"
	"slices"
	"strings"

	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/change/owners"
	"github.com/org/review/pkg/internal/review/gate"
)

// ownership groups the changed paths by who CODEOWNERS assigns them to.
func ownership(ctx context.Context, repo *git.Repo, base string, files []gate.File) ([]gate.Ownership, error) {
	assigned, err := owners.Read(ctx, repo, base)
	if err != nil {
		return nil, err
	}
	var owned []gate.Ownership
	for _, f := range files {
		for _, path := range slices.Compact([]string{f.Old.Path, f.New.Path}) {
			names, _ := assigned.Of(path)
			if path == "" || len(names) == 0 {
				continue
			}
			who := strings.Join(names, " ")
			i := slices.IndexFunc(owned, func(o gate.Ownership) bool { return o.Owners == who })
			if i < 0 {
				i, owned = len(owned), append(owned, gate.Ownership{Owners: who})
			}
			owned[i].Paths = append(owned[i].Paths, path)
		}
	}
	return owned, nil
}
