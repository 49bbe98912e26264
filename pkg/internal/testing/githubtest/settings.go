package githubtest

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/org/review/pkg/internal/review"
)

// AddSecret gives the repository a secret for Actions. The fake keeps no values.
func (r *Repo) AddSecret(name string) {
	defer r.s.lock()()
	r.secrets = append(r.secrets, strings.ToUpper(name))
}

// LendSecret has the organisation lend the repository a secret.
func (r *Repo) LendSecret(name string) {
	defer r.s.lock()()
	r.lentSecrets = append(r.lentSecrets, strings.ToUpper(name))
}

// getRepository shows the merge settings only to a token that can write.
func getRepository(c *call) reply {
	shown := c.repo.json()
	if !c.token.may(c.repo, writing("contents")) {
		delete(shown, "allow_auto_merge")
		delete(shown, "allow_squash_merge")
	}
	if !c.repo.settings.Personal {
		shown["owner"] = c.s.userJSON(c.repo.owner).with(object{"type": "Organization"})
	}
	return ok(shown)
}

func editRepository(c *call) reply {
	settings := &c.repo.settings
	edit := struct {
		AutoMerge bool `json:"allow_auto_merge"`
		Squash    bool `json:"allow_squash_merge"`
	}{!settings.AutoMergeOff, !settings.SquashOff}
	if !c.decode(&edit) {
		return badJSON()
	}
	settings.AutoMergeOff, settings.SquashOff = !edit.AutoMerge, !edit.Squash
	return getRepository(c)
}

func listSecrets(c *call) reply     { return c.secretsPage(c.repo.secrets) }
func listLentSecrets(c *call) reply { return c.secretsPage(c.repo.lentSecrets) }

func (c *call) secretsPage(names []string) reply {
	if !c.administers("secrets") {
		return refuse(http.StatusForbidden, c.token.denial())
	}
	return countedPage(c, "secrets", names, func(name string) object {
		return object{"name": name}.all(c.repo.created, "created_at updated_at")
	})
}

// getSecretsKey gives a key that a client can seal to. Nothing is ever opened.
func getSecretsKey(*call) reply {
	return ok(object{"key_id": "1", "key": base64.StdEncoding.EncodeToString([]byte(strings.Repeat("k", 32)))})
}

func putSecret(c *call) reply {
	if name := strings.ToUpper(c.PathValue("name")); !slices.Contains(c.repo.secrets, name) {
		c.repo.secrets = append(c.repo.secrets, name)
	}
	return created(object{})
}

// listCodeownersErrors objects to a person who cannot write. It takes every team on trust.
func listCodeownersErrors(c *call) reply {
	for _, path := range []string{".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"} {
		content, err := c.repo.run("", "grep", "-h", "-n", "@", c.repo.defaultBranch, "--", path)
		if err != nil {
			continue
		}
		errs := []object{}
		for line := range strings.Lines(content) {
			number, rule, _ := strings.Cut(line, ":")
			for word := range strings.FieldsSeq(rule) {
				login, named := strings.CutPrefix(word, "@")
				if named && !strings.Contains(login, "/") && c.repo.role(c.s.user(login)) < review.RoleWrite {
					errs = append(errs, object{"line": json.Number(number), "column": 1, "kind": "Unknown owner", "message": "Unknown owner", "path": path})
				}
			}
		}
		return ok(object{"errors": errs})
	}
	return notFound()
}

func getActionsApp(c *call) reply {
	return ok(object{
		"id": ActionsAppID, "slug": "github-actions", "node_id": nodeID("A", ActionsAppID), "name": "GitHub Actions", "description": nil,
		"owner": c.s.userJSON(c.s.user("github")), "permissions": object{}, "events": []string{},
	}.all(c.s.URL+"/apps/github-actions", "html_url external_url").all("2018-07-30T09:30:17Z", "created_at updated_at"))
}
