#!/usr/bin/env bash
# Usage: scripts/dist.sh [VERSION [OS/ARCH...]]
# Builds the release files into dist/out. The same source, version and Go release
# give the same bytes, in any directory and on any machine.
set -euo pipefail
export LC_ALL=C
cd "$(dirname "${BASH_SOURCE[0]}")/.."

version=${1:-$(cat dist/VERSION)}
if [[ ! $version =~ ^[0-9A-Za-z.+-]+$ ]]; then
  echo "dist: '$version' is not a version such as v1.2.3" >&2
  exit 2
fi
if [ $# -gt 1 ]; then shift; else set -- linux/amd64 linux/arm64 darwin/amd64 darwin/arm64; fi

export CGO_ENABLED=0 GOWORK=off GOFLAGS=-mod=readonly GOAMD64=v1 GOARM64=v8.0 GOFIPS140=off
unset GOEXPERIMENT

rm -rf dist/out
mkdir -p dist/out
for program in review reviewd; do
  if [ $program = reviewd ] && [ ! -d cmd/reviewd ]; then continue; fi
  for platform in "$@"; do
    # Without VCS data, the release commit builds the bytes whose checksums it holds.
    GOOS=${platform%/*} GOARCH=${platform#*/} go build -trimpath -buildvcs=false \
      -ldflags "-s -w -X github.com/org/review/pkg/internal/base/version.stamp=$version" \
      -o "dist/out/$program-${platform/\//-}" "./cmd/$program"
  done
done

cd dist/out
if command -v sha256sum >/dev/null; then sha256sum review*; else shasum -a 256 review*; fi | tee SHA256SUMS
echo "$version" >VERSION
