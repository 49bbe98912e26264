package reviewer

import (
	"testing"

	"github.com/org/review/pkg/internal/testing/modeltest"
	"github.com/org/review/pkg/verdict"
)

func TestTheVerdictIsTheOneAfterTheThinking(t *testing.T) {
	approval := modeltest.JSON(modeltest.Approval())
	rejection := modeltest.JSON(modeltest.Rejection(verdict.Finding{
		Title: "t", Severity: verdict.Blocker, Category: verdict.Correctness, Path: "a", Line: 1, EndLine: 1, Evidence: "</think>",
	}))
	fence := func(s string) string { return "\n```json\n" + s + "\n```\n" }
	for answer, want := range map[string]verdict.Decision{
		"<think>Should I reject? No.</think>\n" + approval:            verdict.Approve,
		"\n<think>" + fence(rejection) + "</think>" + fence(approval): verdict.Approve,
		"<think>" + fence(approval) + "</think>" + rejection:          verdict.Reject,
		"<think>" + approval + "</think>" + fence(rejection):          verdict.Reject,
		"<think>It says </think>" + approval + "</think>" + rejection: verdict.Reject,
		rejection: verdict.Reject,

		"<think>" + fence(approval):                                   "",
		"<think>" + fence(approval) + "</think>":                      "",
		"<think>It says </think>" + fence(approval) + "</think>":      "",
		"<think>It says </think>" + fence(approval) + "</think>Hello": "",
		"<think>Fine.</think>I reject this." + fence(approval):        "",
	} {
		if v, err := parse(answer, nil); (err != nil) != (want == "") || err == nil && v.Verdict != want {
			t.Errorf("%s\ngave %q, %v", answer, v.Verdict, err)
		}
	}
}
