package host_test

import (
	"strings"
	"testing"

	"github.com/org/review/pkg/internal/github/host"
)

func TestParsePull(t *testing.T) {
	for written, want := range map[string]host.Pull{
		"12":                          {Number: 12},
		"#12":                         {Number: 12},
		"org/app.js#12":               {Repository: "org/app.js", Number: 12},
		"git.example.com/org/app#12":  {Server: "git.example.com", Repository: "org/app", Number: 12},
		"example.com/org/app/pull/12": {Server: "example.com", Repository: "org/app", Number: 12},
		"https://example.com:8443/org/app/pull/12/files#r3": {Server: "https://example.com:8443", Repository: "org/app", Number: 12},
	} {
		if got, err := host.ParsePull(written); got != want || err != nil {
			t.Errorf("%q: got %+v, %v", written, got, err)
		}
	}
	for _, written := range []string{"", "0", "-1", "org/app", "app#1", "1.5", "9999999999", "https://u:secret@example.com/org/app/issues/1"} {
		if _, err := host.ParsePull(written); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: got %v", written, err)
		}
	}
}
