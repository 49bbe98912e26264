package githubtest

import (
	"fmt"
	"maps"
	"net/url"
	"strings"

	"github.com/org/review/pkg/internal/review"
)

// An object is JSON as GitHub sends it. These are not go-github's structs, which
// drop nulls, and would hide a misreading that the client shares.
type object map[string]any

func (o object) with(more object) object {
	maps.Copy(o, more)
	return o
}

// links adds NAME_url for each name. GitHub's description requires many that we never follow.
func (o object) links(base, names string) object {
	for name := range strings.FieldsSeq(names) {
		o[name+"_url"] = base + "/" + name
	}
	return o
}

// all gives several fields one value.
func (o object) all(value any, names string) object {
	for name := range strings.FieldsSeq(names) {
		o[name] = value
	}
	return o
}

// orNull is null for a zero value.
func orNull[T comparable](value T) any {
	var zero T
	if value == zero {
		return nil
	}
	return value
}

func nodeID(kind string, id int64) string { return fmt.Sprintf("%s_%d", kind, id) }

func userType(u review.User) string {
	if u.Bot {
		return "Bot"
	}
	return "User"
}

func (s *Server) userJSON(u review.User) object {
	path := url.PathEscape(u.Login)
	api := s.APIURL + "/users/" + path
	return object{
		"id": u.ID, "node_id": nodeID("U", u.ID), "login": u.Login, "type": userType(u),
		"url": api, "html_url": s.URL + "/" + path, "gravatar_id": "", "site_admin": false,
	}.links(api, "avatar events followers following gists organizations received_events repos starred subscriptions")
}

func (r *Repo) api(format string, args ...any) string {
	return r.s.APIURL + "/repos/" + r.FullName + fmt.Sprintf(format, args...)
}

func (r *Repo) web(format string, args ...any) string {
	return r.s.URL + "/" + r.FullName + fmt.Sprintf(format, args...)
}

func (r *Repo) json() object {
	return object{
		"id": r.ID, "node_id": nodeID("R", r.ID), "name": r.name, "full_name": r.FullName, "owner": r.s.userJSON(r.owner),
		"private": !r.settings.Public, "fork": r.parent != nil, "default_branch": r.defaultBranch,
		"allow_auto_merge": !r.settings.AutoMergeOff, "allow_squash_merge": !r.settings.SquashOff,
		"url": r.api(""), "html_url": r.web(""), "svn_url": r.web(""), "has_issues": true, "archived": r.settings.Archived,
	}.
		all(r.GitURL, "clone_url git_url ssh_url").
		all(r.created, "created_at updated_at pushed_at").
		all(nil, "description homepage language license mirror_url").
		all(false, "disabled has_discussions has_downloads has_pages has_projects has_wiki").
		all(0, `forks forks_count network_count open_issues open_issues_count size stargazers_count subscribers_count
			watchers watchers_count`).
		links(r.api(""), `archive assignees blobs branches collaborators comments commits compare contents contributors
			deployments downloads events forks git_commits git_refs git_tags hooks issue_comment issue_events issues keys
			labels languages merges milestones notifications pulls releases stargazers statuses subscribers subscription
			tags teams trees`)
}

func (r *Repo) commitJSON(sha string) object {
	fields := strings.SplitN(r.git("log", "-1", "--format=%T%n%P%n%B", sha)+"\n\n", "\n", 3)
	parents := []object{}
	for parent := range strings.FieldsSeq(fields[1]) {
		parents = append(parents, object{"sha": parent, "url": r.api("/commits/%s", parent)})
	}
	return object{
		"sha": sha, "node_id": "C_" + sha, "url": r.api("/commits/%s", sha), "html_url": r.web("/commit/%s", sha),
		"comments_url": r.api("/commits/%s/comments", sha), "author": nil, "committer": nil, "parents": parents,
		"commit": object{
			"message": strings.TrimSpace(fields[2]), "author": nil, "committer": nil, "comment_count": 0,
			"url":  r.api("/git/commits/%s", sha),
			"tree": object{"sha": fields[0], "url": r.api("/git/trees/%s", fields[0])},
		},
	}
}

