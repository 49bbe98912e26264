package config

import (
	"cmp"
	"errors"
	"io/fs"
	"math"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/engine"
	"github.com/org/review/pkg/internal/engine/engines"
	"github.com/org/review/pkg/internal/engine/meter"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/prompts"
)

// TreeDir is the name of the exported tree, beside the review directory.
const TreeDir = "tree"

var (
	engineNames = append(engines.Names(), review.StaticEngine)
	passName    = regexp.MustCompile(`^[A-Za-z0-9]+([._-][A-Za-z0-9]+)*$`)
	plain       = regexp.MustCompile(`^[\w.][\w.-]*$`)
	effort      = regexp.MustCompile(`^[a-z]+$`)
)

// Check refuses inputs that cannot work together.
func (in Inputs) Check() error {
	_, badPublish := in.Publishing()
	for _, err := range []error{in.Reviewing.Check(), badPublish, in.checkStage()} {
		if err != nil {
			return err
		}
	}
	return nil
}

func (in Inputs) checkStage() error {
	reads, writes := in.Stage == StageReview || in.Stage == StagePublish, in.Stage == StageAdmit || in.Stage == StageReview
	switch {
	case reads && in.InputDir == "":
		return fault.Usagef("stage %s has no input-dir", in.Stage).Hintf("set it to the directory with the earlier stages' files")
	case writes && in.OutputDir == "":
		return fault.Usagef("stage %s has no output-dir", in.Stage).Hintf("set it, and hand its files to the next job")
	case in.WorkloadIdentity != "" && in.SigningKey == "" && in.Stage == StageAll && !in.Advisory:
		return fault.Usagef("workload-identity is set, but no signing-key; with no api-key there is nothing else to sign a verdict with").
			Hintf("save the output of `openssl rand -hex 32` as a secret, and give it as signing-key; %s", engine.ForkHint)
	case in.Shard.Of > 1 && in.Stage != StageReview:
		return fault.Usagef("shard is %d/%d, but stage is %s", in.Shard.Index, in.Shard.Of, in.Stage).Hintf("only stage review can be sharded")
	}
	return nil
}

// Check refuses inputs that cannot work together.
func (r Reviewing) Check() error {
	passes, err := r.ParsePasses()
	if err != nil {
		return err
	}
	if err := cmp.Or(r.checkFallback(), r.checkAccess(r.WithFallback(passes))); err != nil {
		return err
	}
	if _, err := r.Limits(); err != nil {
		return err
	}
	switch {
	case r.ParallelPasses && r.Sandbox == WorkspaceWrite:
		return fault.Usagef("parallel-passes needs sandbox read-only").Hintf("turn parallel-passes off, or set sandbox to read-only")
	case !plain.MatchString(r.ReviewDir) || slices.Contains([]string{".", "..", ".git", ".codex", ".claude", ".opencode", ".agents", TreeDir}, strings.ToLower(r.ReviewDir)):
		return fault.Usagef("review-dir %q is not one free path element", r.ReviewDir).Hintf("use a plain name, such as .codex-review")
	case !fs.ValidPath(r.PolicyPath("")) || r.PolicyPath("") == ".":
		return fault.Usagef("policy-dir %q is not a directory inside the repository", r.PolicyDir).Hintf("give it from the repository's root, such as .github/codex-review")
	case !effort.MatchString(string(r.Effort)):
		return fault.Usagef("effort %q is not one word", r.Effort).Hintf("use a level that the model knows, such as low, medium or high, or unset")
	}
	for _, bound := range []struct {
		name  string
		value int64
	}{
		{"max-diff-bytes", int64(r.MaxDiffBytes)}, {"max-snapshot-bytes", int64(r.MaxSnapshotBytes)},
		{"max-git-bytes", int64(r.MaxGitBytes)}, {"max-metadata-bytes", int64(r.MaxMetadataBytes)},
		{"max-prompt-bytes", int64(r.MaxPromptBytes)}, {"max-output-bytes", int64(r.MaxOutputBytes)},
		{"max-diagnostic-bytes", int64(r.MaxDiagnosticBytes)}, {"max-concurrency", int64(r.MaxConcurrency)},
		{"max-requests", int64(r.MaxRequests)}, {"max-tokens", r.MaxTokens},
	} {
		if bound.value <= 0 {
			return fault.Usagef("%s is %d", bound.name, bound.value).Hintf("set it above zero, or leave it empty for the default")
		}
	}
	return nil
}

