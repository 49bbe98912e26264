package githubtest

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"

	"github.com/org/review/pkg/internal/review"
)

// ActionsAppID is the App behind this server's Actions. As on an Enterprise
// Server, it is not github.com's.
const ActionsAppID = 15

// A ruleset is kept as it was posted. Of its rules, only required checks have an effect (checks.go).
type ruleset struct {
	id          int64
	Name        string
	Enforcement string
	Conditions  struct {
		RefName struct{ Include, Exclude []string } `json:"ref_name"`
	}
	Bypass []object `json:"bypass_actors"`
	Rules  []object
}

// AddRuleset creates a ruleset from the JSON that GitHub's API takes.
func (r *Repo) AddRuleset(source string) {
	defer r.s.lock()()
	must(r.addRuleset([]byte(source)))
}

func (r *Repo) addRuleset(source []byte) (*ruleset, error) {
	set := &ruleset{id: r.s.nextID(), Bypass: []object{}}
	if err := json.Unmarshal(source, set); err != nil {
		return nil, err
	}
	if r.settings.Personal && slices.ContainsFunc(set.Rules, isMergeQueue) {
		return nil, errNoQueue
	}
	r.rulesets = append(r.rulesets, set)
	return set, nil
}

var errNoQueue = errors.New("only an organisation's repository can have a merge queue")

func isMergeQueue(rule object) bool { return rule["type"] == "merge_queue" }

// onPlan refuses what the Free plan has only for public repositories.
func onPlan(handle func(*call) reply) func(*call) reply {
	return func(c *call) reply {
		if c.repo.settings.FreePlan && !c.repo.settings.Public {
			return refuse(http.StatusForbidden, "Upgrade to GitHub Pro or make this repository public to enable this feature.")
		}
		return handle(c)
	}
}

// Protection is a branch's classic protection.
type Protection struct {
	// Checks maps each required check to the App that must report it, or to 0.
	Checks                                  map[string]int64
	EnforceAdmins                           bool
	CodeOwners, DismissStale, HasMergeQueue bool
}

// Protect gives the default branch classic protection.
func (r *Repo) Protect(p Protection) {
	defer r.s.lock()()
	r.protection = &p
}

func (r *Repo) protectionOf(branch string) *Protection {
	if branch != r.defaultBranch {
		return nil
	}
	return r.protection
}

func (r *Repo) rulesOf(branch string) (rules []object) {
	names := func(ref string) bool {
		return ref == "~ALL" || ref == "refs/heads/"+branch || ref == "~DEFAULT_BRANCH" && branch == r.defaultBranch
	}
	for _, set := range r.rulesets {
		refs := set.Conditions.RefName
		if set.Enforcement != "active" || !slices.ContainsFunc(refs.Include, names) || slices.ContainsFunc(refs.Exclude, names) {
			continue
		}
		for _, rule := range set.Rules {
			rules = append(rules, object{"ruleset_id": set.id, "ruleset_source_type": "Repository", "ruleset_source": r.FullName}.with(rule))
		}
	}
	return rules
}

func (r *Repo) hasMergeQueue(branch string) bool {
	p := r.protectionOf(branch)
	return p != nil && p.HasMergeQueue || slices.ContainsFunc(r.rulesOf(branch), isMergeQueue)
}

func administering(scope, level string) need { return need{scope, level, review.RoleAdmin} }

// administers is asked by handlers, since `may` lets anyone read a public repository.
func (c *call) administers(scope string) bool {
	if c.token.person() {
		return c.repo.role(c.token.user) >= review.RoleAdmin
	}
	return c.token.permissions[scope] != ""
}

func listBranchRules(c *call) reply {
	return page(c, c.repo.rulesOf(c.PathValue("branch")), func(rule object) object { return rule })
}

func createRuleset(c *call) reply {
	source, _ := io.ReadAll(c.Body) // a part of it does not parse
	set, err := c.repo.addRuleset(source)
	if errors.Is(err, errNoQueue) {
		return invalid("rules", "Invalid rule 'merge_queue': ")
	} else if err != nil {
		return badJSON()
	}
	return created(c.rulesetJSON(set))
}

func getRuleset(c *call) reply {
	for _, set := range c.repo.rulesets {
		if set.id == c.id() {
			return ok(c.rulesetJSON(set))
		}
	}
	return notFound()
}

func (c *call) rulesetJSON(set *ruleset) object {
	shown := object{"id": set.id, "name": set.Name, "source": c.repo.FullName, "enforcement": set.Enforcement, "current_user_can_bypass": "never"}
	for _, actor := range set.Bypass {
		if actor["actor_type"] == "User" && actor["actor_id"] == float64(c.token.user.ID) {
			shown["current_user_can_bypass"] = "always"
		}
	}
	if c.token.may(c.repo, administering("administration", "write")) {
		shown["bypass_actors"] = set.Bypass
	}
	return shown
}

func (p *Protection) checksJSON() object {
	level, contexts, checks := "off", []string{}, []object{}
	if p != nil {
		for name, app := range p.Checks {
			level = map[bool]string{true: "everyone", false: "non_admins"}[p.EnforceAdmins]
			contexts, checks = append(contexts, name), append(checks, object{"context": name, "app_id": orNull(app)})
		}
	}
	return object{"enforcement_level": level, "contexts": contexts, "checks": checks}
}

func getBranch(c *call) reply {
	r, name := c.repo, c.PathValue("branch")
	sha, p := r.resolve("refs/heads/"+name), r.protectionOf(name)
	if sha == "" {
		return refuse(http.StatusNotFound, "Branch not found")
	}
	return ok(object{
		"name": name, "commit": r.commitJSON(sha), "protected": p != nil || r.rulesOf(name) != nil,
		"protection":     object{"enabled": p != nil, "required_status_checks": p.checksJSON()},
		"protection_url": r.api("/branches/%s/protection", name),
		"_links":         object{"self": r.api("/branches/%s", name), "html": r.web("/tree/%s", name)},
	})
}

func getProtection(c *call) reply {
	p := c.repo.protectionOf(c.PathValue("branch"))
	switch {
	case !c.administers("administration"):
		return notFound()
	case p == nil:
		return refuse(http.StatusNotFound, "Branch not protected")
	}
	return ok(object{
		"required_status_checks":        p.checksJSON(),
		"required_pull_request_reviews": object{"require_code_owner_reviews": p.CodeOwners, "dismiss_stale_reviews": p.DismissStale},
	})
}
