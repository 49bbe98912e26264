package gate

import (
	"testing"

	"github.com/org/review/pkg/internal/review"
)

func TestAShortIDDoesNotPassASecondHeadThatSharesIt(t *testing.T) {
	s := newStory(nil)
	s.Roles[author.ID] = review.RoleNone
	first := s.PullRequest.Head
	s.comment(us, StatusTopic.Marker(false)+"\n"+Header{Head: first}.Line())
	s.comment(maintainer, "/override "+review.Short(first)+" fine")
	s.comment(maintainer, "/review "+review.Short(first))
	check := func(want bool) {
		t.Helper()
		if overridden, vouched := FindOverride(s.Snapshot, s.Rules) != nil, s.Vouched(); overridden != want || vouched != want {
			t.Errorf("overridden %v and vouched %v, want %v", overridden, vouched, want)
		}
	}
	check(true)
	s.PullRequest.Head = review.Short(first) + review.Hash("twin")[:28]
	check(false)
	s.comment(maintainer, "/override "+s.PullRequest.Head+" fine")
	s.comment(maintainer, "/review "+s.PullRequest.Head)
	check(true)
}
