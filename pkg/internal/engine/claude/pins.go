package claude

import (
	"github.com/org/review/pkg/internal/base/npm"
	"github.com/org/review/pkg/internal/engine/install"
)

// Version is the Claude Code that is installed when the runner has none.
const Version = "2.1.358"

var release = install.Release{Title: "Claude Code", Package: "@anthropic-ai/claude-code", Pinned: Version, Oldest: Version}

var program = install.Program{Name: "claude", Pins: map[string]install.Pin{
	"linux/amd64":  pin("linux-x64", "hJzq7K+oWwLZAe6VlpCAvk2WE3ZQKybzSveBE3a+9VD5ICQHkoc+J5wu1aiabJuTafMImHES9i9CQYI6LfF1KA=="),
	"linux/arm64":  pin("linux-arm64", "Ygp6cwBQruDgABJMGuNqU9vzBke06TY2XnS6TWr+7LgQfiKSBwqrrTFmKCICdVQRZIw1+Z8OToxAMqvUq+caEg=="),
	"darwin/amd64": pin("darwin-x64", "4+KFh39Rxp5rUTftGUZS4abMb0rtfyhvRVd/6NWoktIBsE+lmfMMVMmGipq1NKS+oUIRRyvpqfkBM54PYA9quw=="),
	"darwin/arm64": pin("darwin-arm64", "ygAGn2BPSlrr3kACiuPG5P3keIb4MEJaUFVWIdquH2Y+3cTrIwWKCowp1HqBfQi3UUS+q0YCMK0v3LqucM0Q2A=="),
}}

func pin(platform, sha512 string) install.Pin {
	return install.Pin{
		Package: npm.Package{Name: release.Package + "-" + platform, Version: Version, Integrity: "sha512-" + sha512},
		Entry:   "claude",
	}
}
