package main

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"

	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/testing/gittest"
)

var words = strings.Fields(`account batch buffer cache check client close commit config context count data entry error event field
	file filter handle header index input item key length limit line list load lock message mode name next node offset open option
	order output parse path queue range read record reply request result retry route save scan server size state store stream table
	text time token total user value view write`)

// source is a file that looks, to a compressor and to a diff, like code.
func source(seed, lines int) string {
	rng := rand.New(rand.NewPCG(uint64(seed), 0))
	word := func() string { return words[rng.IntN(len(words))] }
	var b strings.Builder
	for i := range lines {
		switch i % 12 {
		case 0:
			fmt.Fprintf(&b, "func %s%d(%s, %s string) error {\n", word(), rng.IntN(1e6), word(), word())
		case 9:
			b.WriteString("\treturn nil\n")
		case 10:
			b.WriteString("}\n")
		case 11:
			b.WriteString("\n")
		default:
			fmt.Fprintf(&b, "\t%s := %s.%s(%s, %s, %d)\n", word(), word(), word(), word(), word(), rng.IntN(1000))
		}
	}
	return b.String()
}

// edited changes one line in each function.
func edited(content string) string { return strings.ReplaceAll(content, "return nil", "return done()") }

func pathOf(i int) string { return fmt.Sprintf("area%d/package%d/file%d.go", i/1000, i/20, i) }

// pullRequest makes a packed repository of that many files, 3.6 KB on average,
// with a change to ten of them, a base that has moved on, and their merge.
func (b *bench) pullRequest(count int) (*gittest.Repo, review.Commits) {
	files := gittest.Files{}
	for i := range count {
		files[pathOf(i)] = source(i, 12+i*7919%200)
	}
	repo := gittest.New(b)
	commits := review.Commits{MergeBase: repo.Commit("main", files)}
	head, base := maps.Clone(files), files
	for i := range 10 {
		head[pathOf(i*count/10)] = edited(files[pathOf(i*count/10)])
	}
	commits.Head = repo.Commit("head", head, commits.MergeBase)
	base["NEWS"], head["NEWS"] = "The base moved on.\n", "The base moved on.\n"
	commits.Base = repo.Commit("main", base, commits.MergeBase)
	commits.Policy = commits.Base
	commits.Merge = repo.Commit("merge", head, commits.Base, commits.Head)
	repo.Git("repack", "-adq")
	return repo, commits
}
