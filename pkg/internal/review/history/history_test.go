package history

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/verdict"
)

// The fixtures are what a release stored. They are never written again.
const fixtures = "../../../../testdata/formats/"

var (
	here = Address{Repository: 7, PullRequest: 1}
	key  = NewKey("the fixture's signing key", "")
)

// findings makes n of them, in words that do not compress.
func findings(name string, n int) (list []review.Finding) {
	for i := range n {
		noise := func(of string) string {
			return review.Hash(name, of, fmt.Sprint(i)) + review.Hash(of, name, fmt.Sprint(i))
		}
		f := verdict.Finding{Title: noise("title"), Path: "a", Evidence: noise("quote"), Explanation: noise("why") + noise("how") + noise("when")}
		list = append(list, review.Finding{ID: review.FindingID(f), Finding: f})
	}
	return list
}

// entry is a finished, trusted round on some content, which follows the others.
func entry(id, content string, blockers []review.Finding, follows ...Entry) Entry {
	e := Entry{Ref: Ref{ID: id, Version: 3}, Trusted: true, PullRequest: 1, Round: Round{ID: id, Number: 1, ContentKey: content}}
	if e.Outcome.Status = review.Accept; len(blockers) > 0 {
		e.Outcome = review.Outcome{Status: review.Reject, Rejected: true, Blockers: blockers}
	}
	for _, old := range follows {
		e.Round.Follows, e.Round.Number = append(e.Round.Follows, old.Ref), max(e.Round.Number, old.Round.Number+1)
	}
	return e
}

func conversation(bodies ...string) Conversation {
	var comments []review.Comment
	for _, body := range bodies {
		comments = append(comments, review.Comment{Body: body})
	}
	return Conversation{here, review.Posts(comments, false, review.User{}.Is)}
}

// store returns the comments that hold a state, after the pages that were there.
func store(t *testing.T, s State, pages ...string) []string {
	t.Helper()
	record, added := Encode(s, conversation(pages...), key)
	for _, page := range added {
		pages = append(pages, review.OverflowTopic.Marker(false)+"\n"+page)
	}
	if len(record) > review.MaxRecord || slices.ContainsFunc(pages, func(p string) bool { return len(p) > review.MaxComment }) {
		t.Fatalf("a record of %d characters, or a page, is too long", len(record))
	}
	return append(pages, review.StateTopic.Marker(false)+"\n"+record)
}

func load(key Key, bodies ...string) State {
	s, _ := Fold([]Conversation{conversation(bodies...)}, key)
	return s
}

func ids(list []review.Finding) (ids []string) {
	for _, f := range list {
		ids = append(ids, f.ID)
	}
	slices.Sort(ids)
	return ids
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s: %.2000s", what, diff)
	}
}

func TestJoinIsCommutativeAssociativeAndIdempotent(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func() (s State) {
		for range random.IntN(5) {
			id, version := fmt.Sprint(random.IntN(3)), random.IntN(3)
			e := entry(id, "content", abridge(findings(id, version), []int{whole, brief}[random.IntN(2)]))
			e.Version, e.Trusted, e.Round.Follows = version, random.IntN(2) == 0, []Ref{{ID: fmt.Sprint(random.IntN(3))}}
			s.add(State{
				Entries:   []Entry{e},
				Heads:     []Head{{SHA: id, Version: version, Failures: random.IntN(2)}},
				Used:      []UsedAppeal{{Appeal: Appeal{Text: id}, Won: random.IntN(2) == 0}},
				Withdrawn: []Withdrawal{{Finding: review.Finding{ID: id, Round: version}, Trusted: e.Trusted}},
				Ended:     []EndedOverride{{Head: id, Comment: int64(version)}},
			})
		}
		return s.Join(State{})
	}
	for range 300 {
		a, b, c := draw(), draw(), draw()
		equal(t, "a+b", a.Join(b), b.Join(a))
		equal(t, "(a+b)+c", a.Join(b).Join(c), a.Join(b.Join(c)))
		equal(t, "a+a", a.Join(a), a)
		if !a.Join(b).Covers(b) || t.Failed() {
			t.Fatalf("a+b does not cover b: %+v, %+v", a, b)
		}
	}
}

