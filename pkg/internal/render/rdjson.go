package render

import "encoding/json"

var rdSeverities = [...]string{levelNote: "INFO", levelWarning: "WARNING", levelError: "ERROR"}

// The part of reviewdog's diagnostic format that we write.
type (
	rdResult struct {
		Source      rdSource       `json:"source"`
		Diagnostics []rdDiagnostic `json:"diagnostics"`
	}
	rdSource struct {
		Name string `json:"name"`
	}
	rdDiagnostic struct {
		Message     string         `json:"message"`
		Location    rdLocation     `json:"location"`
		Severity    string         `json:"severity"`
		Code        rdCode         `json:"code"`
		Suggestions []rdSuggestion `json:"suggestions,omitempty"`
	}
	rdLocation struct {
		Path  string  `json:"path"`
		Range rdRange `json:"range,omitzero"`
	}
	rdRange struct {
		Start rdPosition `json:"start"`
		End   rdPosition `json:"end"`
	}
	rdPosition struct {
		Line int32 `json:"line"`
	}
	rdCode struct {
		Value string `json:"value"`
	}
	rdSuggestion struct {
		Range rdRange `json:"range"`
		Text  string  `json:"text"`
	}
)

// RDJSON writes the outcome for reviewdog. That posts a message as Markdown, so
// the messages are made safe as our own comments are.
func RDJSON(v View) string {
	result := rdResult{Source: rdSource{toolName}, Diagnostics: []rdDiagnostic{}}
	for _, d := range v.diagnostics() {
		lines := rdRange{rdPosition{int32(d.Line)}, rdPosition{int32(d.EndLine)}}
		out := rdDiagnostic{Location: rdLocation{d.Path, lines}, Severity: rdSeverities[d.level], Code: rdCode{d.rule}}
		fix := d.Suggestion
		if words, replacement, ok := ExactFix(d.Finding); ok {
			fix, out.Suggestions = words, []rdSuggestion{{lines, replacement}}
		}
		out.Message = paragraphs(title(d.Finding), Prose(d.Explanation), labelled("Fix", Prose(fix)))
		result.Diagnostics = append(result.Diagnostics, out)
	}
	data, _ := json.MarshalIndent(result, "", "  ") // the types are plain
	return string(data) + "\n"
}
