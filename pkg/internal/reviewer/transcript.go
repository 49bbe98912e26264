package reviewer

import (
	"fmt"
	"path/filepath"
	"sync"

	"github.com/org/review/pkg/internal/base/scrub"
	"github.com/org/review/pkg/internal/base/workspace"
	"github.com/org/review/pkg/internal/engine"
	"github.com/org/review/pkg/internal/review"
)

// maxTranscript bounds each file of a transcript.
const maxTranscript = 4 << 20

// Transcripts keeps what was asked and answered, in the output directory.
type Transcripts struct {
	// Dir is "" to keep nothing.
	Dir   string
	Scrub scrub.Scrubber
	Warn  func(string)
}

// record has the request's streams copied, and returns the function that stores
// them with the answer. They wait in memory, since only whole text can be scrubbed.
func (t Transcripts) record(unit review.Unit, repair bool, r *engine.Request) (keep func(answer string)) {
	if t.Dir == "" {
		return func(string) {}
	}
	var events, stderr head
	r.Events, r.Stderr = &events, &stderr
	dir := filepath.Join(t.Dir, "passes", unit.Pass, fmt.Sprintf("batch-%d", unit.Batch))
	if repair {
		dir = filepath.Join(dir, "repair")
	}
	return func(answer string) {
		for name, content := range map[string]string{
			"prompt.md": r.Prompt, "schema.json": string(r.Schema), "answer.json": answer,
			"events.jsonl": events.String(), "stderr.txt": stderr.String(),
		} {
			if _, err := workspace.WriteBounded(filepath.Join(dir, name), []byte(t.Scrub.Text(content)), maxTranscript); err != nil {
				t.Warn("keeping a transcript: " + err.Error())
			}
		}
	}
}

// head keeps the start of a stream: a little more than is stored, so that a secret
// across the bound is still found, and the stored file says that it was cut.
type head struct {
	mu   sync.Mutex
	data []byte
}

func (h *head) Write(p []byte) (int, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	room := maxTranscript + 64<<10 - len(h.data)
	h.data = append(h.data, p[:min(room, len(p))]...)
	return len(p), nil
}

func (h *head) String() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return string(h.data)
}
