package config

import (
	"github.com/org/review/pkg/internal/engine/engines"
	"github.com/org/review/pkg/internal/engine/proxy"
	"github.com/org/review/pkg/internal/review"
)

// Inputs are all the inputs of the action.
type Inputs struct {
	Gating
	Reviewing
	Staging
	Installing
}

// Reviewing are the inputs that shape a review, wherever it runs.
type Reviewing struct {
	APIKey           Secret `group:"Reviewers" name:"api-key" help:"The provider's key. Without it, the engine's own login is used."`
	BaseURL          URL    `group:"Reviewers" name:"base-url" help:"Another endpoint than the provider's. Most end in /v1."`
	APIHeaders       Secret `group:"Reviewers" name:"api-headers" help:"Lines of Name: value for the provider or gateway that api-key is for. As secret as the key."`
	WorkloadIdentity string `group:"Reviewers" placeholder:"YAML" help:"In place of api-key: the ids with which the provider exchanges the job's OIDC token. Needs signing-key."`
	Engine           Word   `group:"Reviewers" repo:"free" default:"codex" enum:"codex,claude,opencode,openai,anthropic,static" help:"What runs a pass that names no engine."`
	Model            string `group:"Reviewers" repo:"names" placeholder:"NAME" help:"The model of a pass that names none. By default, the engine's."`
	Effort           Word   `group:"Reviewers" repo:"free" default:"high" help:"The model's reasoning effort. With unset, none is asked for."`
	EnginePath       string `group:"Reviewers" placeholder:"FILE" help:"The engine's program. By default $$HOME/.codex-review-codex/bin/codex, else PATH, else the pinned version is installed."`
	CodexHome        string `group:"Reviewers" placeholder:"DIR" help:"Where the Codex login is. By default $$HOME/.codex-review-auth, if it exists."`
	Fallback         string `group:"Reviewers" repo:"names" placeholder:"ENGINE:MODEL" help:"The engine:model that reviews a unit whose provider is down or out of quota."`

	Passes         List `group:"Reviewers" repo:"names" default:"standard,adversarial" help:"The passes to run. An item may be name=engine:model."`
	ParallelPasses bool `group:"Reviewers" repo:"free" default:"false" help:"Run the passes together. Refused unless sandbox is read-only."`
	MaxConcurrency int  `group:"Reviewers" repo:"limit" default:"4" help:"How many batches are under review at one time."`

	Sandbox      Word `group:"Reviewers" default:"read-only" enum:"read-only,workspace-write" help:"With workspace-write, the reviewer may build and run the change in a copy of its own."`
	SandboxPaths List `group:"Reviewers" help:"Toolchains and caches that the reviewer may read under workspace-write."`

	OpenAIAPIKey     Secret `group:"Reviewers" name:"openai-api-key" help:"OpenAI's key, when api-key is another vendor's."`
	OpenAIBaseURL    URL    `group:"Reviewers" name:"openai-base-url" help:"The endpoint that goes with openai-api-key."`
	AnthropicAPIKey  Secret `group:"Reviewers" name:"anthropic-api-key" help:"Anthropic's key, when api-key is another vendor's."`
	AnthropicBaseURL URL    `group:"Reviewers" name:"anthropic-base-url" help:"The endpoint that goes with anthropic-api-key."`
	DeepEngine       Word   `group:"Reviewers" repo:"free" default:"auto" enum:"auto,codex,claude,opencode" help:"The agent that deep-label and deep-paths move a pass to. With auto, the same vendor's."`
	DeepModel        string `group:"Reviewers" repo:"names" placeholder:"NAME" help:"That agent's model. By default, the agent's."`

	PolicyDir    string `group:"Files" default:".github/codex-review" help:"The directory of policy.md, <pass>.md and config.yml, all optional."`
	PolicySource Word   `group:"Files" default:"base" enum:"base,merge" help:"With merge, the prompts (never config.yml) are read from the merge commit."`
	Extends      Source `group:"Files" placeholder:"OWNER/NAME[/DIR][@REF]" help:"A shared policy, as OWNER/NAME[/DIR][@REF] on this server. Its config.yml wins over the repository's."`
	PolicyToken  Secret `group:"Files" placeholder:"TOKEN" help:"Reads the repository in extends, where github-token cannot."`
	ReviewDir    string `group:"Files" default:".codex-review" help:"The name of the directory of staged files that the passes see. One path element."`
	OutputDir    string `group:"Files" placeholder:"DIR" help:"Keeps report.json and each pass's prompt, schema, answer, events and stderr."`

	Timeout            Duration `group:"Limits" repo:"free" default:"20m" help:"For one pass over one batch."`
	MaxDiffBytes       Size     `group:"Limits" repo:"limit" default:"8MiB" help:"The largest diff, after exclude."`
	MaxSnapshotBytes   Size     `group:"Limits" repo:"limit" default:"2GiB" help:"All that is staged, with each file counted as 4 KiB at least."`
	MaxGitBytes        Size     `group:"Limits" default:"2GiB" help:"The temporary repository, counted while it downloads."`
	MaxMetadataBytes   Size     `group:"Limits" repo:"limit" default:"512KiB" help:"The pull request's text."`
	MaxPromptBytes     Size     `group:"Limits" repo:"limit" default:"128KiB" help:"One of the project's prompts."`
	MaxOutputBytes     Size     `group:"Limits" repo:"limit" default:"1MiB" help:"One answer of a model."`
	MaxDiagnosticBytes Size     `group:"Limits" default:"4KiB" help:"An error that is shown."`
	MinFreeBytes       Size     `group:"Limits" default:"1GiB" help:"With less free disk space, a run is refused. 0 turns the check off."`

	MaxRequests int     `group:"Limits" repo:"limit" default:"150" help:"Model requests for one pass over one batch."`
	MaxTokens   int64   `group:"Limits" repo:"limit" default:"20000000" help:"Tokens for one review."`
	MaxCostUSD  float64 `group:"Limits" repo:"free" name:"max-cost-usd" placeholder:"USD" help:"US dollars for one review, by prices. No limit by default."`
	Prices      string  `group:"Limits" repo:"free" placeholder:"LIST" help:"US dollars for a million input, cached and output tokens, as model=1.25/0.125/10. A list. The default models have their list prices."`

	// LocalPolicy, if set, has the files that are read in place of PolicyDir's. It is
	// no input: a backtest sets it, to try a policy that is not committed yet.
	LocalPolicy map[string][]byte `kong:"-"`
	// AtTerminal is no input either. It has hints speak of a shell, not of a workflow.
	// UseTerminal sets it.
	AtTerminal bool `kong:"-"`
	shell      shell
	// SharedAt has commits to read shared policies at, whatever their refs say by now.
	SharedAt []review.SharedPolicy `kong:"-"`

	// Given lists the inputs that config.yml may not change. KeyEngine is Engine as it was before that file.
	Given     []string `kong:"-"`
	KeyEngine Word     `kong:"-"`
	// InAction lets config.yml raise limits, since the repository's owner pays. PricesKept
	// is set where someone else's budget rests on Prices.
	InAction, PricesKept bool `kong:"-"`
}

