name: Codex Review
description: An AI review gate for pull requests, which fails closed.
branding:
  icon: check-circle
  color: green

inputs:
  # begin generated inputs
  github-token:
    description: "The job's token, or an App's, or a person's."
    default: "${{ github.token }}"
  publish:
    description: "Any of comments, sticky (one comment, edited in place), review and status."
    default: "comments"
  auto-merge:
    description: "After ACCEPT, enable squash auto-merge for the reviewed head."
    default: "false"
  include-pr-comments:
    description: "Whether rebuttals are heard. No other comment ever is."
    default: "true"
  rebuttal-from:
    description: "Who may rebut and retry. With author, writers may too. One of: author, writers, anyone."
    default: "author"
  reuse:
    description: "With false, the model is asked on every run. Standing blockers still carry over."
    default: "true"
  signing-key:
    description: "Signs records. By default derived from an API key of 32 characters or more."
    default: ""
  advisory:
    description: "Report, but exit 0. Never signs, approves, merges or sets a status."
    default: "false"
  dry-run:
    description: "Print the writes, and make none."
    default: "false"
  api-key:
    description: "The provider's key. Without it, the engine's own login is used."
    default: ""
  base-url:
    description: "Another endpoint than the provider's. Most end in /v1."
    default: ""
  api-headers:
    description: "Lines of Name: value for the provider or gateway that api-key is for. As secret as the key."
    default: ""
  workload-identity:
    description: "In place of api-key: the ids with which the provider exchanges the job's OIDC token. Needs signing-key."
    default: ""
  engine:
    description: "What runs a pass that names no engine. One of: codex, claude, opencode, openai, anthropic, static. By default config.yml's, else codex."
    default: ""
  model:
    description: "The model of a pass that names none. By default, the engine's."
    default: ""
  effort:
    description: "The model's reasoning effort. With unset, none is asked for. By default config.yml's, else high."
    default: ""
  engine-path:
    description: "The engine's program. By default $HOME/.codex-review-codex/bin/codex, else PATH, else the pinned version is installed."
    default: ""
  codex-home:
    description: "Where the Codex login is. By default $HOME/.codex-review-auth, if it exists."
    default: ""
  fallback:
    description: "The engine:model that reviews a unit whose provider is down or out of quota."
    default: ""
  passes:
    description: "The passes to run. An item may be name=engine:model. By default config.yml's, else standard,adversarial."
    default: ""
  parallel-passes:
    description: "Run the passes together. Refused unless sandbox is read-only. By default config.yml's, else false."
    default: ""
  max-concurrency:
    description: "How many batches are under review at one time. By default config.yml's, else 4."
    default: ""
  sandbox:
    description: "With workspace-write, the reviewer may build and run the change in a copy of its own. One of: read-only, workspace-write."
    default: "read-only"
  sandbox-paths:
    description: "Toolchains and caches that the reviewer may read under workspace-write."
    default: ""
  openai-api-key:
    description: "OpenAI's key, when api-key is another vendor's."
    default: ""
  openai-base-url:
    description: "The endpoint that goes with openai-api-key."
    default: ""
  anthropic-api-key:
    description: "Anthropic's key, when api-key is another vendor's."
    default: ""
  anthropic-base-url:
    description: "The endpoint that goes with anthropic-api-key."
    default: ""
  deep-engine:
    description: "The agent that deep-label and deep-paths move a pass to. With auto, the same vendor's. One of: auto, codex, claude, opencode. By default config.yml's, else auto."
    default: ""
  deep-model:
    description: "That agent's model. By default, the agent's."
    default: ""
  policy-dir:
    description: "The directory of policy.md, <pass>.md and config.yml, all optional."
    default: ".github/codex-review"
  policy-source:
    description: "With merge, the prompts (never config.yml) are read from the merge commit. One of: base, merge."
    default: "base"
  extends:
    description: "A shared policy, as OWNER/NAME[/DIR][@REF] on this server. Its config.yml wins over the repository's."
    default: ""
  policy-token:
    description: "Reads the repository in extends, where github-token cannot."
    default: ""
  review-dir:
    description: "The name of the directory of staged files that the passes see. One path element."
    default: ".codex-review"
  output-dir:
    description: "Keeps report.json and each pass's prompt, schema, answer, events and stderr."
    default: ""
  timeout:
    description: "For one pass over one batch. By default config.yml's, else 20m."
    default: ""
  max-diff-bytes:
    description: "The largest diff, after exclude. By default config.yml's, else 8MiB."
    default: ""
  max-snapshot-bytes:
    description: "All that is staged, with each file counted as 4 KiB at least. By default config.yml's, else 2GiB."
    default: ""
  max-git-bytes:
    description: "The temporary repository, counted while it downloads."
    default: "2GiB"
  max-metadata-bytes:
    description: "The pull request's text. By default config.yml's, else 512KiB."
    default: ""
  max-prompt-bytes:
    description: "One of the project's prompts. By default config.yml's, else 128KiB."
    default: ""
  max-output-bytes:
    description: "One answer of a model. By default config.yml's, else 1MiB."
    default: ""
  max-diagnostic-bytes:
    description: "An error that is shown."
    default: "4KiB"
  min-free-bytes:
    description: "With less free disk space, a run is refused. 0 turns the check off."
    default: "1GiB"
  max-requests:
    description: "Model requests for one pass over one batch. By default config.yml's, else 150."
    default: ""
  max-tokens:
    description: "Tokens for one review. By default config.yml's, else 20000000."
    default: ""
  max-cost-usd:
    description: "US dollars for one review, by prices. No limit by default."
    default: ""
  prices:
    description: "US dollars for a million input, cached and output tokens, as model=1.25/0.125/10. A list. The default models have their list prices."
    default: ""
  stage:
    description: "This job's part. Each part writes its files to output-dir. One of: all, admit, review, publish."
    default: "all"
  input-dir:
    description: "The earlier stages' files."
    default: ""
  shard:
    description: "Which share of the units this review job takes."
    default: "1/1"
  admission-digest:
    description: "The admit job's output of that name. With it, no later job can swap the admission."
    default: ""
  binary-path:
    description: "A review binary on the runner, to use in place of a download."
    default: ""
  download-url:
    description: "Where the release files are. By default, the action's own release."
    default: ""
  download-token:
    description: "A token for that download."
    default: ""
  # end generated inputs

