package diff

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// A lockFormat writes lock files as one tool lays them out. In entry, NAME, VERSION
// and SUM stand for a package's own, and NEXT and NEXTV for the one that it needs.
type lockFormat struct {
	kind, name           string
	head, entry, between string
	// tail may hold SNAPSHOTS, which stands for a snapshot of each package.
	tail, snapshot string
	// field is a line of the format with KEY in it, and goes before the line that holds anchor.
	field, anchor string
	// script is a field that makes a package run code when it is installed.
	script string
}

var lockFormats = []lockFormat{
	{
		kind: "npm", name: "package-lock.json", between: ",\n", tail: "\n  }\n}\n",
		head: "{\n  \"name\": \"app\",\n  \"lockfileVersion\": 3,\n  \"packages\": {\n    \"\": {\n      \"name\": \"app\"\n    },\n",
		entry: `    "node_modules/NAME": {
      "version": "VERSION",
      "resolved": "https://registry.example/NAME/-/NAME-VERSION.tgz",
      "integrity": "sha512-SUM",
      "license": "MIT",
      "dependencies": {
        "NEXT": "^1.0.0"
      }
    }`,
		field: `      "KEY": true,`, anchor: "integrity", script: "hasInstallScript",
	},
	{
		kind: "npm 6", name: "npm-shrinkwrap.json", between: ",\n", tail: "\n  }\n}\n",
		head: "{\n  \"lockfileVersion\": 1,\n  \"dependencies\": {\n",
		entry: `    "NAME": {
      "version": "VERSION",
      "resolved": "https://registry.example/NAME/-/NAME-VERSION.tgz",
      "integrity": "sha512-SUM",
      "dependencies": {
        "inner": {
          "version": "3.0.0",
          "bundled": true
        }
      }
    }`,
		field: `      "KEY": true,`, anchor: "integrity",
	},
	{
		kind: "pnpm", name: "pnpm-lock.yaml", between: "\n", tail: "\nsnapshots:\nSNAPSHOTS",
		head: "lockfileVersion: '9.0'\n\nimporters:\n\n  .:\n    dependencies:\n      pkg0:\n        specifier: ^1.0.0\n        version: 1.0.0(peer@2.0.0)\n\npackages:\n\n",
		entry: `  NAME@VERSION:
    resolution: {integrity: sha512-SUM, tarball: https://registry.example/NAME/-/NAME-VERSION.tgz}
    engines: {node: '>=18'}
`,
		snapshot: "\n  NAME@VERSION(peer@2.0.0):\n    dependencies:\n      NEXT: NEXTV\n",
		field:    "    KEY: true", anchor: "engines", script: "requiresBuild",
	},
	{
		kind: "Yarn 1", name: "yarn.lock", head: "# yarn lockfile v1\n\n", between: "\n",
		entry: `"NAME@^1.0.0", NAME@1.x:
  version "VERSION"
  resolved "https://registry.example/NAME/-/NAME-VERSION.tgz#0123456789012345678901234567890123456789"
  integrity sha512-SUM
  dependencies:
    NEXT "^1.0.0"
`,
		field: "  KEY true", anchor: "integrity",
	},
	{
		kind: "Yarn 4", name: "yarn.lock", head: "__metadata:\n  version: 8\n\n", between: "\n",
		entry: `"NAME@npm:^1.0.0":
  version: VERSION
  resolution: "NAME@npm:VERSION"
  dependencies:
    NEXT: "npm:^1.0.0"
  checksum: 10c0/SUM
  languageName: node
  linkType: hard
`,
		field: "  KEY: true", anchor: "checksum",
	},
	{kind: "Go", name: "go.sum", entry: "mod.example/NAME vVERSION h1:SUM=\nmod.example/NAME vVERSION/go.mod h1:SUM=\n"},
	{
		kind: "Cargo", name: "Cargo.lock", head: "version = 4\n\n", between: "\n",
		entry: `[[package]]
name = "NAME"
version = "VERSION"
source = "registry+https://registry.example/index"
checksum = "SUM"
dependencies = [
 "NEXT",
]
`,
		field: "KEY = true", anchor: "checksum",
	},
	{
		kind: "uv", name: "uv.lock", head: "version = 1\n\n", between: "\n",
		entry: `[[package]]
name = "NAME"
version = "VERSION"
source = { registry = "https://index.example/simple" }
dependencies = [
    { name = "NEXT", marker = "os_name == 'nt'" },
]
wheels = [
    { url = "https://registry.example/packages/ab/cd/SUM/NAME-VERSION-py3-none-any.whl", hash = "sha256:SUM", size = 10 },
]
`,
		field: "KEY = true", anchor: "source",
	},
	{
		kind: "Poetry", name: "poetry.lock", between: "\n", tail: "\n[metadata]\nlock-version = \"2.1\"\n",
		entry: `[[package]]
name = "NAME"
version = "VERSION"
description = "Does C# things"
files = [
    {file = "NAME-VERSION-py3-none-any.whl", hash = "sha256:SUM"},
]

[package.dependencies]
NEXT = {version = ">=1", markers = "os_name == 'nt'"}

[package.source]
type = "legacy"
url = "https://registry.example/simple"
`,
		field: "KEY = true", anchor: "description",
	},
	{
		kind: "Composer", name: "composer.lock", between: ",\n",
		head: "{\n    \"content-hash\": \"abc\",\n    \"packages\": [\n", tail: "\n    ],\n    \"packages-dev\": []\n}\n",
		entry: `        {
            "name": "acme/NAME",
            "version": "VERSION",
            "source": {"type": "git", "url": "https://forge.example/acme/NAME.git", "reference": "SUM"},
            "dist": {"type": "zip", "url": "https://registry.example/repos/acme/NAME/zipball/SUM", "reference": "SUM", "shasum": ""},
            "require": {"acme/NEXT": "^1.0"},
            "license": ["MIT"]
        }`,
		field: `            "KEY": "composer-plugin",`, anchor: "license", script: "type",
	},
}

func sumOf(name, version string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(name+version)))
}

// write makes a file of n packages, at 1.0.0 unless bumped says otherwise. edit may
// change the entry of the package in the middle.
func (f lockFormat) write(n int, bumped func(i int) bool, edit func(entry string) string) string {
	version := func(i int) string {
		if bumped != nil && bumped(i) {
			return "1.1.0"
		}
		return "1.0.0"
	}
	var entries, snapshots []string
	for i := range n {
		name, next := fmt.Sprint("pkg", i), (i+1)%n
		fill := strings.NewReplacer("NAME", name, "VERSION", version(i), "SUM", sumOf(name, version(i)), "NEXTV", version(next), "NEXT", fmt.Sprint("pkg", next))
		entry := fill.Replace(f.entry)
		if edit != nil && i == n/2 {
			entry = edit(entry)
		}
		entries, snapshots = append(entries, entry), append(snapshots, fill.Replace(f.snapshot))
	}
	return f.head + strings.Join(entries, f.between) + strings.Replace(f.tail, "SNAPSHOTS", strings.Join(snapshots, ""), 1)
}

// withLine returns an edit that adds a line to an entry.
func (f lockFormat) withLine(line string) func(string) string {
	return func(entry string) string {
		above, _, _ := strings.Cut(entry, f.anchor)
		at := strings.LastIndexByte(above, '\n') + 1
		return entry[:at] + line + "\n" + entry[at:]
	}
}
