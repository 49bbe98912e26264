package modeltest

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/org/review/pkg/verdict"
)

var (
	proofFile  = regexp.MustCompile("`([^`/\n<]+/read-proof\\.txt)`")
	proofValue = regexp.MustCompile(`\b[0-9a-f]{32}\b`)
)

// Honest answers as an agent whose file tool works: if the prompt names the
// read proof, it reads that file through the engine, and on the next turn gives
// the verdict with whatever it found there.
func Honest(r Request, v verdict.Verdict) Reply {
	return proving(r, func(proof string) Reply {
		v.ReadProof = cmp.Or(proof, v.ReadProof)
		return Blind(v)
	})
}

func proving(r Request, answer func(proof string) Reply) Reply {
	named := proofFile.FindStringSubmatch(r.Prompt)
	if named == nil || len(r.Tools) == 0 {
		return answer("")
	}
	for i := min(len(r.calls), len(r.Outputs)) - 1; i >= 0; i-- {
		if strings.Contains(r.calls[i], "read-proof.txt") && !strings.HasPrefix(r.calls[i], answerTool) {
			// A tool may print the file's path first, and that can hold digits too.
			found := append([]string{""}, proofValue.FindAllString(r.Outputs[i], -1)...)
			return answer(found[len(found)-1])
		}
	}
	return Read(named[1])
}

// Blind gives the verdict at once, having read nothing.
func Blind(v verdict.Verdict) Reply { return Say(JSON(v)) }

// JSON writes a verdict as a model would: the schema wants empty lists, not nulls.
func JSON(v verdict.Verdict) string {
	v.BlockingIssues = append([]verdict.Finding{}, v.BlockingIssues...)
	v.FollowupRecommendations = append([]verdict.Finding{}, v.FollowupRecommendations...)
	v.PriorFindings = append([]verdict.PriorFinding{}, v.PriorFindings...)
	return encode(v)
}

// Approval is a valid verdict with no findings.
func Approval() verdict.Verdict {
	return verdict.Verdict{
		Verdict: verdict.Approve, Summary: "The scripted model approves.",
		Assessment: verdict.Assessment{Effort: 1, Risk: verdict.Low, MergeAdvice: "This verdict is scripted."},
	}
}

// Rejection is a verdict with these blockers.
func Rejection(blockers ...verdict.Finding) verdict.Verdict {
	v := Approval()
	v.Verdict, v.Summary, v.BlockingIssues = verdict.Reject, "The scripted model rejects.", blockers
	v.Assessment.Risk = verdict.High
	return v
}
