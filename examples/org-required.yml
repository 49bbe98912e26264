# An organisation's gate, which org-required-ruleset.json starts in each repository. Save it
# in acme/review-policy as .github/workflows/required-review.yml, with your own name for acme.
name: Codex Review

# A ruleset ignores `types` and every other filter. It starts this only when a pull request
# is opened, reopened or pushed to. After marking a draft ready, comment /retry.
# For forks, write pull_request_target in place of pull_request.
on:
  pull_request:
  merge_group:

permissions: {}

jobs:
  review:
    name: Codex Review
    runs-on: ubuntu-latest
    timeout-minutes: 90
    # Runs of one head take turns, so that the later ones reuse the first one's verdict.
    concurrency:
      group: codex-review-${{ github.event.pull_request.number }}-${{ github.event.pull_request.head.sha || github.sha }}
      queue: max # leave this out on Enterprise Server
    permissions:
      contents: read # to fetch the change
      pull-requests: write # to comment
      issues: read # to read the issues that a pull request closes, and who edited a comment
    steps:
      - uses: org/review@v1 # zizmor: ignore[unpinned-uses] pin a commit here to pin the binary too
        with:
          extends: acme/review-policy
          policy-token: ${{ secrets.CODEX_REVIEW_POLICY_TOKEN }} # zizmor: ignore[secrets-outside-env]
          api-key: ${{ secrets.OPENAI_API_KEY }} # zizmor: ignore[secrets-outside-env]
          signing-key: ${{ secrets.CODEX_REVIEW_SIGNING_KEY }} # zizmor: ignore[secrets-outside-env]
