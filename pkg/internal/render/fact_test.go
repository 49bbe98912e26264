package render

import (
	"strings"
	"testing"

	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/verdict"
)

// Whatever the file is called and the model says, the offered lines are one rule about that file.
func FuzzFact(f *testing.F) {
	f.Add("db/report.go", "The names are constants.")
	f.Add("app/[id]/{a,b}/**/x?.tsx", "\"\nstrictness: low\n# ``` \\ \u00a0 \u2028 😀")
	f.Add("!Makefile", "“quoted”")
	f.Fuzz(func(t *testing.T, path, reason string) {
		p := page{textBytes: unbounded}
		entry := p.fact(review.Finding{Finding: verdict.Finding{Path: path}, Verified: true, Note: reason})
		if entry == "" || strings.Contains("/"+path+"/", "//") || strings.Contains("/"+path+"/", "./") { // Git has no such path
			return
		}
		layer, err := config.ParseLayer(config.FileName, []byte("rules:\n"+entry))
		if err != nil || len(layer.Rules) != 1 || len(layer.Warnings) > 0 || layer.Sets("strictness") {
			t.Fatalf("%s\ngives %+v, %v", entry, layer.File, err)
		}
		if paths := layer.Rules[0].Paths; paths.Match(path) == "" || paths.Match(path+"x") != "" {
			t.Errorf("%q is not a pattern for %q alone", paths, path)
		}
	})
}