func TestOnlyAFinishedRoundThatKnewTheBlockersClosesThem(t *testing.T) {
	bug := findings("bug", 1)
	rejected := entry("a", "one", bug)
	change := func(e Entry, do func(*Entry)) Entry { do(&e); return e }
	for name, c := range map[string]struct {
		later        Entry
		open, stands bool
	}{
		"a fix":             {entry("b", "two", nil, rejected), false, true},
		"an appeal":         {entry("b", "one", nil, rejected), false, false},
		"an overlap":        {entry("b", "one", nil), true, true},
		"an earlier view":   {change(entry("b", "one", nil, rejected), func(e *Entry) { e.Round.Follows[0].Version-- }), true, true},
		"an unfinished one": {change(entry("b", "one", nil, rejected), func(e *Entry) { e.Outcome.Status = review.Failed }), true, true},
		"a forgery":         {change(entry("b", "one", nil, rejected), func(e *Entry) { e.Trusted = false }), true, true},
	} {
		s := State{Entries: []Entry{rejected, c.later}}
		equal(t, name, []bool{len(Blockers(s.Open())) > 0, len(s.Rejections("one")) > 0}, []bool{c.open, c.stands})
	}
}

func TestNoOpenBlockerIsLostToRoom(t *testing.T) {
	for name, c := range map[string]struct{ blockers, followups, pages int }{"a few": {8, 100, 0}, "hundreds": {500, 0, 4}} {
		e := entry("a", "one", findings("blocker", c.blockers))
		e.Outcome.Followups = findings("follow-up", c.followups)
		stored := store(t, State{Entries: []Entry{e}})
		equal(t, name, ids(Blockers(load(key, stored...).Open())), ids(e.Outcome.Blockers))
		if pages := len(stored) - 1; pages > c.pages {
			t.Errorf("%s: %d pages", name, pages)
		}
	}
}

// As under publish: sticky, each round overwrites the only record.
func TestSeventyRoundsKeepEveryBlockerAndEveryRejection(t *testing.T) {
	var stored []string
	var all []review.Finding
	rounds := map[bool]int{false: 70, true: 25}[testing.Short()]
	for round := range rounds {
		s := load(key, stored...)
		all = append(all, findings(fmt.Sprint(round), 3)...)
		e := entry(fmt.Sprint("run", round), review.Hash(fmt.Sprint(round))[:32], append(Blockers(s.Open()), all[len(all)-3:]...), s.Open()...)
		stored = store(t, s.Join(State{Entries: []Entry{e}}), stored[:max(len(stored)-1, 0)]...)
	}
	s := load(key, stored...)
	equal(t, "open", ids(Blockers(s.Open())), ids(all))
	for round := range rounds {
		if len(Blockers(s.Rejections(review.Hash(fmt.Sprint(round))[:32]))) == 0 {
			t.Errorf("the rejection of round %d is gone", round)
		}
	}
	if len(stored) > 12 {
		t.Errorf("%d comments", len(stored))
	}
}

func TestALostBlockerIsCounted(t *testing.T) {
	lost := func(s State) int { return s.Open()[0].Lost + len(Blockers(s.Open())) }
	stored := store(t, State{Entries: []Entry{entry("a", "one", findings("blocker", 300))}})
	s := load(key, stored[1:]...) // someone has deleted a page
	if equal(t, "deleted", lost(s), 300); s.Open()[0].Lost == 0 {
		t.Error("nothing is lost")
	}
	equal(t, "saved again", load(key, store(t, s, stored[1:len(stored)-1]...)...).Open()[0].Lost, s.Open()[0].Lost)
	if testing.Short() {
		return
	}
	s = load(key, store(t, State{Entries: []Entry{entry("a", "one", findings("blocker", 2500))}})...)
	if equal(t, "too many", lost(s), 2500); s.Open()[0].Lost == 0 {
		t.Error("2,500 blockers fit")
	}
}

