package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/github"
	"github.com/org/review/pkg/internal/review/publish"
)

func (a *audit) checkRequired() []Finding {
	if len(a.ours) == 0 {
		if a.noRules != nil {
			return hole("nothing can require %s: %v", quoted(a.gates[0].wanted()), github.ErrNotOnPlan).fix("%s", fault.From(a.noRules).Hint)
		}
		if err := cmp.Or(a.rules.err, a.protection.err); err != nil {
			return unseen(err)
		}
		if found := a.elsewhere(); found != nil {
			return found
		}
		return hole("nothing requires %s on %s", quoted(a.gates[0].wanted()), a.name).
			fix("add it to an active ruleset; `review init` writes one, and prints the command")
	}
	first := a.ours[0]
	return orFine(a.eachGate(a.unrequiredLegs), "%s requires %q", a.describe(first), cmp.Or(first.Context, first.workflow.Path))
}

func (a *audit) requires(name string) bool {
	return slices.ContainsFunc(a.demands, func(d demand) bool { return d.Context == name })
}

func (a *audit) unrequiredLegs(c *candidate) []Finding {
	if !c.byJob || c.pinned {
		return nil
	}
	if c.names.exact == nil {
		return unknown("the name of %s is computed when it runs", c).fix("give it a fixed name, and no matrix")
	}
	if missing := slices.DeleteFunc(slices.Clone(c.names.exact), a.requires); len(missing) > 0 {
		return hole("%s has a matrix, and nothing requires %s", c, quoted(missing)).fix("require every job of the matrix")
	}
	return nil
}

// checkName finds a required name that is meant for the review and is not its
// own, and other jobs that carry a name of the review's.
func (a *audit) checkName() (found []Finding) {
	gate := a.gates[0]
	for _, d := range a.demands {
		if len(a.ours) == 0 && a.resemblesReview(d.Context) {
			found = append(found, hole("%s requires %q, but %s reports as %s", a.describe(d), d.Context, gate, quoted(gate.wanted())).
				fix("make the two the same")...)
		}
	}
	for _, c := range a.others {
		switch name := a.sharedName(c); {
		case name == "" || c.advisory():
		case c.names.exact == nil:
			found = append(found, unknown("the name of %s is computed when it runs, and could be %q", c, name).fix("start that name with a fixed word")...)
		default:
			found = append(found, hole("%s is also named %q, and decides no review", c, name).fix("rename that job")...)
		}
	}
	return orFine(found, "only the review reports as %s", quoted(gate.wanted()))
}

func (a *audit) resemblesReview(required string) bool {
	name := strings.ToLower(required)
	if strings.Contains(name, "codex") {
		return true
	}
	return slices.ContainsFunc(a.gates, func(c *candidate) bool {
		return strings.EqualFold(name, c.id) || name != "" && strings.EqualFold(name, c.Name)
	})
}

// sharedName returns a name that both a gate and this other job report under, or "".
func (a *audit) sharedName(other *candidate) string {
	if len(other.workflow.On.onHeads()) == 0 {
		return ""
	}
	for _, gate := range a.gates {
		for _, name := range gate.wanted() {
			if other.names.may(name) || slices.ContainsFunc(other.names.exact, func(own string) bool { return strings.EqualFold(own, name) }) {
				return name
			}
		}
	}
	return ""
}

// best returns the most favourable result among demands. Each of them must be met,
// so one that is sound is enough.
func best(demands []demand, test func(demand) []Finding) (found []Finding) {
	for _, d := range demands {
		result := test(d)
		if result[0].Status == Fine {
			return result
		}
		if found == nil || result[0].Status == Unknown {
			found = result
		}
	}
	return found
}

func (a *audit) checkSource() []Finding {
	return best(a.ours, func(d demand) []Finding {
		const pin = "set the check's source to GitHub Actions"
		switch {
		case d.workflow.Path != "":
			return fine("the workflow itself is required")
		case d.AppID <= 0:
			return hole("%s takes %q from any source, so whoever can write can set it with one API call", a.describe(d), d.Context).fix(pin)
		case a.actionsApp.err != nil:
			return unseen(a.actionsApp.err)
		case d.AppID == a.actionsApp.value:
			return fine("only GitHub Actions may report it")
		case d.Context == publish.StatusContext && slices.ContainsFunc(a.gates, (*candidate).hasOwnToken):
			return unknown("%s takes %q from App %d, and the audit cannot see whose token the workflow has", a.describe(d), d.Context, d.AppID).
				fix("check that github-token is that App's")
		}
		return hole("%s takes %q from App %d, but GitHub Actions is App %d here", a.describe(d), d.Context, d.AppID, a.actionsApp.value).fix(pin)
	})
}

func (a *audit) checkBypass() []Finding { return best(a.ours, a.bypass) }

func (a *audit) bypass(d demand) []Finding {
	if d.ruleset == 0 {
		switch a.protection.value.Enforcement {
		case "everyone":
			return fine("branch protection binds administrators too")
		case "non_admins":
			return hole("administrators can bypass branch protection").fix("turn on “Do not allow bypassing the above settings”")
		}
		return unknown("GitHub does not say whether branch protection binds administrators").fix(askAnAdmin)
	}
	const empty = "empty its bypass list; a maintainer's /override is the way round a review, and leaves a record"
	switch set := a.rulesets[d.ruleset]; {
	case set.err != nil:
		return unseen(set.err)
	case len(set.value.Bypass) > 0:
		return hole("%s can be bypassed by %s", a.describe(d), actors(set.value.Bypass)).fix(empty)
	case set.value.ViewerBypass != "" && set.value.ViewerBypass != "never":
		return hole("%s can be bypassed by this token's owner", a.describe(d)).fix(empty)
	case set.value.Bypass == nil:
		return unknown("this token may not see who can bypass %s", a.describe(d)).fix("run the audit with the token of someone who can edit that ruleset")
	}
	return fine("nobody can bypass %s", a.describe(d))
}

func actors(list []github.BypassActor) string {
	var names []string
	for _, actor := range list {
		names = append(names, strings.TrimSuffix(fmt.Sprint(actor.Type, " ", actor.ID), " 0"))
	}
	return strings.Join(names, ", ")
}
