package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/engine/engines"
	"github.com/org/review/pkg/internal/engine/models"
	"github.com/org/review/pkg/internal/review"
)

// FallbackFor returns a pass as the fallback would run it, if there is a fallback that is not the pass's own reviewer.
func (r Reviewing) FallbackFor(pass review.Pass) (_ review.Pass, ok bool) {
	engine, model, _ := strings.Cut(r.Fallback, ":")
	spare := review.Pass{Name: pass.Name, Engine: strings.ToLower(strings.TrimSpace(engine)), Model: strings.TrimSpace(model)}
	same := spare.Engine == pass.Engine && r.ModelOf(spare) == r.ModelOf(pass)
	return spare, r.Fallback != "" && !pass.Static() && !same
}

// WithFallback returns the passes, and after them the fallback, if any of them could need it.
func (r Reviewing) WithFallback(passes []review.Pass) []review.Pass {
	for _, pass := range passes {
		if spare, ok := r.FallbackFor(pass); ok {
			return append(slices.Clone(passes), spare)
		}
	}
	return passes
}

func (r Reviewing) checkFallback() error {
	if spare, _ := r.FallbackFor(review.Pass{}); r.Fallback != "" && (vendorOf(spare.Engine) == "" || strings.ContainsAny(spare.Model, ", \n")) {
		return fault.Usagef("fallback %q is not one engine:model", r.Fallback).
			Hintf("write it as claude:%s, or name an engine alone; the engines are %s", models.Sonnet, strings.Join(engines.Names(), ", "))
	}
	return nil
}

// IdleFallback warns of a fallback that no pass could use. That is no error, since
// one person may have chosen the fallback, and another the passes.
func (r Reviewing) IdleFallback() []string {
	if passes, _ := r.ParsePasses(); r.Fallback == "" || len(r.WithFallback(passes)) > len(passes) { // the inputs are checked
		return nil
	}
	return []string{fmt.Sprintf("fallback %q could take over from no pass; it must name another engine or model than the passes have", r.Fallback)}
}
