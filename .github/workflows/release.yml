# Releases the default branch's tip. If it stops, rerun it: see docs/releasing.md.
name: Release

on:
  workflow_dispatch:
    inputs:
      version:
        description: The new version, such as v1.2.3
        required: true

permissions: {}

concurrency:
  group: release

jobs:
  release:
    name: Release
    runs-on: ubuntu-latest
    timeout-minutes: 45
    environment: release
    permissions:
      contents: write # the tags and the release
      id-token: write # signs the attestation
      attestations: write # stores it
    env:
      VERSION: ${{ inputs.version }}
    steps:
      - name: Refuse any other branch
        if: github.ref != format('refs/heads/{0}', github.event.repository.default_branch)
        run: |
          echo "::error::Releases are made from the default branch; run the workflow there."
          exit 1
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-go@924ae3a1cded613372ab5595356fb5720e22ba16 # v6.5.0
        with:
          go-version: 1.26.x
          check-latest: true
          cache: false
      - name: Build
        run: scripts/release.sh "$VERSION" build
      - id: attest
        if: vars.RELEASE_UNATTESTED != 'true'
        uses: actions/attest-build-provenance@a2bbfa25375fe432b6a289bc6b6cd05ecd0c4c32 # v4.1.0
        with:
          subject-checksums: dist/out/SHA256SUMS
      - name: Name the plan that an attestation needs
        if: failure() && steps.attest.outcome == 'failure' && github.event.repository.private
        run: |
          echo "::error::A private repository has attestations only with GitHub Enterprise Cloud. To release without one, set the variable RELEASE_UNATTESTED to true."
      - name: Tag, upload, publish and move the major tag
        env:
          # GitHub can refuse the job's token a tag across a change to a workflow.
          GH_TOKEN: ${{ secrets.RELEASE_TOKEN || github.token }}
        run: |
          gh auth setup-git
          git config user.name 'github-actions[bot]'
          git config user.email '41898282+github-actions[bot]@users.noreply.github.com'
          scripts/release.sh "$VERSION" tag upload publish promote
