package config

import (
	"slices"
	"strings"

	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/gate"
)

// A Policy is what a repository asks of its reviews.
type Policy struct {
	File
	// Project is policy.md, and Focus each pass's own file, by the pass's name.
	Project string
	Focus   map[string]string
}

// Rules joins the inputs and config.yml into what decisions depend on. The passes
// are left out, since the change has a say in those.
func Rules(in Inputs, file File) gate.Rules {
	return gate.Rules{
		Targets: file.Targets(), Reuse: in.Reuse, HearRebuttals: in.IncludePRComments, RebuttalFrom: gate.Audience(in.RebuttalFrom),
		MaxAppeals: int(file.MaxRebuttals), ConvergeAfter: int(file.ConvergeAfter), Override: file.Override.Least(),
		Incremental: file.Incremental, Strictness: review.Strictness(file.Strictness), Bots: file.Bots, AutoMergeBots: file.AutoMergeBots,
	}
}

// Deepen moves the cheap tier's passes to an agent, if the pull request has the
// label for that or changes a path that asks for it.
func Deepen(passes []review.Pass, r Reviewing, file File, labels []string, files []review.File) []review.Pass {
	deep := HasLabel(labels, file.DeepLabel) || slices.ContainsFunc(files, func(f review.File) bool {
		return file.DeepPaths.MatchSide(f.Old) || file.DeepPaths.MatchSide(f.New)
	})
	passes = slices.Clone(passes)
	for i, pass := range passes {
		agent := map[string]string{"openai": "codex", "anthropic": "claude"}[pass.Engine]
		if !deep || agent == "" {
			continue
		}
		if r.DeepEngine != "auto" {
			agent = string(r.DeepEngine)
		}
		passes[i].Engine, passes[i].Model = agent, r.DeepModel
	}
	return passes
}

// HasLabel reports whether any of the labels is wanted. GitHub ignores their case.
func HasLabel(labels []string, wanted ...string) bool {
	return slices.ContainsFunc(labels, func(label string) bool {
		return slices.ContainsFunc(wanted, func(w string) bool { return strings.EqualFold(label, w) })
	})
}

// RuleRoom is how many bytes of rule files go into one prompt. It shrinks with the
// batches, since those are made small for a model that holds little.
func (f File) RuleRoom() int { return min(f.BatchLimit(), 200_000) / 3 }
