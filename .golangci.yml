version: "2"

run:
  timeout: 15m

linters:
  default: standard
  enable:
    - asasalint
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - gocheckcompilerdirectives
    - gocognit
    - gocritic
    - intrange
    - makezero
    - misspell
    - modernize
    - nilnesserr
    - nolintlint
    - predeclared
    - reassign
    - revive
    - rowserrcheck
    - thelper
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    depguard:
      rules:
        # These packages decide, and do no I/O. They may import only each other and what is
        # listed here, so the rule holds for what they import in turn.
        pure:
          list-mode: strict
          files:
            - "**/pkg/internal/review/*.go"
            - "**/pkg/internal/review/{command,gate,history,publish}/*.go"
            - "**/pkg/internal/render/*.go"
            - "**/pkg/internal/base/{fault,scrub,text}/*.go"
            - "**/pkg/verdict/*.go"
            - "!$test"
          allow:
            - github.com/org/review/pkg/internal/review$
            - github.com/org/review/pkg/internal/review/command
            - github.com/org/review/pkg/internal/review/gate
            - github.com/org/review/pkg/internal/review/history
            - github.com/org/review/pkg/internal/render
            - github.com/org/review/pkg/internal/base/fault
            - github.com/org/review/pkg/internal/base/scrub
            - github.com/org/review/pkg/internal/base/text
            - github.com/org/review/pkg/verdict
            - github.com/dustin/go-humanize
            - github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif # for its types
            - github.com/yuin/goldmark # to parse Markdown
            - golang.org/x/text/encoding
            - bytes
            - cmp
            - compress/flate
            - context
            - crypto/hmac
            - crypto/sha256
            - encoding
            - errors
            - fmt
            - html$
            - io$
            - io/fs # for ValidPath
            - maps
            - math$
            - net/url
            - path$
            - regexp
            - slices
            - strconv
            - strings
            - sync
            - time
            - unicode
    errcheck:
      check-type-assertions: true
    gocognit:
      min-complexity: 25
    misspell:
      ignore-rules: [reviewd]
    nolintlint:
      require-explanation: true
      require-specific: true
    thelper:
      test:
        begin: false
      tb:
        name: false
  exclusions:
    presets:
      - std-error-handling
    rules:
      # A test that walks a table of cases branches a lot, and still reads well.
      - path: _test\.go
        linters: [gocognit]

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes: [github.com/org/review]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
