# Answers /rebuttal, /retry, /override and /review by rerunning an organisation's gate, be it
# called or required. Save it in each repository as .github/workflows/codex-review-rebuttal.yml:
# a ruleset starts no workflow for a comment. It has no concurrency group, since it may wait for a review.
name: Codex Review commands

on:
  issue_comment:
    types: [created, edited]
  pull_request_review_comment: # a reply in a finding's thread
    types: [created, edited]

permissions: {}

jobs:
  command:
    name: Command
    # This only saves minutes. The action decides what is a command, and who may give it.
    if: >-
      github.event.issue.pull_request && !startsWith(github.event.comment.body, '<!-- codex-review:') &&
      (contains(github.event.comment.body, '/rebuttal') || contains(github.event.comment.body, '/retry') ||
      contains(github.event.comment.body, '/override') || contains(github.event.comment.body, '/review') ||
      contains(github.event.comment.body, '/pr-review'))
    runs-on: ubuntu-latest
    timeout-minutes: 100
    permissions:
      actions: write # to rerun the review
      contents: read # to read config.yml
      pull-requests: write # to react and reply
      issues: read # to learn who edited a command
    steps:
      - uses: org/review@v1 # zizmor: ignore[unpinned-uses] pin a commit here to pin the binary too
        with:
          # As in the gate, since the shared config.yml can say who may override.
          extends: acme/review-policy
          policy-token: ${{ secrets.CODEX_REVIEW_POLICY_TOKEN }} # zizmor: ignore[secrets-outside-env]

  # For this event GitHub runs the pull request's own copy of this file, so give this job
  # no secret. A fork's token could rerun nothing: there, comment on the pull request itself.
  thread:
    name: Command in a thread
    if: >-
      github.event.pull_request.head.repo.full_name == github.repository && !startsWith(github.event.comment.body, '<!-- codex-review:') &&
      (contains(github.event.comment.body, '/rebuttal') || contains(github.event.comment.body, '/retry') ||
      contains(github.event.comment.body, '/override') || contains(github.event.comment.body, '/review') ||
      contains(github.event.comment.body, '/pr-review'))
    runs-on: ubuntu-latest
    timeout-minutes: 100
    permissions:
      actions: write # to rerun the review
      contents: read # to read config.yml
      pull-requests: write # to react and reply
      issues: read # to learn who edited a command
    steps:
      - uses: org/review@v1 # zizmor: ignore[unpinned-uses] pin a commit here to pin the binary too
