package opencode

import (
	"github.com/org/review/pkg/internal/base/npm"
	"github.com/org/review/pkg/internal/engine/install"
)

// Version is the opencode that is installed when a Linux runner has none.
const Version = "1.19.5"

var release = install.Release{Title: "opencode", Package: "opencode-ai", Pinned: Version, Oldest: Version}

var program = install.Program{Name: "opencode", Pins: map[string]install.Pin{
	"linux/amd64": pin("linux-x64", "i1qh7VooLGML9xX6ud93y0JA8j/1aPeDYRKjsmYXrJX1TjIWHgBBMkEbEJPZthpWbsJg//XfBgR6Kb7+NPaJiQ=="),
	"linux/arm64": pin("linux-arm64", "u2HFRI6v1nNMVKiV34An8XrGBxJeZ+RCg2tYu3SqlGODKqKsr5RoEbaX1tnsfGb+rETh9AJVX9kS8dSZXPufsA=="),
}}

func pin(platform, sha512 string) install.Pin {
	return install.Pin{
		Package: npm.Package{Name: "opencode-" + platform, Version: Version, Integrity: "sha512-" + sha512},
		Entry:   "bin/opencode",
	}
}
