package github_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"
	"github.com/vektah/gqlparser/v2/validator"

	"github.com/org/review/pkg/internal/github"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/testing/githubtest"
	"github.com/org/review/pkg/internal/testing/testbed"
)

// everyCall makes each of the client's calls, against state that fills their
// answers. It fails if the client has a call that it does not make.
func (f *fixture) everyCall(c *github.Client) {
	ctx, head, id := f.t.Context(), f.pr.Head(), f.pr.NodeID
	f.repo.SetRole("writer", review.RoleWrite)
	f.pr.SetLabels("bug")
	f.repo.Commit("done", "Done", githubtest.Write("b.txt", "b\n"))
	f.repo.Open(githubtest.NewPull{Branch: "done", Body: "Text."}).Merge(githubtest.Squash)
	f.pr.SetBody(fmt.Sprint("Fixes #", f.repo.OpenIssue("stranger", "It crashes", "Often.").Number))
	f.pr.Enqueue(githubtest.MergeCommit)
	comment, old := f.pr.Comment("writer", "Hello."), f.pr.Review("writer", "APPROVED", "")
	run := must(f.Run(ctx, f.failedRun().ID))
	thread := f.thread("Here.")
	f.pr.EditReply(f.pr.Reply(thread.NodeID, "author", "No.").ID, "writer", "Yes.")
	// This makes DisableAutoMerge look whether it took.
	f.gh.Inject(githubtest.Fault{Match: "disablePullRequestAutoMerge", Status: 502, AfterWrite: true})

	calls := map[string]error{
		"EnableAutoMerge": c.EnableAutoMerge(ctx, id, head),
		"Repository":      errOf(c.Repository(ctx)),
		"PullRequest":     errOf(c.PullRequest(ctx, 1)),
		"ClosingIssues":   errOf(c.ClosingIssues(ctx, must(f.PullRequest(ctx, 1)))),
		"Viewer":          errOf(c.Viewer(ctx)),
		"Role":            errOf(c.Role(ctx, "writer")),
		"MergeBase":       errOf(c.MergeBase(ctx, "main", head)),
		"FromBranch":      errOf(c.FromBranch(ctx, "org", "done")),
		"Open":            errOf(c.Open(ctx)),

		"Merged":             errOf(c.Merged(ctx, 5)),
		"Merges":             errOf(c.Merges(ctx, 5)),
		"Activity":           errOf(f.activity(c, time.Time{})),
		"History":            c.History(ctx, "main", func(github.Commit) bool { return true }),
		"MergedWith":         errOf(c.MergedWith(ctx, f.repo.Resolve("main"))),
		"UpdatedSince":       errOf(c.UpdatedSince(ctx, time.Time{})),
		"CreateComment":      errOf(c.CreateComment(ctx, 1, "New.")),
		"EditComment":        errOf(c.EditComment(ctx, comment.ID, "Edited.")),
		"Comments":           errOf(c.Comments(ctx, 1)),
		"CommentsSince":      errOf(c.CommentsSince(ctx, comment.Created)),
		"Editors":            errOf(c.Editors(ctx, []string{comment.NodeID})),
		"MinimizeComment":    c.MinimizeComment(ctx, comment.NodeID),
		"ReactToComment":     c.ReactToComment(ctx, comment.ID, github.Eyes),
		"ReactToPullRequest": c.ReactToPullRequest(ctx, 1, github.ThumbsUp),
		"Runs":               errOf(c.Runs(ctx, head)),
		"Jobs":               errOf(c.Jobs(ctx, run.ID)),
		"Rerun":              c.Rerun(ctx, run),
		"Run":                errOf(c.Run(ctx, run.ID)),
		"DisableAutoMerge":   c.DisableAutoMerge(ctx, id),
		"AutoMergeHistory":   errOf(c.AutoMergeHistory(ctx, id)),
		"TargetChanged":      errOf(c.TargetChanged(ctx, id)),
		"Readied":            errOf(c.Readied(ctx, id)),
		"MergeQueue":         errOf(c.MergeQueue(ctx, "main")),
		"SetStatus":          c.SetStatus(ctx, head, github.CommitStatus{Context: "c", State: github.StateSuccess, TargetURL: f.gh.URL}),
		"SubmitReview":       errOf(c.SubmitReview(ctx, 1, f.review(github.InlineComment{Path: "a.txt", StartLine: 4, Line: 5, Body: "Here."}))),
		"DismissReview":      c.DismissReview(ctx, 1, old.ID, "Stale."),
		"Reviews":            errOf(c.Reviews(ctx, 1)),
		"Threads":            errOf(c.Threads(ctx, 1)),
		"ReplyInThread":      errOf(c.ReplyInThread(ctx, 1, thread.Comments[0].ID, "Fixed.")),
		"ResolveThread":      c.ResolveThread(ctx, thread.NodeID),
		"UnresolveThread":    c.UnresolveThread(ctx, thread.NodeID),
	}
	calls["ReviewCommentsSince"] = errOf(c.ReviewCommentsSince(ctx, comment.Created))
	calls["ReactToReviewComment"] = c.ReactToReviewComment(ctx, thread.Comments[0].ID, github.Eyes)
	maps.Copy(calls, f.settingsCalls(c))
	for method := range reflect.TypeFor[*github.Client]().Methods() {
		if err, made := calls[method.Name]; err != nil || (!made && method.Name != "Requests" && method.Name != "Now") {
			f.t.Errorf("%s: made: %v, error: %v", method.Name, made, err)
		}
	}
	equal(f.t, c.Requests(), len(calls)+2) // one each, DisableAutoMerge's look, and the one policy

	f.repo.Configure(func(s *githubtest.Settings) { s.QueueHidden = true })
	equal(f.t, len(must(c.MergeQueue(ctx, "main"))), 1)

	f.pr.SetStack("main")
	equal(f.t, must(c.PullRequest(ctx, 1)).StackBase, "main")
	for range 100 {
		f.pr.Reply(thread.NodeID, "author", "More.")
	}
	equal(f.t, len(must(c.Threads(ctx, 1))[0].Comments), 103)

	fails(f.t, errOf(c.PullRequest(ctx, 9)), 404)
	fails(f.t, errOf(c.CreateComment(ctx, 1, " ")), 422)
	fails(f.t, errOf(c.SubmitReview(ctx, 1, f.review(github.InlineComment{Path: "a.txt", Line: 15, Body: "Far."}))), 422)
}

