package pathrule

import (
	"strings"
	"testing"

	"github.com/org/review/pkg/internal/testing/gittest"
)

func TestAttributesAgreeWithGit(t *testing.T) {
	const top = "\ufeff*.log x\r\nkeep.log -x\n/top x\nbuild/ x\ndoc/** x\ndoc/in !x\n**/p/q x\n[[:digit:]]n x\n[!a]z x\n{b,c} x=true\nb x=false\n" +
		"# comment x\n\"a b\" x\n[attr]mine x\n[attr]outer mine\nmacro outer\noff -mine\n"
	const inner = "*.log -x\n/own x\n"
	source := gittest.New(t)
	source.Write(".gitattributes", top)
	source.Write("d/.gitattributes", inner)
	rules := Attributes{}.With("", []byte(top)).With("d/", []byte(inner))
	const paths = "a.log|keep.log|d/a.log|top|d/top|build|build/f|doc|doc/out|doc/in|n/p/q|1n|an|az|bz|{b,c}|b|#|a b|macro|off|d/own|d/n/own"
	answers := strings.Split(source.Pipe(strings.ReplaceAll(paths, "|", "\x00"), "check-attr", "-z", "--stdin", "x"), "\x00")
	for i, path := range strings.Split(paths, "|") {
		if got, says := rules.IsSet(path, "x"), answers[3*i+2]; got != (says == "set" || says == "true") {
			t.Errorf("%s: %v, and Git says %s", path, got, says)
		}
	}
}

func FuzzRulesStayInTheirDirectory(f *testing.F) {
	f.Add("[attr]a b\n[attr]b a\n** a\n\"q\\n\" -x !y z=1\n!/[[:alpha:]]\\ ", "a/b")
	f.Fuzz(func(t *testing.T, rules, name string) {
		if len(rules)+len(name) > 100 {
			t.Skip("many stars are slow, and the rules are trusted")
		}
		Attributes{}.With("", []byte(rules)).IsSet(name, "a")
		if outside := "other/" + name; (Attributes{}).With("own/", []byte(rules)).IsSet(outside, "a") {
			t.Fatalf("%q reaches %q", rules, outside)
		}
	})
}
