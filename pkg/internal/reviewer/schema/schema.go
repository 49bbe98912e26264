// Package schema generates the JSON Schemas from the Go types. The files in
// schema/ are its output, and a test keeps them so.
package schema

import (
	"encoding/json"
	"reflect"
	"sync"

	"github.com/invopop/jsonschema"

	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/handoff"
	"github.com/org/review/pkg/verdict"
)

// Verdict returns the schema of a pass's answer, in the strict form that
// providers take: every property required, none added, no references.
var Verdict = sync.OnceValue(func() []byte {
	s := (&jsonschema.Reflector{DoNotReference: true, Anonymous: true}).Reflect(verdict.Verdict{})
	s.Version = ""
	return encode(s)
})

// Config returns the schema of config.yml, for editors.
func Config() []byte {
	reflector := jsonschema.Reflector{DoNotReference: true, Anonymous: true, RequiredFromJSONSchemaTags: true}
	return encode(reflector.Reflect(config.File{}))
}

// Report returns the schema of report.json. Later releases may add properties.
func Report() []byte {
	reflector := jsonschema.Reflector{Anonymous: true, ExpandedStruct: true, AllowAdditionalProperties: true}
	reflector.Namer = func(t reflect.Type) string {
		if t == reflect.TypeFor[review.Report]() {
			return "Results" // its own name is also the root's
		}
		return ""
	}
	reflector.Mapper = func(t reflect.Type) *jsonschema.Schema {
		if t == reflect.TypeFor[review.Status]() {
			return &jsonschema.Schema{Type: "string", Enum: []any{review.Accept, review.Reject, review.Failed}}
		}
		return nil
	}
	return encode(reflector.Reflect(handoff.Report{}))
}

// Named returns the schema of that name: verdict, config or report.
func Named(name string) []byte {
	return map[string]func() []byte{"verdict": Verdict, "config": Config, "report": Report}[name]()
}

func encode(s *jsonschema.Schema) []byte {
	data, _ := json.MarshalIndent(s, "", "  ") // a reflected schema always encodes
	return append(data, '\n')
}
