package review

import (
	"slices"

	"github.com/org/review/pkg/verdict"
)

// WeighingPass stands where a pass's name does, in the unit that weighs blockers.
// No pass can have this name. The unit's batch is the number of its job's shard.
const WeighingPass = "_weighing"

// Strictness says how much a blocker must weigh to block.
type Strictness string

// The levels. High weighs nothing: every blocker blocks.
const (
	High   Strictness = "high"
	Normal Strictness = "normal"
	Low    Strictness = "low"
)

// A Weight is what the weighing found out about a blocker.
type Weight struct {
	// Trigger says who does what to meet the defect.
	Trigger      string `json:"trigger,omitempty"`
	Reproduction string `json:"reproduction,omitempty"`
	// Reproduced is set if the weighing could run the change, and so was to run the reproduction.
	Reproduced bool `json:"reproduced,omitempty"`
	// Rule quotes the project's rule that it breaches. RuleSource is the file in which we
	// found that quote, and RuleURL its line there. No model has a say in those two.
	Rule       string `json:"rule,omitempty"`
	RuleSource string `json:"rule_source,omitempty"`
	RuleURL    string `json:"rule_url,omitempty"`
	// Holds is "" if the blocker has no valid weighing.
	Holds verdict.Holds `json:"holds,omitempty"`
	Reach verdict.Reach `json:"reach,omitempty"`
	Harm  verdict.Harm  `json:"harm,omitempty"`
}

// A Weighing is the answer for one blocker.
type Weighing struct {
	// Claims are those of the findings that it is about.
	Claims []string `json:"claims"`
	SameAs string   `json:"same_as,omitempty"`
	Reason string   `json:"reason,omitempty"`
	Weight
}

// Claim identifies what a finding says, where its id has only the quote. Two passes
// can quote one line for two defects, and a weighing of one says nothing of the other.
func (f Finding) Claim() string {
	return Hash(f.ID, string(f.Category), gist(f.Title))[:12]
}

// Grave reports whether the finding is about security or lost data.
func (f Finding) Grave() bool {
	return f.Category == verdict.Security || f.Category == verdict.DataLoss
}

// Blocks reports whether a blocker blocks at a level. The model only grades; this decides.
//
//	            severe       moderate     minor
//	routine     normal, low  normal, low  normal
//	occasional  normal, low  normal
//	rare        normal
func (f Finding) Blocks(level Strictness) bool {
	reach, harm := f.grades()
	switch {
	case level != Normal && level != Low, f.Holds == "", reach < 0, harm < 0:
		return true
	case f.Holds == verdict.No:
		return false
	case f.Grave(), f.Rule != "":
		return true
	case level == Low:
		return reach+harm >= 3
	}
	return reach+harm >= 2
}

// grades counts each from 0, for the least.
func (f Finding) grades() (reach, harm int) {
	return slices.Index([]verdict.Reach{verdict.Rare, verdict.Occasional, verdict.Routine}, f.Reach),
		slices.Index([]verdict.Harm{verdict.Minor, verdict.Moderate, verdict.Severe}, f.Harm)
}

// gravity orders findings by how much there is to lose.
func (f Finding) gravity() int {
	reach, harm := f.grades()
	n := max(reach+harm, 0) - slices.Index([]verdict.Severity{verdict.Blocker, verdict.Important, verdict.Nit}, f.Severity)*100
	for _, counts := range []bool{f.Blocks(Normal), f.Blocks(Low), f.Grave()} {
		if counts {
			n += 10
		}
	}
	return n
}
