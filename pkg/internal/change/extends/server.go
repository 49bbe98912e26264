package extends

import (
	"cmp"
	"context"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/github/host"
)

// On returns the reader for a repository on a server, which token can read.
func On(serverURL, token string, in config.Reviewing) Reader {
	hint := "if it is private, give policy-token: a token with `contents: read` on it, in every job that runs the action"
	if in.PolicyToken != "" {
		hint = "check that policy-token has not expired, and has `contents: read` on it"
	}
	return reader(in, func(context.Context) (Server, error) {
		return Server{URL: serverURL, Token: cmp.Or(string(in.PolicyToken), token), TokenHint: hint}, nil
	})
}

// ForClone returns the reader for a user's clone, whose policy is on the server that it came from.
func ForClone(dir string, flags host.Flags, in config.Reviewing, env func(string) string) Reader {
	return reader(in, func(ctx context.Context) (Server, error) {
		repo, known, err := host.FindUnasked(ctx, dir, flags, env)
		if err != nil {
			return Server{}, fault.New("its server is not known: %w", err).Hintf("add a remote, or set GH_REPO to [HOST/]OWNER/NAME")
		}
		if !known {
			return Server{URL: repo.ServerURL, TokenHint: "no token was sent to " + repo.Host() + "; if you trust it, log in there with gh, or set GH_HOST to it"}, nil
		}
		hint := "if it is private, run `gh auth login --hostname " + repo.Host() + "` as someone who can read it, or set " + config.Variable("policy-token")
		return Server{URL: repo.ServerURL, Token: cmp.Or(string(in.PolicyToken), repo.Token), TokenHint: hint}, nil
	})
}

func reader(in config.Reviewing, server func(context.Context) (Server, error)) Reader {
	return Reader{Server: server, MaxBytes: int64(in.MaxGitBytes), At: in.SharedAt}
}
