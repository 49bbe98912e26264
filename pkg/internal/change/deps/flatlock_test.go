package deps

import (
	"regexp"
	"strings"
	"testing"

	"github.com/org/review/pkg/internal/testing/gittest"
)

func TestPnpmAndYarn(t *testing.T) {
	reg := newRegistry(t)
	published := map[string]string{"1.0.0": reg.publishPad(t, "1.0.0", "exports.fill = ' '\n"), "1.1.0": reg.publishPad(t, "1.1.0", "exports.fill = '0'\n")}
	reg.serve("/@org/pad", []byte(`{"versions": {`+published["1.0.0"]+","+published["1.1.0"]+`}}`))
	useRegistry := "NPM_CONFIG_REGISTRY=" + reg.URL

	// The indirect package @a/a comes after @org/pad only if that counts as direct.
	for kind, lock := range map[string]struct{ name, text string }{
		"pnpm 9": {"pnpm-lock.yaml", `lockfileVersion: '9.0'
importers:
  app:
    dependencies:
      AS:
        specifier: ^1.0.0
        version: 'ALIASVERSION(peer@1.0.0)'
packages:
  '@a/a@VERSION':
    resolution: {type: git, repo: 'https://forge.example/a', commit: abc}
  '@org/pad@VERSION':
    resolution: {integrity: SUM}
snapshots:
  '@org/pad@VERSION(peer@1.0.0)': {}
`},
		"Yarn 1": {"yarn.lock", `"@a/a@^1.0.0":
  version "VERSION"
  resolved "git+https://forge.example/a#abc"

"NAME@PREFIXALIAS^1.0.0":
  version "VERSION"
  resolved "https://elsewhere.example/@org/pad/-/pad-VERSION.tgz"
  integrity SUM
`},
		"Yarn 4": {"yarn.lock", `__metadata:
  version: 8

"@a/a@npm:^1.0.0":
  version: VERSION
  resolution: "@a/a@https://forge.example/a.git#commit=abc"

"NAME@npm:ALIAS^1.0.0":
  version: VERSION
  resolution: "@org/pad@npm:VERSION"
  checksum: 10c0/abc
  languageName: node
  linkType: hard

"app@workspace:app":
  version: 0.0.0-use.local
  resolution: "app@workspace:app"
`},
	} {
		for _, name := range []string{"@org/pad", "filler"} {
			alias, prefix := "", ""
			if name == "filler" {
				alias, prefix = "@org/pad@", "npm:"
			}
			tree := func(version string) gittest.Files {
				fill := strings.NewReplacer("ALIAS", alias, "PREFIX", prefix, "AS:", "'"+name+"':", "NAME", name, "VERSION", version,
					"SUM", regexp.MustCompile(`sha512-[^"]+`).FindString(published[version]))
				return gittest.Files{
					"web/" + lock.name:     fill.Replace(lock.text),
					"web/app/package.json": fill.Replace(`{"version": "VERSION", "dependencies": {"NAME": "PREFIXALIAS^1.0.0"}}`),
				}
			}
			t.Run(kind+" "+name, func(t *testing.T) {
				got := stage(t, request(t, tree("1.0.0"), tree("1.1.0"), useRegistry))
				got.wantFile(padDir+".diff", "-exports.fill = ' '\n+exports.fill = '0'\n")
				got.wantManifest(0, "this file.\n\n- npm `@org/pad@1.1.0`, replaces `@org/pad@1.0.0` in `web/"+lock.name, "not from a registry")

				calling := tree("1.1.0")
				calling["web/app/src/a.ts"] = `import {fill} from "` + name + `"`
				got = stage(t, request(t, tree("1.1.0"), calling, useRegistry))
				got.wantFile(padDir+"/index.js", "fill = '0'")
				got.wantManifest(0, "used by `web/app/src/a.ts`")
			})
		}
	}
	t.Run("a wrong digest", func(t *testing.T) {
		lock := "lockfileVersion: '6.0'\npackages:\n  /@org/pad@1.1.0:\n    resolution: {integrity: " + regexp.MustCompile(`sha512-[^"]+`).FindString(published["1.0.0"]) + "}\n"
		stage(t, request(t, nil, gittest.Files{"pnpm-lock.yaml": lock}, useRegistry)).wantNothing(1, "expected digest")
	})
	t.Run("a file that is not read", func(t *testing.T) {
		stage(t, request(t, nil, gittest.Files{"yarn.lock": "<<<<<<< ours\n"}, useRegistry)).wantNothing(1, "not examined")
	})
}
