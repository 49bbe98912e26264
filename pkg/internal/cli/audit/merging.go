package audit

import (
	"cmp"
	"slices"
	"strings"

	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/github"
)

func (a *audit) checkQueue() []Finding {
	switch {
	case a.queue.err != nil:
		return unseen(a.queue.err)
	case !a.queue.value:
		return fine("%s has no merge queue", a.DefaultBranch)
	}
	var found []Finding
	if !slices.ContainsFunc(a.gates, (*candidate).answersQueue) {
		found = hole("%s has a merge queue, and the review does not run in it", a.DefaultBranch).
			fix("add merge_group to the workflow's `on`; a review in stages needs another workflow for it, whose one job has the same name")
	}
	found = append(found, a.eachGate(a.signingKey)...)
	first, _ := secretsIn(a.gates[0].key())
	for _, c := range a.gates[1:] {
		if own, _ := secretsIn(c.key()); len(found) == 0 && !slices.Equal(own, first) {
			found = hole("%s and %s sign with different keys", a.gates[0], c).fix("give both the same signing-key")
		}
	}
	return orFine(found, "the review runs in the merge queue, and has a key to sign with")
}

func (c *candidate) answersQueue() bool {
	f, triggered := c.workflow.On[mergeGroup]
	return triggered && c.stage() == config.StageAll && (f.Types == nil || slices.Contains(f.Types, "checks_requested"))
}

func (c *candidate) key() string {
	return cmp.Or(c.review.input("signing-key"), c.review.input("api-key"))
}

func (a *audit) signingKey(c *candidate) []Finding {
	const add = "run `openssl rand -hex 32 | gh secret set CODEX_REVIEW_SIGNING_KEY`, and give that secret as signing-key"
	own, derived := a.given(c, "signing-key"), a.given(c, "api-key")
	switch {
	case own.Status == Fine:
		return nil
	case derived.Status == Fine && c.review.input("base-url") == "": // the providers' own keys are long enough
		return nil
	case own.Status == Unknown:
		return []Finding{own}
	case derived.Status == Unknown:
		return []Finding{derived}
	case derived.Status == Fine:
		return unknown("%s signs with a key derived from api-key, if that has 32 characters or more", c).fix(add)
	}
	return hole("%s has no key to sign with, so the queue cannot trust an acceptance: %s, and %s", c, own.Message, derived.Message).fix(add)
}

// given says whether an input has a value when the job runs, other than the job's token.
func (a *audit) given(c *candidate, input string) Finding {
	names, other := secretsIn(c.review.input(input))
	switch {
	case slices.ContainsFunc(names, func(name string) bool { return slices.Contains(a.secrets.value, name) }):
		return Finding{Status: Fine}
	case other && input == "github-token": // an App's, made by an earlier step
		return Finding{Status: Fine}
	case other:
		return unknown("the %s of %s is not plainly a secret", input, c).fix("write it as ${{ secrets.NAME }}")[0]
	case names == nil:
		return hole("%s is not set", input)
	case a.secrets.err != nil:
		return unseen(a.secrets.err)[0]
	case !c.Environment.IsZero():
		return unknown("%s may get %s from its environment, whose secrets the audit does not list", c, names[0]).fix("check that it is there")[0]
	}
	return hole("the secret %s does not exist", strings.Join(names, " or "))
}

func (c *candidate) hasOwnToken() bool {
	names, other := secretsIn(c.review.input("github-token"))
	return names != nil || other
}

func (a *audit) checkAutoMerge() []Finding {
	used := false
	found := a.eachGate(func(c *candidate) []Finding {
		if toggleOf(c.review.input("auto-merge")) == off {
			return nil
		}
		used = true
		return append(a.mergeSettings(), a.mergeToken(c)...)
	})
	if !used {
		return fine("the review does not use it")
	}
	return orFine(found, "the repository allows squash auto-merge")
}

func (a *audit) mergeSettings() (found []Finding) {
	const allow = "run `gh repo edit --enable-auto-merge --enable-squash-merge`"
	switch {
	case a.AutoMerge == nil || a.Squash == nil:
		found = unknown("this token may not see whether auto-merge is allowed").fix("run the audit with a token that can write")
	case !*a.AutoMerge:
		found = hole("the workflow has auto-merge, which the repository does not allow").fix(allow)
	case !*a.Squash:
		found = hole("auto-merge squashes, which the repository does not allow").fix(allow)
	}
	if a.rules.err != nil {
		found = append(found, unseen(a.rules.err)...)
	}
	for _, rule := range a.rulesOf(github.RulePullRequest) {
		if methods := rule.Parameters.MergeMethods; methods != nil && !slices.Contains(methods, "squash") {
			found = append(found, hole("auto-merge squashes, which %s does not allow", a.describe(demand{ruleset: rule.RulesetID})).
				fix("add squash to its merge methods")...)
		}
	}
	return found
}

func (a *audit) mergeToken(c *candidate) []Finding {
	if a.queue.value {
		switch token := a.given(c, "github-token"); token.Status {
		case Unknown:
			return []Finding{token}
		case Hole:
			return hole("%s adds to the merge queue with the job's token, which starts no check there: %s", c, token.Message).
				fix("give an App's or a machine account's token as github-token")
		}
	}
	switch granted := c.granted(); {
	case c.hasOwnToken():
	case granted == nil:
		return unknown("%s declares no permissions, and auto-merge needs `contents: write`", c).fix("declare them")
	case !granted.writesContents:
		return hole("%s lacks `contents: write`, which auto-merge needs", c).fix("add it to the job's permissions")
	}
	return nil
}
