#!/usr/bin/env bash
# Finds the review binary for this runner and appends path=<binary> to
# GITHUB_OUTPUT. It is the first of: binary-path; a build of this tree, while
# VERSION is "dev"; the cached copy; a download. The last two must match the
# SHA256SUMS beside this script, so pinning the action pins the binary.
#
# This runs on macOS too: bash 3.2, and no GNU options.
set -euo pipefail

dist=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")" && pwd)
output=${GITHUB_OUTPUT:-/dev/stdout}
temp=${RUNNER_TEMP:-${TMPDIR:-/tmp}}
public=https://github.com
scratch=''
binary=''

# No child process needs the token in its environment.
token=${INPUT_DOWNLOAD_TOKEN:-}
token=${token//[[:space:]]/}
unset INPUT_DOWNLOAD_TOKEN

finish() {
  local status=$?
  if [ -n "$scratch" ]; then rm -rf "$scratch"; fi
  if [ "$status" -eq 0 ] && [ -n "$binary" ]; then return; fi
  printf '%s\n' status=FAILED 'blocking-issues=[]' 'followup-recommendations=[]' >>"$output"
  if [ "$status" -eq 2 ]; then exit 2; fi
  exit 3
}
trap finish EXIT
trap 'exit 3' INT TERM

# fail CAUSE HINT [EXIT]
fail() {
  local message="$1"$'\n'"hint: $2"
  message=${message//'%'/%25}
  message=${message//$'\r'/%0D}
  printf '::error title=Codex Review::%s\n' "${message//$'\n'/%0A}"
  exit "${3:-3}"
}

trim() {
  local value=${1#"${1%%[![:space:]]*}"}
  printf '%s' "${value%"${value##*[![:space:]]}"}"
}

platform() {
  case $(uname -s)-$(uname -m) in
    Linux-x86_64) echo linux-amd64 ;;
    Linux-aarch64 | Linux-arm64) echo linux-arm64 ;;
    Darwin-x86_64) echo darwin-amd64 ;;
    Darwin-arm64) echo darwin-arm64 ;;
    *) return 1 ;;
  esac
}

digest_of() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi <"$1" | cut -d ' ' -f 1
}

