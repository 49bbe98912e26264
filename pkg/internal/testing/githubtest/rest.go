package githubtest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

const jsonType = "application/json; charset=utf-8"

// A route is one REST operation on a repository.
type route struct {
	pattern string // the path is below /repos/{owner}/{repo}
	need    need
	handle  func(*call) reply
}

var routes = []route{
	{"GET ", reading("metadata"), getRepository},
	{"GET /collaborators/{login}/permission", reading("metadata"), getPermission},
	{"GET /compare/{range...}", reading("contents"), compare},
	{"GET /commits", reading("contents"), listCommits},
	{"GET /commits/{sha}/pulls", reading("pull-requests"), listCommitPulls},
	{"GET /commits/{sha}/check-runs", reading("checks"), listCheckRuns},
	{"GET /git/matching-refs/{prefix...}", reading("contents"), listMatchingRefs},
	{"POST /statuses/{sha}", writing("statuses"), createStatus},

	{"PATCH ", administering("administration", "write"), editRepository},
	{"GET /rules/branches/{branch}", reading("metadata"), onPlan(listBranchRules)},
	{"POST /rulesets", administering("administration", "write"), onPlan(createRuleset)},
	{"GET /rulesets/{id}", reading("metadata"), getRuleset},
	{"GET /branches/{branch}", reading("contents"), getBranch},
	{"GET /branches/{branch}/protection", reading("metadata"), getProtection},
	{"GET /codeowners/errors", reading("contents"), listCodeownersErrors},
	{"GET /actions/policies", reading("metadata"), withPolicies(listPolicies)},
	{"POST /actions/policies", administering("administration", "write"), withPolicies(createPolicy)},
	{"GET /actions/policies/{id}", reading("metadata"), withPolicies(getPolicy)},
	{"GET /actions/secrets", reading("metadata"), listSecrets},
	{"GET /actions/organization-secrets", reading("metadata"), listLentSecrets},
	{"GET /actions/secrets/public-key", administering("secrets", "read"), getSecretsKey},
	{"PUT /actions/secrets/{name}", administering("secrets", "write"), putSecret},

	{"GET /pulls", reading("pull-requests"), listPulls},
	{"POST /pulls", conversing, createPull},
	{"GET /pulls/comments", reading("pull-requests"), listReviewComments},
	{"GET /pulls/{number}", reading("pull-requests"), getPull},
	{"GET /pulls/{number}/reviews", reading("pull-requests"), listReviews},
	{"POST /pulls/{number}/reviews", conversing, createReview},
	{"PUT /pulls/{number}/reviews/{id}/dismissals", writing("pull-requests"), dismissReview},
	{"POST /pulls/{number}/comments/{id}/replies", conversing, createReply},
	{"POST /pulls/comments/{id}/reactions", conversing, reactToReviewComment},

	{"GET /issues/{number}/comments", reading("pull-requests"), listComments},
	{"POST /issues/{number}/comments", conversing, createComment},
	{"POST /issues/{number}/reactions", conversing, reactToIssue},
	{"GET /issues/comments", reading("pull-requests"), listRepositoryComments},
	{"PATCH /issues/comments/{id}", conversing, editComment},
	{"POST /issues/comments/{id}/reactions", conversing, reactToComment},

	{"GET /actions/runs", reading("actions"), listRuns},
	{"GET /actions/runs/{id}", reading("actions"), getRun},
	{"GET /actions/runs/{id}/jobs", reading("actions"), listJobs},
	{"POST /actions/runs/{id}/rerun", writing("actions"), rerun},
}

// A call is a request on its way through a handler, which holds the server's lock.
type call struct {
	*http.Request
	s     *Server
	token *token
	repo  *Repo
	// thread is the issue or pull request that {number} names.
	thread *Thread
}

type reply struct {
	status int
	body   any
	link   string
}

func ok(body any) reply      { return reply{status: http.StatusOK, body: body} }
func created(body any) reply { return reply{status: http.StatusCreated, body: body} }
func notFound() reply        { return refuse(http.StatusNotFound, "Not Found") }

func refuse(status int, message string) reply {
	return reply{status: status, body: object{"message": message, "documentation_url": "", "status": strconv.Itoa(status)}}
}

// invalid is a 422 about one field.
func invalid(field, message string) reply {
	return reply{status: http.StatusUnprocessableEntity, body: object{
		"message": "Validation Failed", "documentation_url": "", "errors": []object{{"code": "custom", "field": field, "message": message}},
	}}
}

