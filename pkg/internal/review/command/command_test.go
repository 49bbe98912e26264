package command

import (
	"strings"
	"testing"

	"github.com/org/review/pkg/internal/base/text"
)

func TestParse(t *testing.T) {
	for body, want := range map[string]Command{
		"/rebuttal\r\nit is guarded\r\nabove": {Name: Rebuttal, Text: "it is guarded\nabove"},
		"   /rebuttal no":                     {Name: Rebuttal, Text: "no"},
		"/Rebuttal no":                        {Name: Rebuttal, Text: "no"},
		"/rebuttal: no":                       {Name: Rebuttal, Text: "no"},
		"/rebuttal\u00a0no":                   {Name: Rebuttal, Text: "no"},
		"/rebuttal":                           {Name: Rebuttal},
		"/retry":                              {Name: Retry},
		"/override 0123456789AB outage":       {Name: Override, SHA: "0123456789ab", Text: "outage"},
		"/override `0123456789ab`: outage":    {Name: Override, SHA: "0123456789ab", Text: "outage"},
		"/override 0123456 outage":            {Name: Override, Text: "0123456 outage"},
		"/pr-review 0123456789ab":             {Name: Review, SHA: "0123456789ab"},
		"/review":                             {Name: Review},
		"/rebuttal：不对":                        {Name: Rebuttal, Text: "不对"},
		"/override 0123456789ab：故障":           {Name: Override, SHA: "0123456789ab", Text: "故障"},
		"> Divides\r\n> \r\n> > by zero\r\n\r\n/rebuttal no": {Name: Rebuttal, Text: "no", Quote: "Divides\n\n> by zero"},
		">Divides\n/rebuttal no":                             {Name: Rebuttal, Text: "no", Quote: "Divides"},
		"> /retry\n\n/override 0123456789ab outage":          {Name: Override, SHA: "0123456789ab", Text: "outage", Quote: "/retry"},
		"> It says:\n/override 0123456789ab outage":          {},
		"> Divides\n\n> /rebuttal no":                        {},
		"> /rebuttal no\n\nI agree.":                         {},
		"> Divides\n\nTry\n/rebuttal no":                     {},
		"> Divides\n\n```\n/rebuttal no\n```":                {},
		"/rebuttals":                                         {},
		"see /rebuttal":                                      {},
		"> /rebuttal no":                                     {},
		"```\n/rebuttal no\n```":                             {},
		"`/rebuttal` no":                                     {},
		"/review-all":                                        {},
		"/my-review":                                         {},
	} {
		got, ok := Parse(body)
		if got != want || ok != (want.Name != "") {
			t.Errorf("Parse(%q) = %+v, %v; want %+v", body, got, ok, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("/override 0123456789ab why")
	f.Add(" /Rebuttal:\r\nx")
	f.Add("> a\n\n/rebuttal：b")
	f.Add(gmail + "\n/retry")
	f.Fuzz(func(t *testing.T, body string) {
		cmd, ok := Parse(body)
		if ok && !strings.Contains(body, "/") {
			t.Fatalf("%q is a command without a slash", body)
		}
		if _, ok := Parse("> " + strings.ReplaceAll(text.Newlines(body), "\n", "\n> ")); ok {
			t.Fatalf("%q is a command when quoted", body)
		}
		if cmd.SHA != "" && len(cmd.SHA) < 12 {
			t.Fatalf("%q names the short sha %q", body, cmd.SHA)
		}
	})
}
