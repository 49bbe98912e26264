package stats

import (
	_ "embed"
	"fmt"
	"html/template"
	"slices"
	"strings"

	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/cli/page"
)

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	styles string
)

// Page writes the report as one HTML file.
func Page(r Report) ([]byte, error) {
	return page.Write(page.Layout{Markup: markup, Styles: styles, Funcs: template.FuncMap{
		"period": period, "fates": fates, "waysOut": waysOut, "causes": causes, "rules": rules, "paths": paths, "costliest": costliest,
		"cost": cost, "costWords": costWords, "toGreen": toGreen, "span": span, "tables": tables, "weekly": weekly, "result": result,
		"organization": organization, "nothing": func() string { return nothing },
	}}, r)
}

func weekly(r Report) []page.Columns {
	return []page.Columns{
		byWeek(r, "Pull requests", func(f Figures) []page.Part {
			return []page.Part{page.Count(red, "blocked", f.Blocked), page.Count(blue, "never blocked", f.Reviewed-f.Blocked)}
		}),
		byWeek(r, "Blockers cleared", func(f Figures) []page.Part { return waysOut(f.Blockers).Parts }),
		byWeek(r, "FAILED runs", func(f Figures) []page.Part { return []page.Part{page.Count(amber, "failed", f.FailedRuns)} }),
		byWeek(r, "Tokens", func(f Figures) []page.Part {
			return []page.Part{
				{Class: blue, Label: "with a price", Value: float64(f.Usage.Tokens() - f.Usage.Unpriced)},
				{Class: grey, Label: "without a price", Value: float64(f.Usage.Unpriced)},
			}
		}),
	}
}

func byWeek(r Report, title string, parts func(Figures) []page.Part) page.Columns {
	present := func(f Figures) []page.Part {
		return slices.DeleteFunc(parts(f), func(p page.Part) bool { return p.Value <= 0 })
	}
	chart := page.Columns{Title: title, First: r.Weeks[0].Start, Legend: present(r.Total)}
	if len(r.Weeks) > 1 {
		chart.Last = r.Weeks[len(r.Weeks)-1].Start
	}
	for _, w := range r.Weeks {
		column := page.Column{Parts: present(w.Figures)}
		var words []string
		for _, p := range column.Parts {
			words = append(words, page.Short(int64(p.Value))+" "+p.Label)
		}
		column.Label = fmt.Sprintf("Week of %s: %s", w.Start, strings.Join(words, ", "))
		chart.Top, chart.Columns = max(chart.Top, column.Total()), append(chart.Columns, column)
	}
	chart.TopWords = page.Short(int64(chart.Top))
	return chart
}

// result is a pull request's story in a few words.
func result(p Pull) string {
	switch {
	case p.Fate == Green:
		return "green after " + toGreen(p.Rounds, p.Seconds)
	case p.Fate != "":
		return "blocked, " + string(p.Fate)
	case p.Reviewed > 0:
		return "passed"
	case p.FailedRuns > 0:
		return text.Count(p.FailedRuns, "FAILED run")
	}
	return "no verdict"
}
