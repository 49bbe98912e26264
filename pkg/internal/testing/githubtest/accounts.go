package githubtest

import (
	"cmp"
	"crypto/rand"
	"maps"
	"net/http"
	"strings"

	"github.com/org/review/pkg/internal/review"
)

// ActionsBot is the account behind every job's token.
const ActionsBot = "github-actions[bot]"

// User returns an account, and creates it on first use. A login that ends in
// "[bot]" is a bot's.
func (s *Server) User(login string) review.User {
	defer s.lock()()
	return s.user(login)
}

// SetUserID hands a login to the account with this id. What the login's earlier
// holder wrote stays theirs.
func (s *Server) SetUserID(login string, id int64) {
	defer s.lock()()
	user := s.user(login)
	user.ID = id
	s.users[strings.ToLower(login)] = user
}

func (s *Server) user(login string) review.User {
	if login == "" {
		misuse("an account needs a login")
	}
	key := strings.ToLower(login)
	if _, known := s.users[key]; !known {
		s.users[key] = review.User{ID: s.nextID(), Login: login, Bot: strings.HasSuffix(login, "[bot]")}
	}
	return s.users[key]
}

// Permissions is a workflow's `permissions:` block, such as {"contents": "read"}.
type Permissions map[string]string

type token struct {
	user        review.User // zero for a request with no token
	permissions Permissions // nil for a person, whose role decides
	only        *Repo       // set for a job
}

// JobToken issues a job's token, which acts as ActionsBot on this repository alone.
func (r *Repo) JobToken(permissions Permissions) string {
	return r.s.issue("ghs_", ActionsBot, orNone(permissions), r)
}

// AppToken issues the token of an App that is installed on every repository. It
// acts as "NAME[bot]".
func (s *Server) AppToken(name string, permissions Permissions) string {
	return s.issue("ghs_", name+"[bot]", orNone(permissions), nil)
}

// UserToken issues a person's token, which can do what the person's role allows.
func (s *Server) UserToken(login string) string { return s.issue("ghp_", login, nil, nil) }

func orNone(permissions Permissions) Permissions {
	out := Permissions{}
	maps.Copy(out, permissions)
	return out
}

func (s *Server) issue(prefix, login string, permissions Permissions, only *Repo) string {
	defer s.lock()()
	secret := prefix + (rand.Text() + rand.Text())[:36]
	s.tokens[secret] = &token{user: s.user(login), permissions: permissions, only: only}
	return secret
}

// authenticate returns nil for a token that was never issued.
func (s *Server) authenticate(req *http.Request) *token {
	header := req.Header.Get("Authorization")
	if header == "" {
		return &token{}
	}
	if name, password, ok := req.BasicAuth(); ok {
		return s.tokens[cmp.Or(password, name)]
	}
	_, secret, _ := strings.Cut(header, " ")
	return s.tokens[secret]
}

// A need is what an operation asks of a token: a permission of a job or an App,
// or a role of a person.
type need struct {
	scope, level string
	role         review.Role
}

func reading(scope string) need { return need{scope, "read", review.RoleRead} }
func writing(scope string) need { return need{scope, "write", review.RoleWrite} }

// conversing is a write that any person who can see the repository may make.
var conversing = need{"pull-requests", "write", review.RoleRead}

func (t *token) anonymous() bool { return t.user.ID == 0 }
func (t *token) person() bool    { return t.permissions == nil }

// sees tells a 404 from a 403.
func (t *token) sees(r *Repo) bool {
	if r == nil {
		return false
	}
	if t.person() {
		return r.role(t.user) >= review.RoleRead
	}
	return r.settings.Public || t.only == nil || t.only == r
}

func (t *token) may(r *Repo, n need) bool {
	switch {
	case !t.sees(r):
		return false
	case n.level == "read" && (r.settings.Public || n.scope == "metadata"):
		return true
	case t.person():
		return !t.anonymous() && r.role(t.user) >= n.role
	case t.only != nil && t.only != r:
		return false
	}
	return t.permissions[n.scope] == "write" || t.permissions[n.scope] == n.level
}

func (t *token) denial() string {
	if t.person() {
		return "Resource not accessible by personal access token"
	}
	return "Resource not accessible by integration"
}

type grant struct {
	role review.Role
	name string // of a custom role
}

// SetRole gives a person a role. Their author_association stays CONTRIBUTOR, as a
// private member's does.
func (r *Repo) SetRole(login string, role review.Role) { r.SetCustomRole(login, "", role) }

// SetCustomRole gives a person an organisation's own role, which extends a built-in one.
func (r *Repo) SetCustomRole(login, name string, extends review.Role) {
	defer r.s.lock()()
	r.grants[r.s.user(login).ID] = grant{extends, name}
}

func (r *Repo) role(user review.User) review.Role {
	role := r.grants[user.ID].role
	if r.settings.Public {
		return max(role, review.RoleRead)
	}
	return role
}

// association misleads, as GitHub's does: a member with no access to the
// repository is a MEMBER, and a writer whose membership is private is not.
func (r *Repo) association(user review.User) string {
	granted, listed := r.grants[user.ID]
	switch {
	case !listed:
		return "NONE"
	case granted.role >= review.RoleWrite:
		return "CONTRIBUTOR"
	}
	return "MEMBER"
}

func getViewer(c *call) reply {
	if c.token.anonymous() {
		return refuse(http.StatusUnauthorized, "Requires authentication")
	}
	if !c.token.person() {
		return refuse(http.StatusForbidden, c.token.denial())
	}
	return ok(c.s.userJSON(c.token.user))
}

func getPermission(c *call) reply {
	login := c.PathValue("login")
	user, known := c.s.users[strings.ToLower(login)]
	if !known {
		return refuse(http.StatusNotFound, login+" is not a user")
	}
	role := c.repo.role(user)
	name := cmp.Or(c.repo.grants[user.ID].name, []string{"", "read", "triage", "write", "maintain", "admin"}[role])
	return ok(object{
		"permission": []string{"none", "read", "read", "write", "write", "admin"}[role],
		"role_name":  name,
		"user": c.s.userJSON(user).with(object{"role_name": name, "permissions": object{
			"pull": role >= review.RoleRead, "triage": role >= review.RoleTriage, "push": role >= review.RoleWrite,
			"maintain": role >= review.RoleMaintain, "admin": role >= review.RoleAdmin,
		}}),
	})
}
