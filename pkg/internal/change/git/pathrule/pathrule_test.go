package pathrule

import "testing"

// The rules are held against Git itself in the tests of Repo.Worktree.

func TestFoldCase(t *testing.T) {
	for _, fold := range []bool{false, true} {
		if got := (Ignore{FoldCase: fold}).With("Dir/", []byte("*.ENV")).Matches("Dir/a.env", false); got != fold {
			t.Errorf("FoldCase %v: ignored = %v", fold, got)
		}
	}
}

func FuzzRulesStayInTheirDirectory(f *testing.F) {
	f.Add("[attr]a b\n[attr]b a\n** a\n\"q\\n\" -x !y z=1\n!/[[:alpha:]]\\ ", "a/b")
	f.Fuzz(func(t *testing.T, rules, name string) {
		if len(rules)+len(name) > 100 {
			t.Skip("many stars are slow, and the rules are trusted")
		}
		Ignore{}.With("", []byte(rules)).Matches(name, true)
		Attributes{}.With("", []byte(rules)).Of(name)
		outside := "other/" + name
		if (Ignore{}).With("own/", []byte(rules)).Matches(outside, true) || len(Attributes{}.With("own/", []byte(rules)).Of(outside)) > 0 {
			t.Fatalf("%q reaches %q", rules, outside)
		}
	})
}
