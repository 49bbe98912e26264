# The gate where pull_request_target is not allowed. It is the only workflow: a
# writer comments `/review <head sha>`, and this job reviews that head. Require the
# commit status "codex-review/verdict", not this job.
name: Codex Review on request

# Do not add pull_request_review_comment. GitHub would run the pull request's own copy
# of this file, with the API key and the right to set the verdict.
on:
  issue_comment:
    types: [created, edited]

permissions: {}

jobs:
  review:
    name: Review on request
    if: >-
      github.event.issue.pull_request && !startsWith(github.event.comment.body, '<!-- codex-review:') &&
      (contains(github.event.comment.body, '/rebuttal') || contains(github.event.comment.body, '/retry') ||
      contains(github.event.comment.body, '/override') || contains(github.event.comment.body, '/review') ||
      contains(github.event.comment.body, '/pr-review'))
    runs-on: ubuntu-latest
    timeout-minutes: 90
    # A group keeps only so many waiting jobs, so with one for all, anyone could crowd out a maintainer's command.
    concurrency:
      group: codex-review-${{ github.event.issue.number }}-${{ github.event.comment.user.id }}
      queue: max # or GitHub cancels a waiting command
    permissions:
      contents: read # to fetch the change
      pull-requests: write # to comment
      issues: read # to read the issues that a pull request closes, and who edited a comment
      statuses: write # to set the verdict on the head
    steps:
      - uses: org/review@v1 # zizmor: ignore[unpinned-uses] pin a commit here to pin the binary too
        with:
          api-key: ${{ secrets.OPENAI_API_KEY }} # zizmor: ignore[secrets-outside-env]
          publish: comments,status
