package lines

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// check applies the edits, and returns how many lines they change.
func check(t testing.TB, before, after []string) (changed int) {
	t.Helper()
	var got []string
	at := 0
	for _, e := range Compare(before, after) {
		if got = append(got, before[at:e.OldStart]...); len(got) != e.NewStart {
			t.Fatalf("%+v starts at new line %d", e, len(got))
		}
		got, at = append(got, after[e.NewStart:e.NewEnd]...), e.OldEnd
		changed += e.OldEnd - e.OldStart + e.NewEnd - e.NewStart
	}
	if !slices.Equal(append(got, before[at:]...), after) {
		t.Fatalf("the edits do not turn %.200q into %.200q", strings.Join(before, ""), strings.Join(after, ""))
	}
	return changed
}

// fewest is the textbook answer, from the longest common subsequence.
func fewest(a, b []string) int {
	row := make([]int, len(b)+1)
	for _, line := range a {
		diagonal := 0
		for j := range b {
			best := max(row[j], row[j+1])
			if line == b[j] {
				best = diagonal + 1
			}
			diagonal, row[j+1] = row[j+1], best
		}
	}
	return len(a) + len(b) - 2*row[len(b)]
}

func random(rng *rand.Rand, n, distinct int) []string {
	lines := make([]string, n)
	for i := range lines {
		lines[i] = fmt.Sprintln(rng.IntN(distinct))
	}
	return lines
}

func TestEditsAreTheFewest(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 20000 {
		distinct := 1 + rng.IntN(8)
		a, b := random(rng, rng.IntN(30), distinct), random(rng, rng.IntN(30), distinct)
		if got, want := check(t, a, b), fewest(a, b); got != want {
			t.Fatalf("%q to %q changes %d lines, want %d", a, b, got, want)
		}
	}
}

func FuzzCompare(f *testing.F) {
	f.Add("abcabba", "cbabac")
	f.Fuzz(func(t *testing.T, before, after string) {
		a, b := strings.Split(before, ""), strings.Split(after, "")
		if got := check(t, a, b); len(a)+len(b) < patient && got != fewest(a, b) {
			t.Fatalf("changes %d lines, want %d", got, fewest(a, b))
		}
	})
}

func TestLargeInputsStayTight(t *testing.T) {
	if testing.Short() {
		t.Skip("large inputs")
	}
	const n = 100_000
	rng := rand.New(rand.NewPCG(2, 2))
	unique, few, equal := random(rng, n, 1<<50), random(rng, n, 50), random(rng, n, 1)
	altered := func(lines []string, every int, with []string) []string {
		lines = slices.Clone(lines)
		for i := 0; i < len(lines); i += every {
			lines[i] = with[i]
		}
		return lines
	}
	shuffled := slices.Clone(unique)
	rng.Shuffle(n, func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
	for name, c := range map[string]struct {
		before, after []string
		most          int
	}{
		"all changed":                 {unique, random(rng, n, 1<<50), 2 * n},
		"shuffled":                    {unique, shuffled, 2 * n},
		"every tenth":                 {unique, altered(unique, 10, few), n / 5},
		"a large block moved":         {unique, slices.Concat(unique[5000:], unique[:5000]), 10000},
		"few distinct, 1% changed":    {few, altered(few, 100, random(rng, n, 50)), n / 50},
		"few distinct, 10% changed":   {few, altered(few, 10, random(rng, n, 50)), n / 5},
		"few distinct, unrelated":     {few, random(rng, n, 50), 2 * n},
		"two distinct, unrelated":     {random(rng, n, 2), random(rng, n, 2), n / 2},
		"short against long":          {few[:10], random(rng, n, 50), n + 10},
		"equal lines, two insertions": {equal, slices.Concat(equal[:100], few[1:2], equal[100:n-100], few[1:2], equal[n-100:]), 2},
		"one unique line moved": {
			slices.Concat(unique[:1], few), slices.Concat(altered(few, 20, random(rng, n, 50)), unique[:1]), n/10 + 2,
		},
	} {
		t.Run(name, func(t *testing.T) {
			if got := check(t, c.before, c.after); got > c.most {
				t.Errorf("%d changed lines, want at most %d", got, c.most)
			}
		})
	}
}

func TestAnAddedFunctionIsOneBlock(t *testing.T) {
	function := func(name string) string { return "// Doc.\nfunc " + name + "() {\n\treturn\n}\n\n" }
	after := Split(function("a") + function("b") + function("c"))
	edits := Compare(Split(function("a")+function("c")), after)
	if len(edits) != 1 || strings.Join(after[edits[0].NewStart:edits[0].NewEnd], "") != function("b") {
		t.Errorf("edits = %+v, want lines 5 to 10 added", edits)
	}
}
