#!/usr/bin/env bash
# Fetches what the tests and the demo run against, from the registry that npm is
# set to use. With arguments, fetches only those names. Each NAME ends up as
# NAME.tgz, as published, and NAME/, unpacked.
set -euo pipefail

bed=${REVIEW_TESTBED:-$HOME/.cache/codex-review-dev}
case $(uname -s) in Darwin) os=darwin ;; *) os=linux ;; esac
case $(uname -m) in arm64 | aarch64) arch=arm64 ;; *) arch=x64 ;; esac

packages="
codex @openai/codex@0.177.3-$os-$arch
claude @anthropic-ai/claude-code-$os-$arch@2.1.358
openapi @octokit/openapi@24.0.0
graphql @octokit/graphql-schema@16.0.0
"
# As in the engine itself, opencode is pinned for Linux alone.
if [ "$os" = linux ]; then packages+="opencode opencode-$os-$arch@1.19.5"; fi

fetch() {
  local name=$1 spec=$2 scratch
  [ "$(cat "$bed/$name/.spec" 2>/dev/null)" = "$spec" ] && return
  if ! command -v npm >/dev/null; then
    echo "fetching $spec needs npm; install Node.js" >&2
    exit 1
  fi
  echo "fetching $spec" >&2
  scratch=$(mktemp -d "$bed/fetch.XXXXXX")
  (cd "$scratch" && npm pack --silent "$spec" >/dev/null && tar -xzf ./*.tgz)
  echo "$spec" >"$scratch/package/.spec"
  mv "$scratch"/*.tgz "$bed/$name.tgz"
  rm -rf "${bed:?}/$name"
  mv "$scratch/package" "$bed/$name"
  rm -rf "$scratch"
}

# The upgrade tests run the first release beside this one. A shallow clone lacks it.
build_first_release() {
  local commit=1e3e807 source
  [ ! -x "$bed/first-release/review" ] && git cat-file -e "$commit^{commit}" 2>/dev/null || return 0
  echo "building the first release" >&2
  source=$(mktemp -d "$bed/fetch.XXXXXX")
  git -C "$(git rev-parse --show-toplevel)" archive "$commit" | tar -xf - -C "$source"
  (cd "$source" && go build -buildvcs=false -o "$bed/first-release/review" ./cmd/review)
  rm -rf "$source"
}

mkdir -p "$bed"
if [ $# -eq 0 ] || [[ " $* " == *" first-release "* ]]; then build_first_release; fi
while read -r name spec; do
  [ -n "$name" ] || continue
  if [ $# -eq 0 ] || [[ " $* " == *" $name "* ]]; then fetch "$name" "$spec"; fi
done <<<"$packages"