// traffic is all that passes between the client and the fake in everyCall.
func (f *fixture) traffic() (rest, graphQL []exchange) {
	return f.tap(func(apiURL string) { f.everyCall(f.client(github.Options{APIURL: apiURL})) })
}

// tap records what passes through the address that it gives to calls.
func (f *fixture) tap(calls func(apiURL string)) (rest, graphQL []exchange) {
	var mu sync.Mutex
	tap := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, answer := must(io.ReadAll(req.Body)), httptest.NewRecorder()
		req.Body = io.NopCloser(bytes.NewReader(body))
		f.gh.ServeHTTP(answer, req)
		target, isREST := strings.CutPrefix(req.RequestURI, "/api/v3")
		e := exchange{req.Method, target, string(body), answer.Code, answer.Body.String(), req.Header, answer.Header()}
		mu.Lock()
		defer mu.Unlock()
		if isREST {
			rest = append(rest, e)
		} else {
			graphQL = append(graphQL, e)
		}
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		_, _ = answer.Body.WriteTo(w)
	}))
	calls(tap.URL + "/api/v3")
	tap.Close()
	return rest, graphQL
}

func rejected(t *testing.T, err error, phrase string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) {
		t.Errorf("want a rejection with %q, got %v", phrase, err)
	}
}

