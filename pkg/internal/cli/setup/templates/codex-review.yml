# The gate, as .github/workflows/codex-review.yml. Make its job, "Codex Review", a required check.
name: Codex Review

# No branch or path filter, and no `if:` on the job: a skipped job satisfies a required check.
<%- if .Forks %>
<%- if not .EnterpriseServer %>
# A public repository needs an Actions policy that allows pull_request_target.
<%- end %>
on: # zizmor: ignore[dangerous-triggers] nothing here checks out or runs the pull request's code
  pull_request_target:
<%- else %>
on:
  pull_request:
<%- end %>
    types: [opened, synchronize, reopened, edited, ready_for_review, labeled]
<%- if .MergeQueue %>
  merge_group:
<%- end %>

permissions: {}

# Runs of one head take turns, so that an edit throws away no paid work.
# A run stops by itself when a push replaces its head.
concurrency:
  group: codex-review-${{ github.event.pull_request.number }}-${{ github.event.pull_request.head.sha || github.sha }}
<%- if .EnterpriseServer %>
  # This server keeps one waiting run, and may cancel the newest. Comment /retry if it does.
<%- else %>
  queue: max # or GitHub cancels a waiting run, and the check may then never report
<%- end %>

jobs:
  review:
    name: Codex Review
    runs-on: ubuntu-latest
    timeout-minutes: 90
    permissions:
<%- if .AutoMerge %>
      contents: write # for auto-merge; without it, read is enough
<%- else %>
      contents: read # to fetch the change
<%- end %>
      pull-requests: write # to comment
      issues: read # to read the issues that a pull request closes, and who edited a comment
    steps:
      - uses: <% .Action %> # zizmor: ignore[unpinned-uses] pin a commit here to pin the binary too
        with:
          api-key: ${{ secrets.OPENAI_API_KEY }} # zizmor: ignore[secrets-outside-env]
          # $8 for a million tokens in, and $40 out. gpt-6.2-sol costs $2 and $10.
          model: gpt-6.3-astra
<%- if .MergeQueue %>
          signing-key: ${{ secrets.CODEX_REVIEW_SIGNING_KEY }} # zizmor: ignore[secrets-outside-env]
<%- end %>
<%- if .AutoMerge %>
          auto-merge: true
<%- end %>
<%- if and .AutoMerge .MergeQueue %>
          # What the job's own token adds to a merge queue starts no workflow there.
          github-token: ${{ secrets.CODEX_REVIEW_TOKEN || github.token }} # zizmor: ignore[secrets-outside-env]
<%- end %>
