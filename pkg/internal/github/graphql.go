package github

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/org/review/pkg/internal/review"
)

// variables holds every variable that our queries declare.
type variables struct {
	ID     string   `json:"id,omitempty"`
	IDs    []string `json:"ids,omitempty"`
	Head   string   `json:"head,omitempty"`
	Owner  string   `json:"owner,omitempty"`
	Name   string   `json:"name,omitempty"`
	Branch string   `json:"branch,omitempty"`
	After  string   `json:"after,omitempty"`
	Number int      `json:"number,omitempty"`
	// CommentsAfter is the cursor within one review thread.
	CommentsAfter string `json:"commentsAfter,omitempty"`
}

type graphQLError struct{ Type, Message string }

type graphQLErrors []graphQLError

func (errs graphQLErrors) refusal() *refusal {
	r := &refusal{status: http.StatusOK}
	for _, e := range errs {
		r.message += e.Message + "\n"
		r.forbidden = r.forbidden || e.Type == "FORBIDDEN" || e.Type == "INSUFFICIENT_SCOPES"
	}
	return r
}

// graphQL decodes an operation's data into out, unless that is nil. Any error in
// the answer fails the whole of it.
func (c *Client) graphQL(ctx context.Context, query string, vars variables, out any) error {
	req, err := c.rest.NewRequest(http.MethodPost, c.graphQLURL, struct {
		Query     string    `json:"query"`
		Variables variables `json:"variables"`
	}{query, vars})
	if err != nil {
		return err
	}
	if strings.HasPrefix(query, "query") {
		ctx = repeatable(ctx)
	}
	var answer struct {
		Data   *json.RawMessage
		Errors graphQLErrors
	}
	if _, err := c.rest.Do(ctx, req, &answer); err != nil {
		return err
	}
	switch {
	case len(answer.Errors) > 0:
		return answer.Errors.refusal()
	case answer.Data == nil:
		return errors.New("it has neither data nor errors")
	case out == nil:
		return nil
	}
	return json.Unmarshal(*answer.Data, out)
}

type pageInfo struct {
	HasNextPage bool
	EndCursor   string
}

const actorFragment = `
fragment actor on Actor { __typename login ... on User { databaseId } ... on Bot { databaseId } }`

type actor struct {
	Type       string `json:"__typename"`
	Login      string
	DatabaseID int64
}

// user spells a bot's login as REST does; GraphQL mostly leaves the suffix off.
func (a actor) user() review.User {
	login, bot := strings.CutSuffix(a.Login, "[bot]")
	if bot = bot || a.Type == "Bot"; bot {
		login += "[bot]"
	}
	return review.User{ID: a.DatabaseID, Login: login, Bot: bot}
}
