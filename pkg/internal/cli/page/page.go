// Package page writes a report as one HTML file that needs no script and fetches
// nothing. It has what all such pages share: the frame, the styles and the charts.
//
// A command brings a template that defines "title" and "body", and draws a chart by
// handing a [Stack], a [Ranking] or [Columns] to the template of that name in lower case.
// Other people's text goes through [Line], here and in the terminal, and html/template
// keeps it from being markup.
package page

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/org/review/pkg/internal/base/text"
)

const maxLine = 300

var (
	//go:embed page.html
	frame string
	//go:embed page.css
	styles string
)

// A Layout is one command's part of a page.
type Layout struct {
	Markup, Styles string
	Funcs          template.FuncMap
}

// Write fills a layout with a report.
func Write[Report any](l Layout, report Report) ([]byte, error) {
	page, err := template.New("page").Funcs(template.FuncMap{
		"styles": func() template.CSS { return template.CSS(styles + l.Styles) },
		"line":   Line, "count": text.Count, "dollars": Dollars, "percent": Percent, "short": Short,
	}).Funcs(l.Funcs).Parse(frame + l.Markup)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = page.Execute(&out, report)
	return out.Bytes(), err
}

// Line keeps someone's text on one line of a bounded length.
func Line(s string) string { return text.Clip(text.Line(s), maxLine) }

// Dollars writes an amount above zero, and never rounds it to nothing.
func Dollars(usd float64) string {
	if usd < 0.005 {
		return "under 0.01 USD"
	}
	return fmt.Sprintf("%.2f USD", usd)
}

// Percent writes a part of a whole.
func Percent(part, whole int) string {
	if whole == 0 {
		return "n/a"
	}
	return fmt.Sprintf("%.0f%%", 100*float64(part)/float64(whole))
}

// Short writes 1,234,567 as 1.2M.
func Short(n int64) string {
	return strings.ReplaceAll(humanize.SIWithDigits(float64(n), 1, ""), " ", "")
}
