# A review that reports and never blocks. Its job has another name than the gate's,
# so that it cannot satisfy the required check.
name: Codex Advice

on:
  pull_request:
    types: [opened, synchronize, reopened, ready_for_review]

permissions: {}

concurrency:
  group: codex-advice-${{ github.event.pull_request.number }}-${{ github.event.pull_request.head.sha }}
  queue: max # or GitHub cancels a waiting run, and the check may then never report

jobs:
  advise:
    name: Codex Advice
    runs-on: ubuntu-latest
    timeout-minutes: 90
    permissions:
      contents: read # to fetch the change
      pull-requests: write # to comment
      issues: read # to read the issues that a pull request closes, and who edited a comment
    steps:
      - uses: org/review@v1 # zizmor: ignore[unpinned-uses] pin a commit here to pin the binary too
        with:
          api-key: ${{ secrets.OPENAI_API_KEY }} # zizmor: ignore[secrets-outside-env]
          advisory: true
          publish: sticky
