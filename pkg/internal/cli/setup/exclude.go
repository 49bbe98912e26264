package setup

import (
	"context"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/config"
)

// machineMade are the paths that a program writes, by their names alone.
var machineMade = config.Globs{
	"vendor/**", "**/node_modules/**", ".yarn/cache/**", "Pods/**",
	"**/*.pb.go", "**/*.pb.gw.go", "**/zz_generated*.go", "**/*_pb2.py", "**/*_pb2_grpc.py", "**/*.pb.cc", "**/*.pb.h",
	"**/*.g.dart", "**/*.freezed.dart", "**/*.Designer.cs",
	"**/*.min.js", "**/*.min.css", "**/*.js.map", "**/*.css.map", "**/__snapshots__/**",
}

// suggestExclude returns patterns for the files that Git does not ignore and a program
// wrote: first those known by name, then those that say so in their headers.
func suggestExclude(ctx context.Context, repo *git.Repo, commit string, root *os.Root) (patterns []string, err error) {
	used := map[config.Glob]bool{}
	var generated, others []string
	err = repo.Walk(ctx, commit, "", func(e git.Entry) error {
		switch known := machineMade.Match(e.Path); {
		case known != "":
			used[known] = true
		case e.IsFile() && isGenerated(root, e.Path):
			generated = append(generated, e.Path)
		default:
			others = append(others, e.Path)
		}
		return nil
	})
	for _, pattern := range machineMade {
		if used[pattern] {
			patterns = append(patterns, string(pattern))
		}
	}
	return append(patterns, cover(generated, others)...), err
}

// cover returns patterns that match all the generated files, and none of the others. A
// pattern also takes in files that are added later, so a file that has no like is named by itself.
func cover(generated, others []string) (patterns []string) {
	members := map[string]int{}
	for _, name := range generated {
		for _, group := range groupsOf(name) {
			members[group]++
		}
	}
	for _, name := range others {
		for _, group := range groupsOf(name) {
			delete(members, group)
		}
	}
	for _, name := range generated {
		pattern, groups := "./"+globSyntax.ReplaceAllString(name, `\$0`), groupsOf(name)
		if i := slices.IndexFunc(groups, func(group string) bool { return members[group] > 1 }); i >= 0 {
			pattern = groups[i]
		}
		// config.yml refuses a few odd names, and would change others. Those files stay reviewed.
		var glob config.Glob
		if glob.UnmarshalText([]byte(pattern)) == nil && string(glob) == strings.TrimPrefix(pattern, "./") {
			patterns = append(patterns, pattern)
		}
	}
	slices.Sort(patterns)
	return slices.Compact(patterns)
}

var (
	globSyntax = regexp.MustCompile(`[*?\[\]{}\\]`)
	// generatedEnding is the end of a name such as user_gen.go or routes.generated.d.ts.
	generatedEnding = regexp.MustCompile(`[._-](?:gen|generated|autogen|pb|mock|mocks)(?:\.\w+)+$`)
)

// groupsOf lists the patterns that could stand for a file and its like: its ending, if that
// marks it as generated, and then its directories, from the top down.
func groupsOf(name string) (groups []string) {
	if ending := generatedEnding.FindString(path.Base(name)); ending != "" {
		groups = append(groups, "**/*"+ending)
	}
	for i := range len(name) {
		if name[i] == '/' {
			groups = append(groups, globSyntax.ReplaceAllString(name[:i], `\$0`)+"/**")
		}
	}
	return groups
}
