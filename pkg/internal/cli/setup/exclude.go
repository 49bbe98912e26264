package setup

import (
	"context"
	"slices"

	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/config"
)

// machineMade are the paths that a program writes. Lock files are not among them:
// a changed address or digest in one is just what a review should see.
var machineMade = []string{
	"vendor/**", "**/node_modules/**", ".yarn/cache/**", "Pods/**",
	"**/*.pb.go", "**/*.pb.gw.go", "**/zz_generated*.go", "**/*_pb2.py", "**/*_pb2_grpc.py", "**/*.pb.cc", "**/*.pb.h",
	"**/*.g.dart", "**/*.freezed.dart", "**/*.Designer.cs",
	"**/*.min.js", "**/*.min.css", "**/*.js.map", "**/*.css.map", "**/__snapshots__/**",
}

// suggestExclude returns the patterns that match a file which Git does not ignore.
func suggestExclude(ctx context.Context, repo *git.Repo) ([]string, error) {
	commit, err := repo.Worktree(ctx)
	if err != nil {
		return nil, err
	}
	used := map[string]bool{}
	err = repo.Walk(ctx, commit, "", func(e git.Entry) error {
		if i := slices.IndexFunc(machineMade, func(pattern string) bool { return config.Globs{config.Glob(pattern)}.Match(e.Path) != "" }); i >= 0 {
			used[machineMade[i]] = true
		}
		return nil
	})
	return slices.DeleteFunc(slices.Clone(machineMade), func(pattern string) bool { return !used[pattern] }), err
}
