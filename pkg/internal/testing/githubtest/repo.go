package githubtest

import (
	"cmp"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/org/review/pkg/internal/review"
)

// Repo is one repository.
type Repo struct {
	ID       int64
	FullName string
	GitURL   string
	// Dir is the bare repository. Move its branches with the controls, Git among
	// them, so that pull requests follow.
	Dir string

	s             *Server
	owner         review.User
	name          string
	parent        *Repo
	deleted       bool
	created       time.Time
	defaultBranch string
	settings      Settings
	grants        map[int64]grant
	threads       []*Thread // by number, from 1
	queue         []QueueEntry
	runs          []*Run
	workflowIDs   map[string]int64
	statuses      []Status
	rulesets      []*ruleset
	policies      []*policy
	protection    *Protection
	secrets       []string
	lentSecrets   []string
}

// Settings are a repository's. The zero value is an organisation's private
// repository on a paid plan, where squash auto-merge works and a job may not approve.
type Settings struct {
	Public         bool
	Personal       bool
	Archived       bool // shown, but no write is refused for it
	FreePlan       bool
	AutoMergeOff   bool
	SquashOff      bool
	JobsMayApprove bool
	// NothingRequired matters on a branch whose rules name no check. Without it, such
	// a branch is taken to require one that never reports.
	NothingRequired bool

	// It is not settled whether GitHub does these. QueueHidden refuses the merge queue
	// to a job's token, and EditorsHidden a comment's editor without `issues: read`.
	QueueHidden, EditorsHidden bool
}

// NewRepo creates "owner/name", whose default branch, main, has one empty commit.
func (s *Server) NewRepo(fullName string) *Repo {
	defer s.lock()()
	r := s.newRepo(fullName)
	r.commit("main", "Start", nil)
	return r
}

// Repo returns a repository by its full name, or nil.
func (s *Server) Repo(fullName string) *Repo {
	defer s.lock()()
	return s.repo(fullName)
}

// gitConfig turns gc off, which could remove objects that only a fork refers to.
const gitConfig = `[core]
	bare = true
	fsync = none
[gc]
	auto = 0
[uploadpack]
	allowFilter = true
	allowAnySHA1InWant = true
`

func (s *Server) newRepo(fullName string) *Repo {
	owner, name, _ := strings.Cut(fullName, "/")
	if name == "" || s.repo(fullName) != nil {
		misuse("%q is taken, or is not OWNER/NAME", fullName)
	}
	r := &Repo{
		ID: s.nextID(), FullName: fullName, GitURL: s.URL + "/" + fullName + ".git",
		s: s, owner: s.user(owner), name: name, created: s.now(), defaultBranch: "main",
		grants: map[int64]grant{}, workflowIDs: map[string]int64{},
	}
	r.Dir = filepath.Join(s.dir, strconv.FormatInt(r.ID, 10)+".git")
	r.grants[r.owner.ID] = grant{role: review.RoleAdmin}
	check(os.Mkdir(r.Dir, 0o700))
	r.git("init", "--quiet", "--bare", "--template=", "--initial-branch=main")
	check(os.WriteFile(filepath.Join(r.Dir, "config"), []byte(gitConfig), 0o600))
	s.repos[strings.ToLower(fullName)] = r
	return r
}

// Fork copies the repository's branches to "owner/name". As on GitHub, the two
// share their objects.
func (r *Repo) Fork(owner string) *Repo {
	defer r.s.lock()()
	fork := r.s.newRepo(owner + "/" + r.name)
	fork.parent, fork.settings.Public = r, r.settings.Public
	objects := filepath.Join(fork.Dir, "objects")
	check(os.RemoveAll(objects))
	check(os.Symlink(filepath.Join(r.Dir, "objects"), objects))
	branches := r.git("for-each-ref", "--format=create %(refname) %(objectname)", "refs/heads")
	must(fork.run(branches+"\n", "update-ref", "--stdin"))
	fork.setDefaultBranch(r.defaultBranch)
	return fork
}

// Delete deletes a repository. A fork's pull requests stay, with their refs.
func (r *Repo) Delete() {
	defer r.s.lock()()
	r.deleted = true
	delete(r.s.repos, strings.ToLower(r.FullName))
}

// Configure changes the settings. change must not use a control.
func (r *Repo) Configure(change func(*Settings)) {
	defer r.s.lock()()
	change(&r.settings)
}

// SetDefaultBranch makes an existing branch the default.
func (r *Repo) SetDefaultBranch(branch string) {
	defer r.s.lock()()
	r.mustResolve("refs/heads/" + branch)
	r.setDefaultBranch(branch)
}

