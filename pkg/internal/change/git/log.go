package git

import (
	"context"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/org/review/pkg/internal/change/git/wire"
)

// Messages returns, oldest first, those of a branch's own commits that are no merges.
// Only a branch of several commits takes a request, which brings neither trees nor files.
func (r *Repo) Messages(ctx context.Context, head, mergeBase string) ([]string, error) {
	if r.Clone != nil {
		return r.Log(mergeBase)
	}
	tip, err := r.Commit(head)
	if err != nil || slices.Equal(tip.Parents, []string{mergeBase}) {
		return []string{tip.Message}, err
	}
	sent, err := r.download(ctx, wire.Want{IDs: []ID{plumbing.NewHash(head)}, Until: mergeBase}, nil)
	unread := map[string]bool{}
	for _, id := range sent {
		unread[id.String()] = true
	}
	var messages []string
	for next := []string{head}; len(next) > 0; next = next[1:] {
		if unread[next[0]] {
			delete(unread, next[0])
			c, _ := r.Commit(next[0]) // it has just been stored
			if next = append(next, c.Parents...); len(c.Parents) < 2 {
				messages = append(messages, c.Message)
			}
		}
	}
	slices.Reverse(messages)
	return messages, err
}
