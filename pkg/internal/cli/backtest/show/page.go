package show

import (
	_ "embed"
	"html/template"

	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/cli/backtest"
	"github.com/org/review/pkg/internal/cli/page"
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
	return page.Write(page.Layout{Markup: markup, Styles: styles, Funcs: template.FuncMap{
		"prose":  func(s string) string { return text.Clip(text.Visible(text.Newlines(s)), maxProse) },
		"status": status, "duration": duration, "ratio": ratio, "blocked": blocked, "scored": scored, "location": render.Location,
		"outcomes": outcomes, "reasons": reasonBars, "tokens": tokenColumns, "time": timeColumns,
		"searched": searched, "group": group, "why": why, "quote": quote, "result": result,
		"dots": dots, "interval": interval, "meanCost": meanCost, "repeatWords": repeatWords,
	}}, r)
}
