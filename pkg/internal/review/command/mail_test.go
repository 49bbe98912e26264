package command

import (
	"strings"
	"testing"
)

const (
	mailed       = "Codex Review: REJECT\n\nMAILED divides by zero.\n\n```\n/override 0123456789ab <reason>\n```\n"
	quotedMail   = "> Codex Review: REJECT\n>\n> MAILED divides by zero.\n> /override 0123456789ab <reason>\n"
	quotedFooter = ">\n> —\n> Reply to this email directly, view it on GitHub\n> <https://github.example/org/app/pull/1>, or unsubscribe.\n> You are receiving this because you authored the thread.Message ID:\n> ***@***.***>\n>\n"
	gmail        = "On Fri, Dec 25, 2026 at 8:43 PM github-actions[bot] ***@***.***>\nwrote:\n\n" + quotedMail + quotedFooter
)

// mails is what mail programs put below a reply.
var mails = []string{
	gmail,
	"On Fri, Dec 25, 2026 at 8:43 PM github-actions[bot] <\nnotifications@github.com> wrote:\n\n" + quotedMail,
	"On Fri, Dec 25, 2026 at 8:43 PM github-actions[bot] ***@***.***> wrote:\n" + mailed,
	"On 25/12/2026 20:43, github-actions[bot] wrote:\n" + quotedMail + "\nAda Example\nExample Ltd",
	"On Tue, github-actions wrote:\n" + quotedMail,
	"github-actions[bot] ***@***.***> writes:\n\n" + quotedMail,
	"Sent from my iPhone\n\n> On Dec 25, 2026, at 20:43, github-actions[bot] ***@***.***> wrote:\n> \n" + quotedMail,
	"Am Fr., 25. Dez. 2026 um 20:43 Uhr schrieb github-actions[bot] <\n***@***.***>:\n\n" + quotedMail,
	"Von meinem iPhone gesendet\n\ngithub-actions[bot] ***@***.***> schrieb am Fr., 25. Dez.\n2026, 20:43:\n\n" + quotedMail,
	"Le ven. 25 déc. 2026 à 20:43, github-actions[bot] ***@***.***> a\nécrit\u00a0:\n\n" + quotedMail,
	"El vie, 25 dic 2026 a las 20:43, github-actions[bot] escribió:\n\n" + quotedMail,
	"2026年12月25日(金) 20:43 github-actions[bot] ***@***.***>:\n\n" + quotedMail,
	"发自我的iPhone\n\ngithub-actions[bot] ***@***.***> 于2026年12月25日周五 20:43写道：\n\n" + quotedMail,
	"пт, 25 дек. 2026 г. в 20:43, github-actions[bot] ***@***.***>:\n\n" + quotedMail,
	"Get Outlook for iOS<https://aka.example/o0ukef>\n________________________________\nFrom: github-actions[bot] ***@***.***>\nSent: Friday, December 25, 2026 8:43:00 PM\nTo: org/app ***@***.***>\nSubject: Re: [org/app] Add Mean (PR #1)\n\n" + mailed,
	"*From:* github-actions[bot]\n*Sent:* 25 December 2026 20:43\n\n" + mailed,
	"-----Ursprüngliche Nachricht-----\nVon: github-actions[bot] ***@***.***>\nGesendet: Freitag, 25. Dezember 2026 20:43\n\n" + mailed,
	"Saatja: github-actions[bot] ***@***.***>\nSaadetud: 25. detsember 2026 20:43\n\n" + mailed,
	"-------- Original Message --------\n" + mailed,
	quotedMail + quotedFooter,
	"github-actions[bot] left a comment (org/app#1)\n" + mailed,
	"—\nReply to this email directly, view it on GitHub, or unsubscribe.\nYou are receiving this because you were mentioned.",
	"-- \nAda Example\n\n" + gmail,
	"Sent from my Pixel 9",
	"Sent with Proton Mail secure email.",
}

// reasons look a little like mail, and are a person's own.
var reasons = []string{
	"It is guarded since 2024",
	"The docs say:\n\n> Mean needs one value or more.",
	"On line 12 the maintainer wrote:\n> never empty",
	"On 3 March 2024 the maintainer wrote:\n> never empty\n\nSo it holds.",
	"At 12:30 the log says:\n> 3 values",
	"From: 1\nTo: 5",
	"Sent from my handler, the request always has a body.",
	"It parses this:\n```\nFrom: Ada <ada@example.com>\nOn 1/2/26 10:00, Ada <ada@example.com> wrote:\n-- \n```",
	"One.\n\n---\n\nTwo.",
}

func TestAMailIsNoPartOfTheReason(t *testing.T) {
	for opening, bare := range map[string]Command{
		"/rebuttal": {Name: Rebuttal}, "/retry": {Name: Retry},
		"/override 0123456789ab": {Name: Override, SHA: "0123456789ab"}, "/review 0123456789ab": {Name: Review, SHA: "0123456789ab"},
	} {
		for _, mail := range append([]string{""}, mails...) {
			for _, reason := range append([]string{""}, reasons...) {
				body, want := strings.ReplaceAll(opening+" "+reason+"\n\n"+mail, "\n", "\r\n"), bare
				want.Text = reason
				if got, _ := Parse(body); got != want {
					t.Fatalf("Parse(%q) = %+v, want %+v", body, got, want)
				}
			}
		}
	}
}

func TestWhereAMailStands(t *testing.T) {
	for body, want := range map[string]Command{
		"/rebuttal guarded since 2024\n" + gmail:               {Name: Rebuttal, Text: "guarded since 2024"},
		"/rebuttal see\n```go\nif n == 0 {\n\n" + gmail:        {Name: Rebuttal, Text: "see\n```go\nif n == 0 {"},
		gmail + "\n/rebuttal no":                               {Name: Rebuttal, Text: "no"},
		quotedMail + quotedFooter + "\n/rebuttal no":           {Name: Rebuttal, Text: "no"},
		"Thanks.\n\n" + gmail:                                  {},
		gmail:                                                  {},
		"Ada <ada@example.com> wrote:\n\n/review 0123456789ab": {},
	} {
		if got, ok := Parse(body); got != want || ok != (want.Name != "") {
			t.Errorf("Parse(%q) = %+v, %v; want %+v", body, got, ok, want)
		}
	}
}

// FuzzMail puts any words above a quoted notification, which must stay out of the command.
func FuzzMail(f *testing.F) {
	for _, s := range append(reasons, mails...) {
		f.Add(strings.ReplaceAll(s, "MAILED", ""))
	}
	f.Fuzz(func(t *testing.T, words string) {
		cmd, ok := Parse("/rebuttal " + words + "\n\n" + gmail)
		if !ok || !strings.Contains(words, "MAILED") && strings.Contains(cmd.Text+cmd.Quote, "MAILED") {
			t.Fatalf("%q gave %+v", words, cmd)
		}
	})
}
