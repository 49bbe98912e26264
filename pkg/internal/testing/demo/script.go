package main

import (
	"regexp"
	"strings"

	"github.com/org/review/pkg/internal/testing/modeltest"
	"github.com/org/review/pkg/verdict"
)

const (
	cart = `package shop

// Total is the price of the items, in cents.
func Total(prices []int) int {
	total := 0
	for _, price := range prices {
		total += price
	}
	return total
}
`
	coupon = `
// Charge is what the customer pays after a coupon.
func Charge(prices []int, coupon int) int {
`
	bug   = "\treturn Total(prices) - coupon"
	fix   = "\treturn max(Total(prices)-coupon, 0)"
	buggy = coupon + bug + "\n}\n"
	fixed = coupon + fix + "\n}\n"
)

var priorID = regexp.MustCompile(`(?m)^\{"id":"(\w+)"`)

// script stands in for the model. It has Codex read the file, and picks one of two
// prepared answers by whether the bug's line is in it.
func script(r modeltest.Request) modeltest.Reply {
	if r.IsWeighing() {
		weighings := modeltest.Upheld(r)
		weighings[0].Trigger = "A customer uses a coupon that is worth more than the cart."
		weighings[0].Reproduction = "Charge([]int{500}, 2000) // -1500"
		return modeltest.Weigh(r, weighings)
	}
	if r.Turn == 0 {
		return modeltest.Read("tree/cart.go")
	}
	hasBug := strings.Contains(r.Outputs[0], strings.TrimSpace(bug))
	adversarial := strings.Contains(r.Prompt, "# Your pass: adversarial")
	if hasBug {
		return modeltest.Honest(r, rejection(adversarial))
	}
	v := modeltest.Approval()
	v.Summary = "`Charge` now stops at zero."
	v.Assessment.MergeAdvice = "Safe to merge."
	for _, id := range priorID.FindAllStringSubmatch(r.Prompt, -1) {
		v.PriorFindings = append(v.PriorFindings, verdict.PriorFinding{ID: id[1], Status: verdict.Fixed, Reason: "The result is clamped at zero."})
	}
	if adversarial {
		v.Summary = "No coupon makes the charge negative any more."
		v.FollowupRecommendations = []verdict.Finding{{
			Title: "No test covers a coupon above the total", Severity: verdict.Important, Category: verdict.Tests,
			Path: "cart.go", Line: 14, EndLine: 14, Evidence: fix,
			Explanation: "Nothing would fail if the clamp were removed.", Suggestion: "Test `Charge([]int{500}, 2000)`.",
		}}
	}
	return modeltest.Honest(r, v)
}

func rejection(adversarial bool) verdict.Verdict {
	v := modeltest.Rejection(verdict.Finding{
		Title: "A coupon above the total makes the charge negative", Severity: verdict.Blocker, Category: verdict.Correctness,
		Path: "cart.go", Line: 14, EndLine: 14, Evidence: bug,
		Explanation: "With a cart of 500 cents and a coupon of 2000, `Charge` returns -1500, so the shop pays the customer.",
		Suggestion:  "Stop at zero.\n```suggestion\n" + fix + "\n```",
	})
	v.Summary = "Adds `Charge`, which subtracts a coupon without a lower bound."
	if adversarial {
		v.Summary = "A customer can pick a cheap item and a large coupon to be paid."
	}
	v.Assessment = verdict.Assessment{Effort: 1, Risk: verdict.High, MergeAdvice: "Do not merge until the charge is bounded."}
	return v
}