func TestRESTConformsToGitHubsDescription(t *testing.T) {
	f := setUp(t)
	d := loadDescription(t)
	traffic, _ := f.traffic()
	for _, e := range traffic {
		if err := d.validate(t.Context(), e); err != nil {
			t.Errorf("%s %s: %v", e.method, e.target, err)
		}
	}

	// The control: a valid exchange, spoilt in one way at a time.
	valid := traffic[slices.IndexFunc(traffic, func(e exchange) bool { return e.method == "POST" && strings.HasSuffix(e.target, "/reviews") })]
	for phrase, spoil := range map[string]func(*exchange){
		"verdicts is not described": func(e *exchange) { e.target = "/repos/org/app/pulls/1/verdicts" },
		"DELETE":                    func(e *exchange) { e.method = "DELETE" },
		`"draft" is not described`:  func(e *exchange) { e.target += "?draft=1" },
		"[event]":                   func(e *exchange) { e.body = strings.Replace(e.body, "REQUEST_CHANGES", "REJECT", 1) },
		"first_line":                func(e *exchange) { e.body = strings.Replace(e.body, "start_line", "first_line", 1) },
		"status is not supported":   func(e *exchange) { e.status = 201 },
		"commit_id":                 func(e *exchange) { e.answer = strings.Replace(e.answer, "commit_id", "commit", 1) },
	} {
		e := valid
		spoil(&e)
		rejected(t, d.validate(t.Context(), e), phrase)
	}
}

func loadSchema(t *testing.T) *ast.Schema {
	source := must(os.ReadFile(filepath.Join(testbed.Path(t, "graphql"), "schema.graphql")))
	doc := must(parser.ParseSchemas(validator.Prelude, &ast.Source{Input: string(source)}))
	// gqlparser objects to where GitHub puts @deprecated.
	for _, definition := range doc.Definitions {
		for _, field := range definition.Fields {
			field.Directives = nil
		}
	}
	return must(validator.ValidateSchemaDocument(doc))
}

func validateGraphQL(schema *ast.Schema, body string) error {
	var request struct {
		Query     string
		Variables map[string]any
	}
	if err := json.Unmarshal([]byte(body), &request); err != nil {
		return err
	}
	doc, errs := gqlparser.LoadQueryWithRules(schema, request.Query, nil)
	if len(errs) > 0 {
		return errs
	}
	_, err := validator.VariableValues(schema, doc.Operations[0], request.Variables)
	return err
}

// foreign lists what a schema has that GitHub's has not.
func foreign(schema, published *ast.Schema) (names []string) {
	for name, ours := range schema.Types {
		theirs := published.Types[name]
		if theirs == nil || theirs.Kind != ours.Kind {
			names = append(names, name)
			continue
		}
		for _, value := range ours.EnumValues {
			if theirs.EnumValues.ForName(value.Name) == nil {
				names = append(names, name+"."+value.Name)
			}
		}
		for _, member := range slices.Concat(ours.Types, ours.Interfaces) {
			if !slices.Contains(slices.Concat(theirs.Types, theirs.Interfaces), member) {
				names = append(names, name+" with "+member)
			}
		}
		for _, field := range ours.Fields {
			if !sameField(field, theirs.Fields.ForName(field.Name)) {
				names = append(names, name+"."+field.Name)
			}
		}
	}
	return names
}

func sameField(ours, theirs *ast.FieldDefinition) bool {
	return theirs != nil && theirs.Type.String() == ours.Type.String() &&
		!slices.ContainsFunc(ours.Arguments, func(a *ast.ArgumentDefinition) bool {
			other := theirs.Arguments.ForName(a.Name)
			return other == nil || other.Type.String() != a.Type.String()
		})
}

func TestGraphQLConformsToGitHubsSchema(t *testing.T) {
	f := setUp(t)
	schema := loadSchema(t)
	_, traffic := f.traffic()
	equal(t, len(traffic), 20)
	for _, e := range traffic {
		if err := validateGraphQL(schema, e.body); err != nil {
			t.Errorf("%s: %v", e.body, err)
		}
	}
	equal(t, foreign(githubtest.Schema(), schema), nil)

	// The controls. The first call is EnableAutoMerge.
	for right, wrong := range map[string]string{"expectedHeadOid": "expectedHead", "SQUASH": "FLATTEN", "GitObjectID": "Boolean"} {
		rejected(t, validateGraphQL(schema, strings.Replace(traffic[0].body, right, wrong, 1)), wrong)
	}
	invented := gqlparser.MustLoadSchema(&ast.Source{Input: `type Query { viewer: User! } type User { login: Int }`})
	equal(t, foreign(invented, schema), []string{"User.login"})
}
