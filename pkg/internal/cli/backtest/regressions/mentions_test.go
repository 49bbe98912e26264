package regressions

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"
)

// read lists a message's mentions in short, as "named #12, mentioned abc1234".
func read(message string) string {
	title, body, _ := strings.Cut(message, "\n")
	var words []string
	for _, m := range mentions("Org/App", title, body) {
		words = append(words, fmt.Sprint(cmp.Or(m.kind, "mentioned"), " ", cmp.Or(m.commit, fmt.Sprint("#", m.number))))
	}
	return strings.Join(words, ", ")
}

func TestWhatATextSaysOfAnEarlierChange(t *testing.T) {
	for want, messages := range map[string][]string{
		"named #12": {
			"Fix a regression from #12",
			"Do not hang on an empty cart, regression in #12",
			"Cart\nThe totals regressed in https://github.com/org/app/pull/12/files#diff-1.",
			"Cart\nFixes a crash that was\r\nintroduced by org/app#12.",
			"Cart\nA bug introduced in [the rewrite](https://github.com/org/app/pull/12).",
			"Cart\nPR#12 introduced a nasty leak.",
			"Cart\nThe new cache (#12) accidentally broke logins.",
			"Cart\nExports are broken since the change in PR #12.",
			"Cart\nI bisected it to app#12.",
			"Fix the totals\nThey are off by one. This was introduced in #12.",
		},
		"named abc1234": {
			"Cart\nThe total is wrong\nFixes: abc1234 (\"Add coupons\")",
			"Cart\nRegressed in `abc1234`.",
			"Cart\nA panic caused by https://github.com/org/app/commit/abc1234",
		},
		"reverted #12": {
			"Undo\nReverts Org/App#12",
			`Revert "Add coupons (#12)"`,
			"fix(cart): revert add coupons (#12)",
			"fix: round the total, revert #12",
			"Undo\n## Summary\nThis PR partially reverts #12.",
		},
		"reverted abc1234":           {"Undo\n\nThis reverts commit abc1234.", "Undo\n* Revert it\nThis reverts commit abc1234, since it hangs."},
		"reverted #12, reverted #13": {"Undo\nReverts #12 and #13"},
		"mentioned #3, reverted #12": {`Revert "Follow up on #3 (#12)"`},
		"named #12, mentioned #13":   {"Cart\nA regression from #12, as reported in #13."},
		"named #99":                  {"Release\n" + strings.Repeat("- A feature (#1)\n", 10) + "- Mend a regression from #99"},
		"mentioned #12": {
			"Fix a regression (#12)",
			"Add a regression test for #12",
			"Cart\nFixes: #12",
			"Cart\nThis is not a regression from #12.",
			"Cart\nIt wasn't broken by #12.",
			"Cart\nIs it a regression from #12?",
			"Cart\nThis should prevent regressions from #12.",
			"Cart\nUses the error type that we finally got introduced in #12.",
			"Speed up the cache\nIt was introduced in #12.",
			"Cart\nBroken out of #12.",
			"Cart\n#12 broke this up into two.",
			"Cart\n#12 introduced a setting.",
			"Cart\nWe can revert #12 next year.",
			"Cart\nRestores what was reverted in #12.",
		},
		"": {
			"Cart\nA regression from other/app#12, or https://github.com/other/app/pull/12.",
			"Cart\nA regression in https://github.com/org/app/issues/12.",
			"Cart\n<!-- for example: a regression from #12 -->\n> Reverts #12\n```\nbroken by #12\n```",
			"Bump left-pad\n<details><summary>Notes</summary>Fix a regression from #12</details>",
		},
	} {
		for _, message := range messages {
			if got := read(message); got != want {
				t.Errorf("%q: got %q, want %q", message, got, want)
			}
		}
	}
}

func TestTheQuoteIsTheSentenceThatSaysSo(t *testing.T) {
	got := mentions("org/app", "Cart", "Hello. It regressed\nin #12, sadly. Thanks.\nSigned-off-by: Someone")
	if want := "It regressed in #12, sadly"; len(got) != 1 || got[0].quote != want {
		t.Errorf("got %+v, want %q", got, want)
	}
}

func FuzzMentions(f *testing.F) {
	f.Add(`Revert "a (#12)"`, "This reverts commit abc1234, and #3. A bug caused by https://h/org/app/pull/4")
	f.Add("Fix", strings.Repeat("é", 99)+" #1 broke "+strings.Repeat("é", 99))
	f.Fuzz(func(t *testing.T, title, body string) {
		for _, m := range mentions("org/app", title, body) {
			if (m.number > 0) == (len(m.commit) >= shortID) || !utf8.ValidString(m.quote) {
				t.Errorf("got %+v", m)
			}
		}
	})
}
