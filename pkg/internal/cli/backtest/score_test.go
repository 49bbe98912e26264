package backtest

import (
	"testing"

	"github.com/org/review/pkg/internal/cli/backtest/defects"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/verdict"
)

func at(path string, first, last int) review.Finding {
	return review.Finding{Finding: verdict.Finding{Path: path, Line: first, EndLine: last}}
}

func TestAFindingHitsWithinTheTolerance(t *testing.T) {
	lines := defects.Defect{Path: "a", First: 10, Last: 12}
	for _, c := range []struct {
		finding review.Finding
		defect  defects.Defect
		want    bool
	}{
		{at("a", 5, 7), lines, false}, {at("a", 5, 8), lines, true}, {at("a", 14, 0), lines, true}, {at("a", 15, 20), lines, false},
		{at("a", 1, 99), lines, true}, {at("b", 10, 12), lines, false},
		{at("a", 0, 0), defects.Defect{Path: "a", First: 1, Last: 1}, false},
		{at("a", 50, 50), defects.Defect{Path: "a"}, true}, {at("b", 50, 50), defects.Defect{Path: "a"}, false},
	} {
		if got := hits(c.finding, c.defect, 2); got != c.want {
			t.Errorf("%s:%d-%d on %+v: got %v", c.finding.Path, c.finding.Line, c.finding.EndLine, c.defect, got)
		}
	}
}

func TestScoreCountsOnlyWhatIsLabelledAndDecided(t *testing.T) {
	two := defects.Labels{Defects: []defects.Defect{{Path: "a", First: 1, Last: 1}, {Path: "b", First: 1, Last: 1}}}
	found := Review{Status: Blocked, Blockers: []review.Finding{at("a", 1, 1)}, Followups: []review.Finding{at("b", 1, 1), at("c", 1, 1)}}
	passed := Review{Status: Accepted}
	pulls := []Pull{
		{Number: 1, Reviews: []Review{found, passed}},
		{Number: 2, Reviews: []Review{found, passed}},           // known to be clean
		{Number: 3, Reviews: []Review{found, passed}},           // not in the file
		{Number: 4, Reviews: []Review{found, {Status: Failed}}}, // both must be scored on the same
	}
	known := defects.Known{1: two, 2: {}, 4: two, 5: two}
	for which, want := range []Score{
		{2, 2, Accuracy{Ratio{1, 2}, Ratio{1, 2}}, Accuracy{Ratio{2, 6}, Ratio{2, 2}}},
		{2, 2, Accuracy{Recall: Ratio{0, 2}}, Accuracy{Recall: Ratio{0, 2}}},
	} {
		if got := *score(pulls, which, known, 0); got != want {
			t.Errorf("configuration %d: got %+v, want %+v", which, got, want)
		}
	}
}
