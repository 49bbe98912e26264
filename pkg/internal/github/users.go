package github

import (
	"context"
	"errors"
	"net/http"
	"net/url"

	gogithub "github.com/google/go-github/v66/github"

	"github.com/org/review/pkg/internal/review"
)

func userOf(u *gogithub.User) review.User {
	return review.User{ID: u.GetID(), Login: u.GetLogin(), Bot: u.GetType() == "Bot"}
}

// Viewer returns the identity behind the token. Only the first call costs a request.
func (c *Client) Viewer(ctx context.Context) (review.User, error) {
	if known := c.viewer.Load(); known != nil {
		return *known, nil
	}
	var data struct{ Viewer actor }
	err := c.graphQL(ctx, `query { viewer { login databaseId } }`, variables{}, &data)
	if err == nil && data.Viewer.DatabaseID == 0 {
		// The zero identity would own every comment of a deleted account.
		err = errors.New("it names no account")
	}
	if err != nil {
		return review.User{}, c.explain(err, readMetadata, "learn whose token this is")
	}
	viewer := data.Viewer.user()
	c.viewer.Store(&viewer)
	return viewer, nil
}

// Role returns a user's access to the repository. A custom role counts as the
// role that it extends, and an unknown user has none.
func (c *Client) Role(ctx context.Context, login string) (review.Role, error) {
	if login == "" {
		return review.RoleNone, nil
	}
	level, _, err := c.rest.Repositories.GetPermissionLevel(ctx, c.owner, c.name, url.PathEscape(login))
	if Status(err) == http.StatusNotFound {
		return review.RoleNone, nil
	}
	if err != nil {
		return review.RoleNone, c.explain(err, readMetadata, "look up the role of %q", login)
	}
	// `permission` knows neither maintain nor triage, and `role_name` may be a
	// custom name, which cannot be a built-in one. Each is thus a lower bound.
	role := max(roles[level.GetPermission()], roles[level.GetRoleName()])
	for name, held := range level.GetUser().GetPermissions() {
		if held {
			role = max(role, roles[name])
		}
	}
	return role, nil
}

var roles = map[string]review.Role{
	"read": review.RoleRead, "pull": review.RoleRead,
	"triage": review.RoleTriage,
	"write":  review.RoleWrite, "push": review.RoleWrite,
	"maintain": review.RoleMaintain,
	"admin":    review.RoleAdmin,
}
