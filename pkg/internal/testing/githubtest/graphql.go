package githubtest

import (
	_ "embed"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"
	"github.com/vektah/gqlparser/v2/validator"
)

//go:embed schema.graphql
var schemaSource string

// Schema returns the part of GitHub's GraphQL schema that the fake serves.
var Schema = sync.OnceValue(func() *ast.Schema { return gqlparser.MustLoadSchema(&ast.Source{Input: schemaSource}) })

type graphQLRequest struct {
	Query     string
	Variables map[string]any
}

// describeGraphQL names a request's root fields, for the log.
func describeGraphQL(body []byte) (fields string, mutation bool) {
	var in graphQLRequest
	if json.Unmarshal(body, &in) != nil {
		return "", false
	}
	doc, err := parser.ParseQuery(&ast.Source{Input: in.Query})
	if err != nil || len(doc.Operations) == 0 {
		return "", false
	}
	var names []string
	for _, selection := range doc.Operations[0].SelectionSet {
		if field, ok := selection.(*ast.Field); ok {
			names = append(names, field.Name)
		}
	}
	return strings.Join(names, " "), doc.Operations[0].Operation == ast.Mutation
}

// A resolver computes a field. Its result, like any field's value, is a scalar, an
// object with a __typename, a list, or a problem.
type resolver func(args object) any

// A problem becomes a null, and an entry in the answer's errors.
type problem struct {
	Type    string `json:"type,omitempty"`
	Message string `json:"message"`
}

func serveGraphQL(c *call) reply {
	var in graphQLRequest
	if !c.decode(&in) {
		return badJSON()
	}
	fail := func(message string) reply { return ok(object{"errors": []problem{{Message: message}}}) }
	doc, errs := gqlparser.LoadQueryWithRules(Schema(), in.Query, nil)
	if len(errs) > 0 {
		return fail(errs.Error())
	}
	if len(doc.Operations) != 1 {
		return fail("An operation name is required")
	}
	operation := doc.Operations[0]
	variables, err := validator.VariableValues(Schema(), operation, in.Variables)
	if err != nil {
		return fail(err.Error())
	}
	root := c.queryRoot()
	if operation.Operation == ast.Mutation {
		root = c.mutationRoot()
	}
	run := &execution{variables: variables}
	answer := object{"data": run.value(root, operation.SelectionSet)}
	if len(run.problems) > 0 {
		answer["errors"] = run.problems
	}
	return ok(answer)
}

// An execution picks what a validated query selects out of the resolvers' objects.
type execution struct {
	variables map[string]any
	problems  []problem
}

func (e *execution) value(v any, selections ast.SelectionSet) any {
	switch v := v.(type) {
	case problem:
		e.problems = append(e.problems, v)
		return nil
	case object:
		out := object{}
		e.selectInto(out, v, selections)
		return out
	case []any:
		out := make([]any, len(v))
		for i, item := range v {
			out[i] = e.value(item, selections)
		}
		return out
	}
	return v
}

func (e *execution) selectInto(out, from object, selections ast.SelectionSet) {
	for _, selection := range selections {
		switch s := selection.(type) {
		case *ast.Field:
			v := from[s.Name]
			if resolve, ok := v.(resolver); ok {
				v = resolve(s.ArgumentMap(e.variables))
			}
			out[s.Alias] = e.value(v, s.SelectionSet)
		case *ast.InlineFragment:
			if from.isA(s.TypeCondition) {
				e.selectInto(out, from, s.SelectionSet)
			}
		case *ast.FragmentSpread:
			if from.isA(s.Definition.TypeCondition) {
				e.selectInto(out, from, s.Definition.SelectionSet)
			}
		}
	}
}

func (o object) isA(typeName string) bool {
	return typeName == "" || slices.ContainsFunc(Schema().PossibleTypes[typeName], func(d *ast.Definition) bool {
		return d.Name == o["__typename"]
	})
}

// text is a string argument, or "" if it was left out.
func (o object) text(name string) string {
	s, _ := o[name].(string)
	return s
}

func (o object) input() object {
	input, _ := o["input"].(map[string]any)
	return input
}

// list is a list argument, whichever slice type gqlparser gave it.
func (o object) list(name string) (items []string) {
	check(json.Unmarshal(must(json.Marshal(o[name])), &items))
	return items
}