// unprocessable is the other shape of a 422, which reviews have.
func unprocessable(message string) reply {
	return reply{status: http.StatusUnprocessableEntity, body: object{
		"message": "Unprocessable Entity", "documentation_url": "", "errors": []string{message},
	}}
}

func (s *Server) newMux() *http.ServeMux {
	mux := http.NewServeMux()
	mux.Handle("/", s.handler(func(*call) reply { return notFound() }))
	mux.Handle("GET "+restRoot+"/user", s.handler(getViewer))
	mux.Handle("GET "+restRoot+"/apps/github-actions", s.handler(getActionsApp))
	mux.Handle("GET "+restRoot+"/orgs/{org}/repos", s.handler(listOrganizationRepositories))
	mux.Handle("POST "+graphQLPath, s.handler(serveGraphQL))
	for _, r := range routes {
		method, path, _ := strings.Cut(r.pattern, " ")
		mux.Handle(method+" "+restRoot+"/repos/{owner}/{repo}"+path, s.handler(r.serve))
	}
	return mux
}

// serve finds what the path names, and checks the token against it.
func (r route) serve(c *call) reply {
	c.repo = c.s.repo(c.PathValue("owner") + "/" + c.PathValue("repo"))
	if !c.token.sees(c.repo) {
		return notFound()
	}
	need := r.need
	if number := c.PathValue("number"); number != "" {
		n, _ := strconv.Atoi(number)
		if c.thread = c.repo.thread(n); c.thread == nil || (c.thread.pull == nil && strings.Contains(r.pattern, "/pulls/")) {
			return notFound()
		}
		if c.thread.pull == nil {
			need.scope = "issues"
		}
	}
	if !c.token.may(c.repo, need) {
		return refuse(http.StatusForbidden, c.token.denial())
	}
	return r.handle(c)
}

func (s *Server) handler(handle func(*call) reply) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		r := s.answer(req, handle)
		body := must(json.Marshal(r.body))
		if req.Method == http.MethodGet && r.status == http.StatusOK {
			etag := fmt.Sprintf(`W/"%x"`, sha256.Sum256(body))
			w.Header().Set("ETag", etag)
			if req.Header.Get("If-None-Match") == etag {
				w.WriteHeader(http.StatusNotModified)
				return
			}
		}
		if r.link != "" {
			w.Header().Set("Link", r.link)
		}
		w.Header().Set("Content-Type", jsonType)
		w.WriteHeader(r.status)
		_, _ = w.Write(body) // the client may have gone
	}
}

func (s *Server) answer(req *http.Request, handle func(*call) reply) reply {
	defer s.lock()()
	t := s.authenticate(req)
	if t == nil {
		return refuse(http.StatusUnauthorized, "Bad credentials")
	}
	if t.anonymous() && req.Method != http.MethodGet {
		return refuse(http.StatusUnauthorized, "Requires authentication")
	}
	return handle(&call{Request: req, s: s, token: t})
}

func (c *call) query(name string) string { return c.URL.Query().Get(name) }

func (c *call) id() int64 {
	id, _ := strconv.ParseInt(c.PathValue("id"), 10, 64) // nothing has the id 0
	return id
}

func (c *call) decode(into any) bool { return json.NewDecoder(c.Body).Decode(into) == nil }

func badJSON() reply { return refuse(http.StatusBadRequest, "Problems parsing JSON") }

// page answers with the part of a list that the request asks for.
func page[T any](c *call, items []T, show func(T) object) reply {
	size, number := min(c.count("per_page", 30), 100), c.count("page", 1)
	last := (len(items) + size - 1) / size
	shown := []object{}
	if number <= last {
		for _, item := range items[(number-1)*size : min(number*size, len(items))] {
			shown = append(shown, show(item))
		}
	}
	r := ok(shown)
	if number < last {
		r.link = c.pageLink(number+1, "next") + ", " + c.pageLink(last, "last")
	}
	return r
}

// countedPage is page for the lists of Actions, which come inside an object.
func countedPage[T any](c *call, name string, items []T, show func(T) object) reply {
	r := page(c, items, show)
	r.body = object{"total_count": len(items), name: r.body}
	return r
}

func (c *call) count(name string, fallback int) int {
	if n, err := strconv.Atoi(c.query(name)); err == nil && n > 0 {
		return n
	}
	return fallback
}

func (c *call) pageLink(number int, relation string) string {
	query := c.URL.Query()
	query.Set("page", strconv.Itoa(number))
	return fmt.Sprintf(`<%s%s?%s>; rel="%s"`, c.s.URL, c.URL.EscapedPath(), query.Encode(), relation)
}
