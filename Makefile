export CGO_ENABLED = 0

.PHONY: build test quick testbed generate demo bench lint dist release

build:
	go build -trimpath -o bin/ ./cmd/...

test: testbed
	go test -timeout 15m ./...

# A third of its time goes into linking, which is faster with fewer garbage collections.
quick:
	GOGC=400 go test -short -vet=off ./...

# For example: make bench BENCH='-only history -history ../some-clone'
bench: build
	scripts/fetch-testbed.sh codex
	go run ./pkg/internal/testing/bench $(BENCH)

testbed:
	scripts/fetch-testbed.sh

# Rewrites the schemas, action.yml's inputs, the reference table and the golden files.
generate: testbed
	go test ./pkg/internal/testing/e2e -run 'TestGeneratedFiles|TestScripts/prompt' -update

demo: build
	scripts/fetch-testbed.sh codex
	go run ./pkg/internal/testing/demo bin/review

# .ci/run installs the linters. golangci-lint finds cached results by content, but they name
# files by absolute path. Shared by two checkouts, they would send it to look for a //nolint
# in the other one, which may be gone. So each checkout has a cache of its own.
lint: testbed_dir := $(or $(REVIEW_TESTBED),$(HOME)/.cache/codex-review-dev)
lint: export PATH := $(testbed_dir)/tools/bin:$(PATH)
lint: export GOLANGCI_LINT_CACHE := $(testbed_dir)/lint-cache$(CURDIR)
lint:
	go vet ./...
	go mod tidy -diff
	golangci-lint run
	actionlint .github/workflows/*.yml examples/*.yml
	zizmor --offline --quiet .github/workflows examples/*.yml action.yml
	git ls-files -z '*.sh' .ci/run | xargs -0 shellcheck

dist:
	scripts/dist.sh $(VERSION)

release:
	scripts/release.sh $(VERSION)
