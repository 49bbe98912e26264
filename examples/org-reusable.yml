# An organisation's gate, which each repository calls with org-caller.yml. Save it in
# acme/review-policy as .github/workflows/review.yml, with your own name for acme.
name: Codex Review

# It takes no inputs, so that no caller can loosen it.
on:
  workflow_call:
    secrets:
      OPENAI_API_KEY:
        description: The model provider's key.
        required: true
      CODEX_REVIEW_POLICY_TOKEN:
        description: Reads acme/review-policy, unless that is public.
        required: false
      CODEX_REVIEW_SIGNING_KEY:
        description: Signs verdicts. Without it, a key is derived from the API key.
        required: false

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