func TestOnlyOurSignatureIsTrustedAndSigningAgainLaundersNothing(t *testing.T) {
	stored := store(t, State{Entries: []Entry{entry("a", "one", nil)}, Withdrawn: []Withdrawal{{Finding: findings("x", 1)[0], Trusted: true}}})
	trusted := func(s State) []bool { return []bool{s.Entries[0].Trusted, s.Withdrawn[0].Trusted} }
	equal(t, "ours", trusted(load(key, stored...)), []bool{true, true})
	equal(t, "no key", trusted(load(nil, stored...)), []bool{false, false})
	other, otherKey := Fold([]Conversation{conversation(stored...)}, Key("other"))
	equal(t, "another key", append(trusted(other), otherKey), []bool{false, false, true})
	equal(t, "signed again", trusted(load(key, store(t, other)...)), []bool{false, false})

	copied := conversation(stored...)
	copied.PullRequest++
	s, _ := Fold([]Conversation{copied}, key)
	equal(t, "under another pull request", len(s.Entries), 0)
	equal(t, "a later format", len(load(key, strings.Replace(stored[0], "record:2:", "record:3:", 1)).Entries), 0)
}

// describe puts in words all that the fixtures of both formats hold.
func describe(s State) string {
	titles := func(list []review.Finding) (titles []string) {
		for _, f := range list {
			titles = append(titles, f.Title)
		}
		return titles
	}
	open, w := s.Open(), s.Withdrawn[0]
	e, o := open[0], open[0].Outcome
	return fmt.Sprintln(len(open), e.Trusted, e.Round.Number, e.Run, e.Round.Hashes, review.Short(e.Round.Commits.Head), review.Short(e.Round.Previous.Head)) +
		fmt.Sprintln(o.Status, titles(o.Blockers), titles(o.Followups), titles(o.Fixed), titles(o.Withdrawn), len(o.Results), o.Results[0].Summary, o.Results.Spent().Input, o.Fixes) +
		fmt.Sprintln(titles(Blockers(s.Rejections(e.Round.Hashes.ContentKey()))), titles(Blockers(s.Rejections("7badfe79a0307261b6bad1b4ca03442f")))) +
		fmt.Sprintln(s.Used, w.Title, w.Trusted, review.Short(w.At), s.Ended, s.Head(1, e.Round.Commits.Head).ContentKey == e.Round.ContentKey)
}

func TestEachFormatOpensWhole(t *testing.T) {
	const want = `1 true 2 {2 1} {content 0 policy 0 reviewers} 85f2ef987b76 673aeeb08cfb
REJECT [bug] [later] [old standard] [old adversarial] 4 Summary. 8000 1
[bug] [old standard old adversarial]
[{{edit 698ea4ee867df128280b1364} 7badfe79a0307261b6bad1b4ca03442f false false} {{rebuttal 6ce3b162fb53d75d7c656375} a30bd5021ca2f53eed8d0d2c3ec5ecd1 false false}] old adversarial true 85f2ef987b76 [{673aeeb08cfb 4}] true
`
	for _, name := range []string{"record-1.md", "record-2.md"} {
		body, err := os.ReadFile(fixtures + name)
		if err != nil {
			t.Fatal(err)
		}
		s := load(key, string(body))
		equal(t, name, describe(s), want)
		equal(t, name+", saved again", describe(load(key, store(t, s)...)), want)
	}
	var plain record1 // what record-1.md holds, spelled out
	if raw, err := os.ReadFile(fixtures + "record-1.json"); err != nil || json.Unmarshal(raw, &plain) != nil {
		t.Fatal("record-1.json cannot be read: ", err)
	}
	body, _ := os.ReadFile(fixtures + "record-1.md")
	equal(t, "every field of a blocker", Blockers(load(key, string(body)).Open()), plain.Outcome.Blockers)
	paged, err := os.ReadFile(fixtures + "record-2-paged.md")
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "paged", ids(Blockers(load(key, strings.Split(string(paged), "\n\n")...).Open())), ids(findings("blocker", 70)))
}

func FuzzFold(f *testing.F) {
	for _, name := range []string{"record-1.md", "record-2.md"} {
		body, _ := os.ReadFile(fixtures + name)
		f.Add(string(body))
	}
	f.Add(review.AggregateTopic.Marker(false) + "\n" + review.Hide(review.RecordLine, "2::"))
	f.Fuzz(func(t *testing.T, body string) {
		s := load(Key("ours"), body)
		if slices.ContainsFunc(s.Entries, func(e Entry) bool { return e.Trusted }) {
			t.Fatalf("trusted: %q", body)
		}
		store(t, s) // whatever was read can be written again
	})
}
