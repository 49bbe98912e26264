package git

import (
	"context"
	"io"
	"slices"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/org/review/pkg/internal/change/git/object"
	"github.com/org/review/pkg/internal/change/git/store"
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
	var sent sync.Map
	err = r.server.client.Fetch(ctx, wire.Want{IDs: []ID{plumbing.NewHash(head)}, Until: mergeBase}, func(body io.Reader) error {
		t := &transfer{server: r.server, body: body}
		defer func() { r.server.stored.Add(-t.stored) }() // the review itself must not run out of room for this
		return r.stores[0].Receive(ctx, t, store.Observer{Unpacking: t.unpacking, Object: func(id ID, _ object.Object) error {
			sent.Store(id.String(), true)
			return nil
		}})
	})
	var messages []string
	for next := []string{head}; len(next) > 0; next = next[1:] {
		if _, own := sent.LoadAndDelete(next[0]); own {
			c, _ := r.Commit(next[0]) // it has just been stored
			if next = append(next, c.Parents...); len(c.Parents) < 2 {
				messages = append(messages, c.Message)
			}
		}
	}
	slices.Reverse(messages)
	return messages, err
}