outputs:
  status:
    description: ACCEPT, REJECT or FAILED; SKIPPED or PENDING from a job that has no verdict to give.
    value: ${{ steps.review.outputs.status || 'FAILED' }}
  basis:
    description: One of reviewed, reused, converged, override and nothing-to-review; empty without a verdict.
    value: ${{ steps.review.outputs.basis }}
  head-sha:
    description: The commit that the status is for.
    value: ${{ steps.review.outputs.head-sha }}
  blocking-issues:
    description: The blockers that stand, as a JSON array.
    value: ${{ steps.review.outputs.blocking-issues || '[]' }}
  followup-recommendations:
    description: The findings that can wait, as a JSON array.
    value: ${{ steps.review.outputs.followup-recommendations || '[]' }}
  report-path:
    description: A file with the whole result, which outlives the action's clean-up.
    value: ${{ steps.review.outputs.report-path }}
  tokens:
    description: The tokens that this run's review used, in and out.
    value: ${{ steps.review.outputs.tokens }}
  cost-usd:
    description: What they cost in US dollars; empty if a model has no price.
    value: ${{ steps.review.outputs.cost-usd }}
  admission-digest:
    description: From stage admit, for the later stages' input of the same name.
    value: ${{ steps.review.outputs.admission-digest }}
  units:
    description: From stage admit, how many units are left to review.
    value: ${{ steps.review.outputs.units }}