func (r *Repo) setDefaultBranch(branch string) {
	r.git("symbolic-ref", "HEAD", "refs/heads/"+branch)
	r.defaultBranch = branch
}

// maxComparedFiles is the most patches that a comparison carries.
const maxComparedFiles = 300

// compare leaves out the files, which the description allows. GitHub puts them on the
// first page, and can fail to for a large change; here it then always fails.
func compare(c *call) reply {
	r := c.repo
	baseName, headName, _ := strings.Cut(c.PathValue("range"), "...")
	base, head := r.resolve(baseName), r.resolve(headName)
	if base == "" || head == "" {
		return notFound()
	}
	mergeBase, err := r.run("", "merge-base", base, head)
	if err != nil {
		return refuse(http.StatusNotFound, "No common ancestor between "+baseName+" and "+headName+".")
	}
	if c.count("page", 1) == 1 && strings.Count(r.git("diff-tree", "-r", "--name-only", mergeBase, head), "\n") >= maxComparedFiles {
		return refuse(http.StatusInternalServerError, "Server Error: Sorry, this diff is taking too long to generate.")
	}
	ahead := strings.Fields(r.git("rev-list", "--reverse", base+".."+head))
	behind := must(strconv.Atoi(r.git("rev-list", "--count", head+".."+base)))
	status := "diverged"
	switch {
	case base == head:
		status = "identical"
	case mergeBase == base:
		status = "ahead"
	case mergeBase == head:
		status = "behind"
	}
	answer := page(c, ahead, r.commitJSON)
	answer.body = object{
		"base_commit": r.commitJSON(base), "merge_base_commit": r.commitJSON(mergeBase), "commits": answer.body,
		"status": status, "ahead_by": len(ahead), "behind_by": behind, "total_commits": len(ahead),
		"url": r.api("/compare/%s...%s", base, head),
	}.links(r.web("/compare/%s...%s", base, head), "html permalink diff patch")
	return answer
}

// listMatchingRefs has no pages, as on GitHub.
func listMatchingRefs(c *call) reply {
	r, refs := c.repo, []object{}
	for line := range strings.Lines(r.git("for-each-ref", "--format=%(objectname) %(refname)")) {
		sha, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		if strings.HasPrefix(name, "refs/"+c.PathValue("prefix")) {
			refs = append(refs, object{
				"ref": name, "node_id": "REF_" + name, "url": r.api("/git/%s", name),
				"object": object{"type": "commit", "sha": sha, "url": r.api("/git/commits/%s", sha)},
			})
		}
	}
	return ok(refs)
}

// Status is a commit status.
type Status struct {
	SHA         string      `json:"-"`
	Creator     review.User `json:"-"`
	Context     string      `json:"context"`
	State       string      `json:"state"`
	Description string      `json:"description"`
	TargetURL   string      `json:"target_url"`
}

// Statuses returns every status that was set on a commit, oldest first.
func (r *Repo) Statuses(sha string) []Status {
	defer r.s.lock()()
	return slices.DeleteFunc(slices.Clone(r.statuses), func(s Status) bool { return s.SHA != sha })
}

func createStatus(c *call) reply {
	status := Status{SHA: c.PathValue("sha"), Creator: c.token.user}
	switch {
	case !c.decode(&status):
		return badJSON()
	case c.repo.resolve(status.SHA) != status.SHA:
		return refuse(http.StatusUnprocessableEntity, "No commit found for SHA: "+status.SHA)
	case !slices.Contains([]string{"error", "failure", "pending", "success"}, status.State):
		return invalid("state", "state is not included in the list")
	case utf8.RuneCountInString(status.Description) > 140:
		return invalid("description", "description is too long (maximum is 140 characters)")
	case strings.ContainsFunc(status.Description, func(r rune) bool { return r > 0xFFFF }):
		return invalid("description", "description doesn't accept 4-byte Unicode")
	}
	status.Context = cmp.Or(status.Context, "default")
	c.repo.statuses = append(c.repo.statuses, status)
	id := c.s.nextID()
	return created(object{
		"id": id, "node_id": nodeID("SC", id), "url": c.repo.api("/statuses/%s", status.SHA), "avatar_url": nil,
		"context": status.Context, "state": status.State, "creator": c.s.userJSON(status.Creator),
		"description": orNull(status.Description), "target_url": orNull(status.TargetURL),
	}.all(c.s.now(), "created_at updated_at"))
}
