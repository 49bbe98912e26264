package backtest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/github"
	"github.com/org/review/pkg/internal/github/host"
	"github.com/org/review/pkg/internal/review/pipeline"
	"github.com/org/review/pkg/internal/testing/githubtest"
	"github.com/org/review/pkg/internal/testing/modeltest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Scattered edits are the hard case: most of the prompt is then the code around them.
func TestTheEstimateIsCloseToWhatIsSent(t *testing.T) {
	gh := githubtest.New()
	defer gh.Close()
	model := modeltest.Start(func(modeltest.Request) modeltest.Reply { return modeltest.Blind(modeltest.Approval()) })
	defer model.Close()
	var code strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&code, "total += price(%d)\n", i)
	}
	repo := gh.NewRepo("org/app")
	repo.Commit("main", "Add", githubtest.Write("a.txt", code.String()))
	repo.Commit("work", "Edit", githubtest.Write("a.txt", strings.ReplaceAll(code.String(), "50)", "50, tax)")))
	repo.Open(githubtest.NewPull{Branch: "work"}).Merge(githubtest.Squash)

	set := map[string]string{"engine": "openai", "base-url": model.URL, "min-free-bytes": "0"}
	inputs := must(config.ParseInputs(func(name string) string { return set[name] }))
	env, ignore := func(string) string { return "" }, func(string) {}
	where := must(host.Find(t.Context(), ".", host.Flags{Repo: gh.URL + "/org/app", GitHubToken: gh.UserToken("org")}, env))
	inputs.GitHubToken = config.Secret(where.Token)
	client := must(where.Client(github.Options{}))
	b := Backtest{
		Pipeline:       pipeline.Pipeline{Inputs: inputs, GitHub: client, ServerURL: gh.URL, Repository: "org/app", TempDir: t.TempDir(), Env: env, Info: ignore, Warn: ignore},
		Configurations: must(Configure(inputs.Reviewing, "", nil)), Sample: must(Choose(t.Context(), client, nil, 20, nil)),
		Journal: must(OpenJournal(t.TempDir())), Ended: ignore,
	}
	defer b.Journal.Close()
	estimate, sent := must(b.Survey(t.Context())).Prompts.Tokens, int64(0)
	if report := b.Run(t.Context()); !report.Complete() || estimate == 0 {
		t.Fatalf("estimated %d tokens: %+v", estimate, report)
	}
	for _, r := range model.Requests() {
		sent += int64(len(r.Text) / bytesPerToken)
	}
	if ratio := float64(estimate) / float64(sent); ratio < 0.9 || ratio > 1.2 {
		t.Errorf("estimated %d tokens, and sent %d", estimate, sent)
	}
}
