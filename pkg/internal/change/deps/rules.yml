# Which sources are staged for a change: see docs/dependency-sources.md.
# A rule applies if the base repository matches `repositories`, and the change
# touches a path that matches `paths` and not `except`.

- kind: submodule
  repositories: ["**"]
  paths: ["**"]

- kind: go
  repositories: ["**"]
  paths: ["**/go.mod", "**/go.sum", "**/*.go"]
  except: ["**/vendor/**", "**/testdata/**"]

- kind: npm
  repositories: ["**"]
  paths: ["**/{package-lock.json,npm-shrinkwrap.json,pnpm-lock.yaml,yarn.lock}", "**/*.{js,jsx,mjs,cjs,ts,tsx,mts,cts,vue,svelte}"]
  except: ["**/node_modules/**"]