# origin_of URL prints its scheme, host and port, without any credentials.
origin_of() {
  local host=${1#*://}
  host=${host%%[/?#]*}
  printf '%s://%s' "${1%%://*}" "${host##*@}"
}

# option NAME VALUE prints a line of curl's configuration.
option() {
  local value=${2//\\/\\\\}
  printf '%s = "%s"\n' "$1" "${value//\"/\\\"}"
}

# fetch URL MEDIA-TYPE FILE. Secrets reach curl on its standard input. Redirects
# are followed here, since some versions of curl take the token along.
fetch() {
  local url=$1 first answer broken=0
  first=$(origin_of "$1")
  for _ in 1 2 3 4 5 6 7; do
    answer=$(
      {
        option url "$url"
        if [ -n "$token" ] && [ "$(origin_of "$url")" = "$first" ]; then
          option header "Authorization: Bearer $token"
        fi
      } | curl -q --config - --silent --show-error --globoff --proto =http,https \
        --retry 3 --connect-timeout 20 --max-time 300 --max-filesize 268435456 \
        --header "Accept: $2" --output "$3" --write-out '%{http_code} %{redirect_url}'
    ) || {
      # curl's own --retry leaves out a transfer that breaks off.
      broken=$((broken + 1))
      [ "$broken" -ge 3 ] || continue
      fail "cannot download $file from $(origin_of "$url")" "check that the runner reaches it, or set download-url or binary-path"
    }
    case $answer in
      200*) return ;;
      30[12378]' '?*) url=${answer#* } ;;
      *) fail "$(origin_of "$url") answered HTTP ${answer%% *} for $file of release $version" \
        "a private repository needs a download-token that can read its contents; for a mirror, check download-url" ;;
    esac
  done
  fail "$first redirects without end for $file" "check download-url"
}

# A private repository serves its files only through the API, by asset id. In
# GitHub's answer an asset's "url" comes before its "name".
fetch_private() {
  local releases=${GITHUB_API_URL%/}/repos/$ACTION_REPOSITORY/releases id
  fetch "$releases/tags/$version" application/vnd.github+json "$scratch/release.json"
  id=$(tr -d ' \t\r\n' <"$scratch/release.json" | tr ',{}' '[\n*]' | awk -F '"' -v file="$file" '
    $2 == "url" && $4 ~ /\/releases\/assets\/[0-9]+$/ { id = $4; sub(/.*\//, "", id) }
    $2 == "name" && $4 == file { found = id }
    END { print found }')
  [ -n "$id" ] || fail "release $version of $ACTION_REPOSITORY has no file $file" "finish the release: see docs/releasing.md"
  fetch "$releases/assets/$id" application/octet-stream "$1"
}

download() {
  local placeholder='{version}'
  command -v curl >/dev/null || fail "downloading $file needs curl" "install curl on the runner, or set binary-path"
  case $token in *[![:graph:]]*) fail "download-token holds a character that no token has" "store the secret again" 2 ;; esac
  if [ -n "$mirror" ]; then
    [[ $mirror =~ ^https?://[^[:space:]]+$ ]] ||
      fail "download-url is not an http or https address" "set it to the directory that holds $file" 2
    mirror=${mirror//"$placeholder"/$version}
    fetch "${mirror%/}/$file" application/octet-stream "$1"
  elif [ -z "${ACTION_REPOSITORY:-}" ] || [ -z "${GITHUB_SERVER_URL:-}" ]; then
    fail "cannot tell which repository has release $version" "with 'uses: ./path', set download-url or binary-path" 2
  elif [ -n "$token" ]; then
    fetch_private "$1"
  else
    fetch "${GITHUB_SERVER_URL%/}/$ACTION_REPOSITORY/releases/download/$version/$file" application/octet-stream "$1"
  fi
}

# obtain FILE downloads it, and checks it against $want.
obtain() {
  local got
  download "$1"
  got=$(digest_of "$1")
  [ "$got" = "$want" ] || fail "$file has the checksum $got, but release $version has $want" \
    "the download was damaged or replaced, and was not run; check download-url and any proxy"
}

# GHE.com, and Enterprise Server with GitHub Connect, take an action from github.com if
# they have no copy. Their answer for its release is then an error or a page to sign in.
# The checksum makes it safe to ask github.com next.
obtain_from_either() {
  local first second
  if first=$(obtain "$1"); then return; fi
  if second=$(GITHUB_SERVER_URL=$public obtain "$1"); then return; fi
  printf '%s\n' "$first" "$second"
  exit 3
}

use_release() {
  local want cache
  file=review-$(platform) || fail "there is no binary for $(uname -sm)" "use a Linux or macOS runner, amd64 or arm64"
  want=$(tr -d '\r' <"$dist/SHA256SUMS" | awk -v file="$file" '$2 == file { print $1 }')
  [[ $want =~ ^[0-9a-f]{64}$ ]] || fail "dist/SHA256SUMS has no checksum for $file" "use a released tag of the action, such as v1"

  cache=${RUNNER_TOOL_CACHE:-$temp}/codex-review/$want
  if [ -x "$cache/review" ] && [ "$(digest_of "$cache/review")" = "$want" ]; then
    binary=$cache/review
    return
  fi
  if ! mkdir -p "$cache" 2>/dev/null || [ ! -w "$cache" ]; then
    cache=$(mktemp -d "$temp/review-bin.XXXXXX")
  fi
  scratch=$(mktemp -d "$cache/download.XXXXXX")
  # Whoever sets download-url or download-token has said where the release is.
  if [ -z "$mirror$token" ] && [ -n "${ACTION_REPOSITORY:-}" ] && [ "${GITHUB_SERVER_URL:-$public}" != "$public" ]; then
    obtain_from_either "$scratch/review"
  else
    obtain "$scratch/review"
  fi
  chmod 755 "$scratch/review"
  # A rename, so that another job on this runner never sees half a file.
  mv -f "$scratch/review" "$cache/review"
  binary=$cache/review
}

use_source() {
  command -v go >/dev/null || fail "this ref of the action is no release, and building it needs Go" \
    "use a released tag such as v1, run actions/setup-go first, or set binary-path"
  echo "Building review from source, since this ref of the action is no release"
  scratch=$(mktemp -d "$temp/review-bin.XXXXXX")
  # The job's own Go settings are for its code, not ours. A runner's Go can be too old,
  # and setup-go forbids another; with auto, Go fetches the toolchain that go.mod names.
  (cd "$dist/.." && env -u GOOS -u GOARCH CGO_ENABLED=0 GOWORK=off GOTOOLCHAIN=auto GOFLAGS=-mod=readonly \
    go build -trimpath -buildvcs=false -o "$scratch/review" ./cmd/review) ||
    fail "cannot build the action from source" "use a released tag such as v1, or install the toolchain that the action's go.mod names"
  binary=$scratch/review
  scratch=''
}

use_given() {
  case $1 in /*) binary=$1 ;; *) binary=$PWD/$1 ;; esac
  if [ ! -f "$binary" ] || [ ! -x "$binary" ] || [[ $binary == *[$'\r\n']* ]]; then
    fail "binary-path $1 is not an executable file" "point it at the review binary, or leave it empty" 2
  fi
}

given=$(trim "${INPUT_BINARY_PATH:-}")
mirror=$(trim "${INPUT_DOWNLOAD_URL:-}")
version=$(tr -d '[:space:]' <"$dist/VERSION")
mkdir -p "$temp"
if [ -n "$given" ]; then
  use_given "$given"
elif [ "$version" = dev ]; then
  use_source
else
  use_release
fi
printf 'path=%s\n' "$binary" >>"$output"