// Gating are the inputs that shape what happens on GitHub.
type Gating struct {
	GitHubToken       Secret `name:"github-token" help:"The job's token, or an App's, or a person's."`
	Publish           List   `default:"comments" help:"Any of comments, sticky (one comment, edited in place), review and status."`
	AutoMerge         bool   `default:"false" help:"After ACCEPT, enable squash auto-merge for the reviewed head."`
	IncludePRComments bool   `name:"include-pr-comments" default:"true" help:"Whether rebuttals are heard. No other comment ever is."`
	RebuttalFrom      Word   `default:"author" enum:"author,writers,anyone" help:"Who may rebut and retry. With author, writers may too."`
	Reuse             bool   `default:"true" help:"With false, the model is asked on every run. Standing blockers still carry over."`
	SigningKey        Secret `help:"Signs records. By default derived from an API key of 32 characters or more."`
	Advisory          bool   `default:"false" help:"Report, but exit 0. Never signs, approves, merges or sets a status."`
	DryRun            bool   `default:"false" help:"Print the writes, and make none."`
}

// Staging are the inputs that split a review over jobs.
type Staging struct {
	Stage           Word   `default:"all" enum:"all,admit,review,publish" help:"This job's part. Each part writes its files to output-dir."`
	InputDir        string `placeholder:"DIR" help:"The earlier stages' files."`
	Shard           Shard  `default:"1/1" help:"Which share of the units this review job takes."`
	AdmissionDigest string `placeholder:"DIGEST" help:"The admit job's output of that name. With it, no later job can swap the admission."`
}

// Installing are the inputs that dist/install.sh reads before the binary starts.
type Installing struct {
	BinaryPath    string `placeholder:"FILE" help:"A review binary on the runner, to use in place of a download."`
	DownloadURL   string `name:"download-url" placeholder:"URL" help:"Where the release files are. By default, the action's own release."`
	DownloadToken Secret `help:"A token for that download."`
}

// The choices that code tells apart.
const (
	WorkspaceWrite Word = "workspace-write"
	FromMerge      Word = "merge"

	StageAll     Word = "all"
	StageAdmit   Word = "admit"
	StageReview  Word = "review"
	StagePublish Word = "publish"
)

// Secrets lists every input that must never be shown.
func (in Inputs) Secrets() []string {
	headers, _ := parseHeaders(in.APIHeaders) // an error quotes none of it
	return append(proxy.HeaderSecrets(headers),
		string(in.GitHubToken), string(in.APIKey), string(in.OpenAIAPIKey), string(in.AnthropicAPIKey),
		string(in.SigningKey), string(in.DownloadToken), string(in.PolicyToken),
		string(in.shell.keys[engines.OpenAI]), string(in.shell.keys[engines.Anthropic]),
	)
}
