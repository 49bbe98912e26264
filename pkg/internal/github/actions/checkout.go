package actions

import (
	"os"
	"path/filepath"
)

// CheckoutIsLeftover reports whether the workspace's checkout is an earlier job's,
// which a self-hosted runner does not clear away. The runner makes the event's
// directory anew for each job, before its first step.
func (r *Runner) CheckoutIsLeftover() bool {
	head, noCheckout := os.Stat(filepath.Join(r.Env("GITHUB_WORKSPACE"), ".git", "HEAD"))
	job, noJob := os.Stat(filepath.Dir(r.Env("GITHUB_EVENT_PATH")))
	return r.Env("RUNNER_ENVIRONMENT") == "self-hosted" && noCheckout == nil && noJob == nil && head.ModTime().Before(job.ModTime())
}
