# The gate, as .github/workflows/codex-review.yml. Make its job, "Codex Review", a required check.
name: Codex Review

# No branch or path filter, and no `if:` on the job: a skipped job satisfies a required check.
# A public repository needs an Actions policy that allows pull_request_target.
on: # zizmor: ignore[dangerous-triggers] nothing here checks out or runs the pull request's code
  pull_request_target:
    types: [opened, synchronize, reopened, edited, ready_for_review, labeled]
  merge_group:

permissions: {}

# Runs of one head take turns, so that an edit throws away no paid work.
# A run stops by itself when a push replaces its head.
concurrency:
  group: codex-review-${{ github.event.pull_request.number }}-${{ github.event.pull_request.head.sha || github.sha }}
  queue: max # or GitHub cancels a waiting run, and the check may then never report

jobs:
  review:
    name: Codex Review
    runs-on: ubuntu-latest
    timeout-minutes: 90
    permissions:
      contents: write # for auto-merge; without it, read is enough
      pull-requests: write # to comment
      issues: read # to read the issues that a pull request closes, and who edited a comment
    steps:
      - uses: org/review@v1 # zizmor: ignore[unpinned-uses] pin a commit here to pin the binary too
        with:
          api-key: ${{ secrets.OPENAI_API_KEY }} # zizmor: ignore[secrets-outside-env]
          # $8 for a million tokens in, and $40 out. gpt-6.2-sol costs $2 and $10.
          model: gpt-6.3-astra
          signing-key: ${{ secrets.CODEX_REVIEW_SIGNING_KEY }} # zizmor: ignore[secrets-outside-env]
          auto-merge: true
          # What the job's own token adds to a merge queue starts no workflow there.
          github-token: ${{ secrets.CODEX_REVIEW_TOKEN || github.token }} # zizmor: ignore[secrets-outside-env]
