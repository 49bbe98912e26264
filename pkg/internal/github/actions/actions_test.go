package actions

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestTextBecomesNoCommand(t *testing.T) {
	var out strings.Builder
	r := Runner{Out: &out}
	r.Log("::error::x\n::add-mask::y ##[group]")
	r.Annotate(Annotation{Level: Error, Title: "a,b:c", Path: "p,line=9", Line: 3, Message: "100%\n::stop-commands::z"})
	want := "review: ::error::x<U+000A>::add-mask::y ## [group]\n" +
		"::error file=p%2Cline=9,line=3,title=a%2Cb%3Ac::100%25%0A::stop-commands::z\n"
	if out.String() != want {
		t.Errorf("got\n%swant\n%s", &out, want)
	}
}

func TestAnOutputCannotSetAnother(t *testing.T) {
	path := filepath.Join(t.TempDir(), "output")
	r := Runner{Env: func(string) string { return path }}
	if err := r.SetOutput("report-path", "x\nstatus=ACCEPT"); err != nil {
		t.Fatal(err)
	}
	data, _ := os.ReadFile(path)
	if m := regexp.MustCompile(`\Areport-path<<(\w{20,})\nx\nstatus=ACCEPT\n(\w+)\n\z`).FindSubmatch(data); m == nil || string(m[1]) != string(m[2]) {
		t.Errorf("%q", data)
	}
}