// PolicyPath is the path of a policy file in the repository.
func (r Reviewing) PolicyPath(name string) string { return path.Join(r.PolicyDir, name) }

// Limits returns the budgets.
func (r Reviewing) Limits() (meter.Limits, error) {
	if r.MaxCostUSD < 0 || math.IsNaN(r.MaxCostUSD) {
		return meter.Limits{}, fault.Usagef("max-cost-usd is %v", r.MaxCostUSD).Hintf("set it above zero, or leave it empty for no limit")
	}
	prices, err := meter.ParsePrices(r.Prices)
	return meter.Limits{Requests: r.MaxRequests, Tokens: r.MaxTokens, CostUSD: r.MaxCostUSD, Prices: prices}, err
}

// ParsePasses returns the passes, each with its engine and model.
func (r Reviewing) ParsePasses() ([]review.Pass, error) {
	var passes []review.Pass
	for _, item := range r.Passes.Items() {
		pass, err := r.parsePass(item)
		if err == nil && slices.ContainsFunc(passes, func(p review.Pass) bool { return strings.EqualFold(p.Name, pass.Name) }) {
			err = errors.New("that pass is named twice")
		}
		if err != nil {
			return nil, fault.Usagef("passes has %q: %w", item, err).Hintf("write each pass once, as name or name=engine:model")
		}
		passes = append(passes, pass)
	}
	if len(passes) == 0 {
		return nil, fault.Usagef("passes names no pass").Hintf("name one at least, or leave it empty for standard,adversarial")
	}
	return passes, nil
}

func (r Reviewing) parsePass(item string) (review.Pass, error) {
	name, reviewer, own := strings.Cut(item, "=")
	pass := review.Pass{Name: strings.TrimSpace(name), Engine: string(r.Engine), Model: r.Model}
	if lower := strings.ToLower(pass.Name); prompts.Focus(lower) != "" {
		pass.Name = lower
	}
	if own {
		engine, model, _ := strings.Cut(reviewer, ":")
		engine, model = strings.ToLower(strings.TrimSpace(engine)), strings.TrimSpace(model)
		if engine != pass.Engine || model != "" {
			pass.Engine, pass.Model = engine, model
		}
	}
	if pass.Static() {
		pass.Model = ""
	}
	switch {
	case !passName.MatchString(pass.Name) || len(pass.Name) > 40:
		return pass, errors.New("a name is up to 40 letters and digits, joined by - . or _")
	case strings.EqualFold(pass.Name, "policy"):
		return pass, errors.New("that name is taken by policy.md")
	case !slices.Contains(engineNames, pass.Engine):
		return pass, errors.New("the engines are " + strings.Join(engineNames, ", "))
	}
	return pass, nil
}

// Publishing says where a verdict is published.
type Publishing struct{ Comments, Sticky, Review, Status bool }

// Publishing reads the publish input.
func (g Gating) Publishing() (Publishing, error) {
	var p Publishing
	for _, item := range g.Publish.Items() {
		switch strings.ToLower(item) {
		case "comments":
			p.Comments = true
		case "sticky":
			p.Sticky = true
		case "review":
			p.Review = true
		case "status":
			p.Status = true
		default:
			return p, fault.Usagef("publish has %q", item).Hintf("use any of comments, sticky, review and status")
		}
	}
	if p == (Publishing{}) {
		return p, fault.Usagef("publish names nothing").Hintf("use any of comments, sticky, review and status")
	}
	p.Comments = p.Comments && !p.Sticky
	return p, nil
}