runs:
  using: composite
  steps:
    - name: Install
      id: install
      shell: bash
      env:
        ACTION_PATH: ${{ github.action_path }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
        INPUT_BINARY_PATH: ${{ inputs.binary-path }}
        INPUT_DOWNLOAD_URL: ${{ inputs.download-url }}
        INPUT_DOWNLOAD_TOKEN: ${{ inputs.download-token }}
      run: exec bash "$ACTION_PATH/dist/install.sh"

    - name: Review
      id: review
      shell: bash
      env:
        REVIEW: ${{ steps.install.outputs.path }}
        # begin generated variables
        INPUT_GITHUB_TOKEN: ${{ inputs.github-token }}
        INPUT_PUBLISH: ${{ inputs.publish }}
        INPUT_AUTO_MERGE: ${{ inputs.auto-merge }}
        INPUT_INCLUDE_PR_COMMENTS: ${{ inputs.include-pr-comments }}
        INPUT_REBUTTAL_FROM: ${{ inputs.rebuttal-from }}
        INPUT_REUSE: ${{ inputs.reuse }}
        INPUT_SIGNING_KEY: ${{ inputs.signing-key }}
        INPUT_ADVISORY: ${{ inputs.advisory }}
        INPUT_DRY_RUN: ${{ inputs.dry-run }}
        INPUT_API_KEY: ${{ inputs.api-key }}
        INPUT_BASE_URL: ${{ inputs.base-url }}
        INPUT_API_HEADERS: ${{ inputs.api-headers }}
        INPUT_WORKLOAD_IDENTITY: ${{ inputs.workload-identity }}
        INPUT_ENGINE: ${{ inputs.engine }}
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_EFFORT: ${{ inputs.effort }}
        INPUT_ENGINE_PATH: ${{ inputs.engine-path }}
        INPUT_CODEX_HOME: ${{ inputs.codex-home }}
        INPUT_FALLBACK: ${{ inputs.fallback }}
        INPUT_PASSES: ${{ inputs.passes }}
        INPUT_PARALLEL_PASSES: ${{ inputs.parallel-passes }}
        INPUT_MAX_CONCURRENCY: ${{ inputs.max-concurrency }}
        INPUT_SANDBOX: ${{ inputs.sandbox }}
        INPUT_SANDBOX_PATHS: ${{ inputs.sandbox-paths }}
        INPUT_OPENAI_API_KEY: ${{ inputs.openai-api-key }}
        INPUT_OPENAI_BASE_URL: ${{ inputs.openai-base-url }}
        INPUT_ANTHROPIC_API_KEY: ${{ inputs.anthropic-api-key }}
        INPUT_ANTHROPIC_BASE_URL: ${{ inputs.anthropic-base-url }}
        INPUT_DEEP_ENGINE: ${{ inputs.deep-engine }}
        INPUT_DEEP_MODEL: ${{ inputs.deep-model }}
        INPUT_POLICY_DIR: ${{ inputs.policy-dir }}
        INPUT_POLICY_SOURCE: ${{ inputs.policy-source }}
        INPUT_EXTENDS: ${{ inputs.extends }}
        INPUT_POLICY_TOKEN: ${{ inputs.policy-token }}
        INPUT_REVIEW_DIR: ${{ inputs.review-dir }}
        INPUT_OUTPUT_DIR: ${{ inputs.output-dir }}
        INPUT_TIMEOUT: ${{ inputs.timeout }}
        INPUT_MAX_DIFF_BYTES: ${{ inputs.max-diff-bytes }}
        INPUT_MAX_SNAPSHOT_BYTES: ${{ inputs.max-snapshot-bytes }}
        INPUT_MAX_GIT_BYTES: ${{ inputs.max-git-bytes }}
        INPUT_MAX_METADATA_BYTES: ${{ inputs.max-metadata-bytes }}
        INPUT_MAX_PROMPT_BYTES: ${{ inputs.max-prompt-bytes }}
        INPUT_MAX_OUTPUT_BYTES: ${{ inputs.max-output-bytes }}
        INPUT_MAX_DIAGNOSTIC_BYTES: ${{ inputs.max-diagnostic-bytes }}
        INPUT_MIN_FREE_BYTES: ${{ inputs.min-free-bytes }}
        INPUT_MAX_REQUESTS: ${{ inputs.max-requests }}
        INPUT_MAX_TOKENS: ${{ inputs.max-tokens }}
        INPUT_MAX_COST_USD: ${{ inputs.max-cost-usd }}
        INPUT_PRICES: ${{ inputs.prices }}
        INPUT_STAGE: ${{ inputs.stage }}
        INPUT_INPUT_DIR: ${{ inputs.input-dir }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_ADMISSION_DIGEST: ${{ inputs.admission-digest }}
        INPUT_BINARY_PATH: ${{ inputs.binary-path }}
        INPUT_DOWNLOAD_URL: ${{ inputs.download-url }}
        INPUT_DOWNLOAD_TOKEN: ${{ inputs.download-token }}
        # end generated variables
      # With exec, a cancel's signal reaches the binary and not a shell.
      run: exec "$REVIEW" run

    # The binary cleans up after itself, unless it is killed.
    - name: Clean up
      if: always() && steps.install.outputs.path != ''
      shell: bash
      env:
        REVIEW: ${{ steps.install.outputs.path }}
      run: |
        "$REVIEW" gc || echo "::warning::Some files of a review could not be removed."
