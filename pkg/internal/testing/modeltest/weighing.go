package modeltest

import (
	"regexp"
	"strings"

	"github.com/org/review/pkg/verdict"
)

const weighingHeading = "\n# Findings to weigh\n"

var listedID = regexp.MustCompile(`(?m)^\{"id":"(\w+)"`)

// IsWeighing reports whether the request is the weighing's, and not a pass's.
func (r Request) IsWeighing() bool { return strings.Contains(r.Prompt, weighingHeading) }

// Upheld returns a weighing that lets each finding of the request block at every level.
func Upheld(r Request) (list []verdict.Weighing) {
	_, findings, _ := strings.Cut(r.Prompt, weighingHeading)
	for _, m := range listedID.FindAllStringSubmatch(findings, -1) {
		list = append(list, verdict.Weighing{
			ID: m[1], Trigger: "Anyone, by the script.", Reason: "This weighing is scripted.", Holds: verdict.Yes, Reach: verdict.Routine, Harm: verdict.Severe,
		})
	}
	return list
}

// Weigh is Honest for the weighing.
func Weigh(r Request, list []verdict.Weighing) Reply {
	return proving(r, func(proof string) Reply { return WeighBlind(proof, list) })
}

// WeighBlind gives the weighings at once, with that for the read proof.
func WeighBlind(proof string, list []verdict.Weighing) Reply {
	return Say(encode(verdict.Weighings{ReadProof: proof, Weighings: append([]verdict.Weighing{}, list...)}))
}

// Upholding leaves the passes to a script, and upholds every blocker that they raise.
func Upholding(passes Script) Script {
	return func(r Request) Reply {
		if r.IsWeighing() {
			return Weigh(r, Upheld(r))
		}
		return passes(r)
	}
}
