package config

import (
	"fmt"
	"strings"
	"testing"

	"github.com/org/review/pkg/internal/review"
)

func TestADirectorysPatternMatchesNoFileOfThatName(t *testing.T) {
	for _, pattern := range []string{"**/build/", "**/build/**", "scripts/build/", "**/{build,dist}/", "{**/build/**,dist/**}", "{dist/**,scripts/{x,build/**}}"} {
		var glob Glob
		if err := glob.UnmarshalText([]byte(pattern)); err != nil {
			t.Fatal(err)
		}
		for side, want := range map[review.Side]bool{
			{Path: "scripts/build", Mode: 0o100755}:     false,
			{Path: "scripts/build", Mode: 0o120000}:     false,
			{Path: "scripts/build", Mode: 0o160000}:     true,
			{Path: "scripts/build/.a", Mode: 0o100644}:  true,
			{Path: "scripts/build/a/b", Mode: 0o100644}: true,
			{Path: "scripts/builder/a", Mode: 0o100644}: false,
			{}: false,
		} {
			if got := (Globs{glob}).MatchSide(side); got != want {
				t.Errorf("%s on %+v: %v", pattern, side, got)
			}
		}
	}
	if (Globs{"{a/**,b}/c"}).Match("a/c") == "" {
		t.Error("a ** in the middle no longer matches no directory")
	}
}

func TestAPatternThatMatchesLessThanInGitignoreIsWarnedOf(t *testing.T) {
	for pattern, meant := range map[string]string{
		"vendor": "vendor/**", "/vendor": "/vendor/**", ".yarn": ".yarn/**", "**/node_modules": "**/node_modules/**", "src/gen": "src/gen/**",
		"*.min.js": "**/*.min.js", "go.sum": "**/go.sum", "*.{js,css}": "**/*.{js,css}", "docs/*": "docs/**",
		"vendor/": "", "vendor/**": "", "**/*.min.js": "", "/go.sum": "", "./Makefile": "", "docs/*.md": "", "docs/**/*": "",
	} {
		for _, form := range []string{"\nexclude: [%q]", "deep-paths:\r\n\u00a0\u00a0- %q\r\n", "\uFEFF---\nexclude: %q"} {
			file, err := ParseFile("config.yml", fmt.Appendf(nil, form, pattern))
			got := strings.Join(file.Warnings, "\n")
			if err != nil || (got == "") != (meant == "") || meant != "" && (!strings.HasPrefix(got, "config.yml, line 2: ") || !strings.Contains(got, `write "`+meant+`"`)) {
				t.Errorf("%s: %q, %v", pattern, got, err)
			}
		}
	}
	if file, _ := ParseFile("config.yml", []byte("exclude: [vendor, '*.js']")); file.Exclude.Match("vendor/a.js") != "" {
		t.Error("a warning changed what the patterns match")
	}
}

func TestAChangedFileShowsWhatAPatternMisses(t *testing.T) {
	for pattern, want := range map[string]struct{ path, meant string }{
		"node_modules/": {"web/node_modules/a.js", "**/node_modules/"}, "api/v1.2": {"api/v1.2/a.go", "api/v1.2/"},
		"**/*.egg-info": {"a.egg-info/PKG", "**/*.egg-info/"}, "docs/*.d": {"docs/a.d/b", "docs/*.d/"},
		"vendor/": {"vendor/a.go", ""}, "/gen/": {"a/gen/b", ""}, "./gen/": {"a/gen/b", ""}, "gen/**": {"a/gen/b", ""}, "a/b/": {"x/a/b/c", ""},
		"auth": {"a/auth/b", ""}, // that one is warned of whatever changes
	} {
		layer, err := ParseLayer("config.yml", fmt.Appendf(nil, "deep-paths: %q", pattern))
		got := strings.Join(layer.NearMisses([]review.File{{New: review.Side{Path: want.path}}}), "\n")
		if err != nil || (got == "") != (want.meant == "") || got != "" && !strings.Contains(got, `write "`+want.meant+`"`) {
			t.Errorf("%s on %s: %q, %v", pattern, want.path, got, err)
		}
	}
}
