# Calls the organisation's gate, org-reusable.yml. Save it in each repository as
# .github/workflows/codex-review.yml. Its check is named "review / Codex Review":
# the job here, and then the job there. Require that name.
name: Codex Review

# On pull_request, a pull request could edit this file to call something else.
# A public repository needs an Actions policy that allows pull_request_target.
# No branch or path filter, and no `if:` on the job: what they leave out gets no review.
on: # zizmor: ignore[dangerous-triggers] nothing here checks out or runs the pull request's code
  pull_request_target:
    types: [opened, synchronize, reopened, edited, ready_for_review, labeled]
  merge_group:

permissions: {}

jobs:
  review:
    uses: acme/review-policy/.github/workflows/review.yml@main # zizmor: ignore[unpinned-uses] a change there is to reach every repository
    # The called job can have no more than these.
    permissions:
      contents: read # to fetch the change
      pull-requests: write # to comment
      issues: read # to read the issues that a pull request closes, and who edited a comment
    secrets:
      OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
      CODEX_REVIEW_POLICY_TOKEN: ${{ secrets.CODEX_REVIEW_POLICY_TOKEN }}
      CODEX_REVIEW_SIGNING_KEY: ${{ secrets.CODEX_REVIEW_SIGNING_KEY }}
