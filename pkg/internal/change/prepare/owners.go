package prepare

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/org/review/pkg/internal/change/owners"
	"github.com/org/review/pkg/internal/review"
)

// ownership groups the changed paths by who CODEOWNERS assigns them to.
// It warns where a path has another owner than its author would think.
func (p *Prepared) ownership(ctx context.Context) (owned []review.Ownership, _ error) {
	assigned, err := owners.Read(ctx, p.Repo, p.Change.Commits.Base)
	if err != nil {
		return nil, err
	}
	if assigned.Doubt != nil {
		p.Warnings = append(p.Warnings, "a CODEOWNERS file is not read: "+assigned.Doubt.Error())
	}
	warned := map[int]bool{0: true}
	for _, f := range p.Change.Files {
		for _, path := range slices.Compact([]string{f.Old.Path, f.New.Path}) {
			if path == "" {
				continue
			}
			if line, why := assigned.PassedOver(path); !warned[line] {
				warned[line] = true
				p.Warnings = append(p.Warnings, fmt.Sprintf("%s, line %d does not decide who owns %.200q: %s", assigned.Path, line, path, why))
			}
			names, _ := assigned.Of(path)
			if len(names) == 0 {
				continue
			}
			who := strings.Join(names, " ")
			i := slices.IndexFunc(owned, func(o review.Ownership) bool { return o.Owners == who })
			if i < 0 {
				i, owned = len(owned), append(owned, review.Ownership{Owners: who})
			}
			owned[i].Paths = append(owned[i].Paths, path)
		}
	}
	return owned, nil
}