// json is what an issue and a pull request have in common.
func (t *Thread) json() object {
	r := t.repo
	state := "open"
	if !t.open() {
		state = "closed"
	}
	labels := []object{}
	for i, name := range t.labels {
		labels = append(labels, object{
			"id": i + 1, "node_id": "LA_" + name, "name": name, "url": r.api("/labels/%s", url.PathEscape(name)),
			"description": "", "color": "ededed", "default": false, "archived_at": nil, "archived_by": nil,
		})
	}
	return object{
		"id": t.id, "node_id": t.NodeID, "number": t.Number, "title": t.title, "body": orNull(t.body), "state": state,
		"user": r.s.userJSON(t.author), "author_association": r.association(t.author), "labels": labels, "locked": t.locked,
		"assignee": nil, "milestone": nil, "html_url": t.web(), "comments_url": r.api("/issues/%d/comments", t.Number),
		"created_at": t.created, "updated_at": t.updated, "closed_at": orNull(t.closed),
	}
}

func (t *Thread) web() string {
	if t.pull != nil {
		return t.repo.web("/pull/%d", t.Number)
	}
	return t.repo.web("/issues/%d", t.Number)
}

func (t *Thread) issueJSON() object {
	api := t.repo.api("/issues/%d", t.Number)
	o := t.json().links(api, "events labels").
		with(object{"url": api, "repository_url": t.repo.api(""), "comments": len(t.comments)})
	if p := t.pull; p != nil {
		o["draft"] = p.draft
		o["pull_request"] = object{
			"url": t.repo.api("/pulls/%d", t.Number), "html_url": t.web(),
			"diff_url": t.web() + ".diff", "patch_url": t.web() + ".patch", "merged_at": orNull(p.mergedAt),
		}
	}
	return o
}

// listJSON is a pull request as lists show it.
func (p *Pull) listJSON() object {
	r, api := p.repo, p.repo.api("/pulls/%d", p.Number)
	o := p.json().links(api, "commits review_comment review_comments statuses").with(object{
		"url": api, "issue_url": r.api("/issues/%d", p.Number), "diff_url": p.web() + ".diff", "patch_url": p.web() + ".patch",
		"draft": p.draft, "merged_at": orNull(p.mergedAt), "merge_commit_sha": orNull(p.merge), "auto_merge": nil,
		"base": r.branchJSON(p.target, p.base), "head": p.from.branchJSON(p.branch, p.head),
		"_links": object{}.all(object{"href": api}, "self html issue comments commits statuses review_comment review_comments"),
	})
	if p.mergedAs != "" {
		o["merge_commit_sha"] = p.mergedAs
	}
	if o["stack"] = nil; p.stackBase != "" {
		o["stack"] = object{"base": object{"ref": p.stackBase, "sha": r.tip(p.stackBase)}}
	}
	if p.autoMerge.By.ID != 0 {
		o["auto_merge"] = object{
			"enabled_by": r.s.userJSON(p.autoMerge.By), "merge_method": p.autoMerge.Method,
			"commit_title": p.title, "commit_message": p.body,
		}
	}
	return o
}

func (r *Repo) branchJSON(branch, sha string) object {
	o := object{"label": r.owner.Login + ":" + branch, "ref": branch, "sha": sha, "user": r.s.userJSON(r.owner), "repo": nil}
	if !r.deleted {
		o["repo"] = r.json()
	}
	return o
}

// pullJSON is a pull request on its own. Its counts of lines, files and commits
// are always 0: take those from Git.
func (p *Pull) pullJSON() object {
	o := p.listJSON().all(0, "additions deletions changed_files commits review_comments").with(object{
		"comments": len(p.comments), "merged": p.mergedAs != "", "merged_by": nil, "maintainer_can_modify": false,
	})
	switch {
	case !p.open() || p.mergeStale():
		return o.with(object{"mergeable": nil, "mergeable_state": "unknown"})
	case p.merge == "":
		return o.with(object{"mergeable": false, "mergeable_state": "dirty"})
	}
	return o.with(object{"mergeable": true, "mergeable_state": p.mergeState()})
}

func (t *Thread) commentJSON(c *Comment) object {
	r := t.repo
	return object{
		"id": c.ID, "node_id": c.NodeID, "body": c.Body, "user": r.s.userJSON(c.Author), "author_association": r.association(c.Author),
		"url": r.api("/issues/comments/%d", c.ID), "html_url": c.URL, "issue_url": r.api("/issues/%d", t.Number),
		"created_at": c.Created, "updated_at": c.Updated,
	}
}
