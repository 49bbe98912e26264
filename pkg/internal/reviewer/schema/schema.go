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

// strict reflects a model's answer in the form that providers take: every property
// required, none added, no references.
func strict[T verdict.Verdict | verdict.Weighings]() *jsonschema.Schema {
	s := (&jsonschema.Reflector{DoNotReference: true, Anonymous: true}).Reflect(new(T))
	s.Version = ""
	return s
}

// Verdict returns the schema that a pass is given. A model writes in the schema's
// order, so the findings come first, and the verdict that rests on them last.
var Verdict = sync.OnceValue(func() []byte {
	s := strict[verdict.Verdict]()
	s.Required = []string{"read_proof", "tried", "prior_findings", "blocking_issues", "followup_recommendations", "rebuttal_response", "summary", "assessment", "verdict"}
	for _, name := range s.Required {
		_ = s.Properties.MoveToBack(name) // a test finds a name that is wrong
	}
	s.Properties.Value("blocking_issues").Items.Properties.Value("severity").Enum = []any{verdict.Blocker}
	s.Properties.Value("followup_recommendations").Items.Properties.Value("severity").Enum = []any{verdict.Important, verdict.Nit}
	return encode(s)
})

// AnyVerdict is Verdict with every severity in both lists. An answer is checked against
// this one: a blocker that a model calls important is a blocker, and needs no repair.
var AnyVerdict = sync.OnceValue(func() []byte { return encode(strict[verdict.Verdict]()) })

// Weighing returns the schema of the weighing's answer.
var Weighing = sync.OnceValue(func() []byte { return encode(strict[verdict.Weighings]()) })

// Config returns the schema of config.yml, for editors.
func Config() []byte {
	reflector := jsonschema.Reflector{DoNotReference: true, Anonymous: true, RequiredFromJSONSchemaTags: true}
	s := reflector.Reflect(config.File{})
	inputs := s.Properties.Value("inputs")
	inputs.Properties, inputs.AdditionalProperties = jsonschema.NewProperties(), jsonschema.FalseSchema
	for _, input := range config.Describe() {
		if input.InFile {
			inputs.Properties.Set(input.Name, &jsonschema.Schema{Description: input.Help})
		}
	}
	return encode(s)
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

// Named returns the schema of that name: verdict, weighing, config or report.
func Named(name string) []byte {
	return map[string]func() []byte{"verdict": Verdict, "weighing": Weighing, "config": Config, "report": Report}[name]()
}

func encode(s *jsonschema.Schema) []byte {
	data, _ := json.MarshalIndent(s, "", "  ") // a reflected schema always encodes
	return append(data, '\n')
}
