# The gate for forks, split so that the job that runs a model on a stranger's code
# cannot write, and the job that writes reads no code. Save it as
# .github/workflows/codex-review.yml, in place of the plain one.
#
# Give admit and review the same passes, engine, model, effort and sandbox.
name: Codex Review

# A public repository needs an Actions policy that allows pull_request_target.
on: # zizmor: ignore[dangerous-triggers] nothing here checks out or runs the pull request's code
  pull_request_target:
    types: [opened, synchronize, reopened, edited, ready_for_review, labeled]

permissions: {}

concurrency:
  group: codex-review-${{ github.event.pull_request.number }}-${{ github.event.pull_request.head.sha }}
  queue: max # or GitHub cancels a waiting run, and the check may then never report

jobs:
  admit:
    name: Admit
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: read # to fetch the change
      pull-requests: read # to read earlier verdicts and commands
      issues: read # to learn who edited a comment
    outputs:
      digest: ${{ steps.admit.outputs.admission-digest }}
      units: ${{ steps.admit.outputs.units }}
    steps:
      - id: admit
        uses: org/review@v1 # zizmor: ignore[unpinned-uses] pin a commit here to pin the binary too
        with:
          stage: admit
          output-dir: ${{ runner.temp }}/admission
          signing-key: ${{ secrets.CODEX_REVIEW_SIGNING_KEY }} # zizmor: ignore[secrets-outside-env]
      - if: always()
        uses: actions/upload-artifact@ea165f8d65b6e75b540449e92b4886f43607fa02 # v4.6.2
        with:
          name: review-${{ github.run_attempt }}-admission
          path: ${{ runner.temp }}/admission
          retention-days: 1

  review:
    name: Review
    needs: admit
    if: needs.admit.outputs.units != '0'
    runs-on: ubuntu-latest
    timeout-minutes: 90
    permissions:
      contents: read # to fetch the change
      pull-requests: read # to notice a push
      issues: read # to read the issues that a pull request closes, and who edited a comment
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    steps:
      - uses: actions/download-artifact@d3f86a106a0bac45b974a628896c90dbdf5c8093 # v4.3.0
        with:
          name: review-${{ github.run_attempt }}-admission
          path: ${{ runner.temp }}/in
      - uses: org/review@v1 # zizmor: ignore[unpinned-uses] pin a commit here to pin the binary too
        with:
          stage: review
          shard: ${{ matrix.shard }}/${{ strategy.job-total }}
          admission-digest: ${{ needs.admit.outputs.digest }}
          input-dir: ${{ runner.temp }}/in
          output-dir: ${{ runner.temp }}/out
          api-key: ${{ secrets.OPENAI_API_KEY }} # zizmor: ignore[secrets-outside-env]
      - if: always()
        uses: actions/upload-artifact@ea165f8d65b6e75b540449e92b4886f43607fa02 # v4.6.2
        with:
          name: review-${{ github.run_attempt }}-shard-${{ matrix.shard }}
          path: ${{ runner.temp }}/out/report*.json
          retention-days: 1

  publish:
    name: Codex Review
    needs: [admit, review]
    # A skipped job would satisfy the required check. This one fails if a result is missing.
    if: always()
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      pull-requests: write # to comment
      issues: read # to learn who edited a comment
    steps:
      - uses: actions/download-artifact@d3f86a106a0bac45b974a628896c90dbdf5c8093 # v4.3.0
        with:
          pattern: review-${{ github.run_attempt }}-*
          merge-multiple: true
          path: ${{ runner.temp }}/in
      - uses: org/review@v1 # zizmor: ignore[unpinned-uses] pin a commit here to pin the binary too
        with:
          stage: publish
          # The word stands in for a digest that the admit job did not give, and matches no file.
          admission-digest: ${{ needs.admit.outputs.digest || 'none' }}
          input-dir: ${{ runner.temp }}/in
          signing-key: ${{ secrets.CODEX_REVIEW_SIGNING_KEY }} # zizmor: ignore[secrets-outside-env]
