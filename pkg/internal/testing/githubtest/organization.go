package githubtest

import (
	"maps"
	"slices"
	"strings"
)

// listOrganizationRepositories lists by name what the token can see. A person is no organisation.
func listOrganizationRepositories(c *call) reply {
	var visible []*Repo
	exists := false
	for _, name := range slices.Sorted(maps.Keys(c.s.repos)) {
		r := c.s.repos[name]
		if !strings.EqualFold(r.owner.Login, c.PathValue("org")) || r.settings.Personal {
			continue
		}
		exists = true
		if c.token.sees(r) {
			visible = append(visible, r)
		}
	}
	if !exists {
		return notFound()
	}
	return page(c, visible, func(r *Repo) object {
		shown := r.json()
		delete(shown, "allow_auto_merge")
		delete(shown, "allow_squash_merge")
		return shown
	})
}
