package prepare

import (
	"context"

	"github.com/org/review/pkg/internal/base/scrub"
	"github.com/org/review/pkg/internal/review/gate"
	"github.com/org/review/pkg/internal/review/history"
	"github.com/org/review/pkg/internal/reviewer"
)

// maxEvidenceBytes is the largest file in which a quote is looked for.
const maxEvidenceBytes = 32 << 20

// Evidence returns what checks findings against this change's files. previous is the last round's head, or "".
func (p *Prepared) Evidence(previous string, s scrub.Scrubber) *reviewer.Evidence {
	return &reviewer.Evidence{
		Change: p.Change, Previous: previous, Scrub: s,
		Read: func(ctx context.Context, commit, path string) ([]byte, error) {
			file, err := p.Repo.ReadFile(ctx, commit, path, maxEvidenceBytes)
			return file.Data, err
		},
	}
}

// Trace looks up in the repository what became of earlier findings. What it cannot
// find it leaves out, which never counts in a change's favour.
func (p *Prepared) Trace(ctx context.Context, s history.State) gate.Traces {
	traces := gate.Traces{Places: map[string]gate.Place{}, Blobs: map[string]string{}}
	if len(p.Change.Batches) > 1 {
		evidence := p.Evidence("", scrub.Scrubber{})
		for _, f := range history.Blockers(s.Entries) {
			now := evidence.Locate(ctx, f)
			traces.Places[f.ID] = gate.Place{Path: now.Path, Line: now.Line}
		}
	}
	for _, w := range s.Withdrawn {
		if w.At != "" && w.Trusted && p.Repo.Fetch(ctx, w.At) == nil {
			if entry, err := p.Repo.Lookup(ctx, w.At, w.Path); err == nil {
				traces.Blobs[w.ID] = entry.ID.String()
			}
		}
	}
	return traces
}
