package github_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"

	"github.com/org/review/pkg/internal/testing/testbed"
)

// An exchange is a request, below the API's root, and its answer.
type exchange struct {
	method, target, body string
	status               int
	answer               string
	header, answerHeader http.Header
}

// description is GitHub's OpenAPI description. The whole is too slow to load, so
// each path is cut out of it when first needed.
type description struct {
	Paths      map[string]json.RawMessage
	Components map[string]map[string]json.RawMessage
	loaded     map[string]*openapi3.T
}

func loadDescription(t *testing.T) *description {
	if testing.Short() {
		t.Skip("the description takes seconds to load")
	}
	d := &description{loaded: map[string]*openapi3.T{}}
	succeeds(t, json.Unmarshal(must(os.ReadFile(filepath.Join(testbed.Path(t, "openapi"), "generated", "api.github.com.json"))), d))
	return d
}

// match finds the template that fits a path with the fewest parameters.
func (d *description) match(path string) (best string, params map[string]string) {
	segments := strings.Split(path, "/")
	if before, ref, found := strings.Cut(path, "/matching-refs/"); found { // a ref is one parameter, slashes and all
		segments = append(strings.Split(before, "/"), "matching-refs", ref)
	}
	for template := range d.Paths {
		parts, found := strings.Split(template, "/"), map[string]string{}
		// A comparison is described twice, once with two parameters in one segment.
		fits := len(parts) == len(segments) && !strings.Contains(template, "}...{")
		for i := 0; fits && i < len(parts); i++ {
			if strings.HasPrefix(parts[i], "{") {
				found[strings.Trim(parts[i], "{}")] = segments[i]
			} else {
				fits = parts[i] == segments[i]
			}
		}
		if fits && (best == "" || len(found) < len(params)) {
			best, params = template, found
		}
	}
	return best, params
}

var reference = regexp.MustCompile(`"\$ref":\s*"#/components/(\w+)/([^"]+)"`)

func (d *description) cut(template string) *openapi3.T {
	if d.loaded[template] != nil {
		return d.loaded[template]
	}
	components := map[string]map[string]json.RawMessage{}
	for queue := []json.RawMessage{d.Paths[template]}; len(queue) > 0; queue = queue[1:] {
		for _, m := range reference.FindAllSubmatch(queue[0], -1) {
			kind, name := string(m[1]), string(m[2])
			if components[kind] == nil {
				components[kind] = map[string]json.RawMessage{}
			}
			if components[kind][name] == nil {
				components[kind][name] = d.Components[kind][name]
				queue = append(queue, components[kind][name])
			}
		}
	}
	d.loaded[template] = must(openapi3.NewLoader().LoadFromData(fmt.Appendf(nil,
		`{"openapi":"3.0.3","paths":{%q:%s},"components":%s}`, template, d.Paths[template], must(json.Marshal(components)))))
	return d.loaded[template]
}

// closeSchema makes an unknown property an error. GitHub ignores one, so a
// misspelt name would otherwise do nothing, silently.
func closeSchema(ref *openapi3.SchemaRef) {
	if ref == nil {
		return
	}
	if len(ref.Value.Properties) > 0 {
		ref.Value.AdditionalProperties.Has = new(false)
	}
	for _, property := range ref.Value.Properties {
		closeSchema(property)
	}
	closeSchema(ref.Value.Items)
}

func (d *description) validate(ctx context.Context, e exchange) error {
	req := httptest.NewRequest(e.method, e.target, strings.NewReader(e.body))
	req.Header = e.header
	template, params := d.match(req.URL.EscapedPath())
	if template == "" || d.cut(template).Paths.Value(template).GetOperation(e.method) == nil {
		return fmt.Errorf("%s %s is not described", e.method, req.URL.Path)
	}
	spec := d.cut(template)
	item := spec.Paths.Value(template)
	operation := item.GetOperation(e.method)
	for name := range req.URL.Query() {
		if operation.Parameters.GetByInAndName("query", name) == nil {
			return fmt.Errorf("the parameter %q is not described", name)
		}
	}
	if operation.RequestBody != nil {
		closeSchema(operation.RequestBody.Value.Content.Get("application/json").Schema)
	}
	// The description leaves out many refusals, but no success.
	options := &openapi3filter.Options{IncludeResponseStatus: e.status < 300, SkipSettingDefaults: true}
	options.WithCustomSchemaErrorFunc(func(err *openapi3.SchemaError) string { return fmt.Sprint(err.JSONPointer(), " ", err.Reason) })
	in := &openapi3filter.RequestValidationInput{
		Request: req, PathParams: params, Options: options,
		Route: &routers.Route{Spec: spec, Path: template, PathItem: item, Method: e.method, Operation: operation},
	}
	if err := openapi3filter.ValidateRequest(ctx, in); err != nil {
		return err
	}
	return openapi3filter.ValidateResponse(ctx, &openapi3filter.ResponseValidationInput{
		RequestValidationInput: in, Options: options, Status: e.status,
		Header: e.answerHeader, Body: io.NopCloser(bytes.NewBufferString(e.answer)),
	})
}
