package show

import (
	"bytes"
	_ "embed"
	"html/template"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/cli/backtest"
	"github.com/org/review/pkg/internal/render"
)

const maxProse = 4000

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	styles string
)

// Page writes the report as one HTML file.
func Page(r backtest.Report) ([]byte, error) {
	page, err := template.New("page").Funcs(template.FuncMap{
		"styles":     func() template.CSS { return template.CSS(styles) },
		"prose":      func(s string) string { return text.Clip(text.Visible(text.Newlines(s)), maxProse) },
		"tokenCount": func(n int64) string { return strings.ReplaceAll(humanize.SIWithDigits(float64(n), 1, ""), " ", "") },
		"dollars":    dollars, "line": line, "status": status, "duration": duration, "percent": percent, "ratio": ratio,
		"blocked": blocked, "scored": scored, "count": text.Count, "location": render.Location,
		"outcomes": outcomes, "reasons": reasonBars, "tokens": tokenColumns, "time": timeColumns,
		"searched": searched, "group": group, "why": why, "quote": quote, "result": result,
		"dots": dots, "interval": interval, "meanCost": meanCost, "repeatWords": repeatWords,
	}).Parse(markup)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = page.Execute(&out, r)
	return out.Bytes(), err
}
