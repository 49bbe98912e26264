package diff

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
)

// BatchBytes is the usual limit of a batch, about 50,000 tokens.
const BatchBytes = 200_000

const (
	// minRoom is left for lines however small the limit or long the path.
	minRoom = 512
	// partNote and cutNote are at most this long.
	noteBytes = 100
	partNote  = "note: This is part %d of %d of the file's changes; the rest is in other batches.\n"
	cutNote   = "\\ This is piece %d of %d of one long line\n"
)

// Batch is the share of a change that fits one prompt.
type Batch struct {
	// Paths are the files' new paths, or the old ones of deleted files.
	Paths []string
	// Text is a unified diff in valid UTF-8, with nothing invisible in it. Each
	// line of a new version starts with its number.
	Text string

	pieces []piece
	limit  int
}

// piece is a file, or the part of one that fits a batch.
type piece struct {
	file     *file
	preamble string
	passages []passage
	size     int
}

// Batches splits the reviewed files into texts of at most limit bytes. Every
// changed line is in exactly one, and every file in at least one. A directory
// stays together if it fits, or else a file and its tests do.
func (d *Diff) Batches(limit int) []Batch {
	var pieces []piece
	for _, f := range d.reviewed() {
		pieces = append(pieces, f.pieces(limit)...)
	}
	slices.SortStableFunc(pieces, func(a, b piece) int {
		return cmp.Or(strings.Compare(a.directory(), b.directory()), strings.Compare(a.subject(), b.subject()))
	})
	p := packer{limit: limit}
	p.place(pieces, piece.directory, piece.subject)
	batches := make([]Batch, len(p.batches))
	for i, pieces := range p.batches {
		batches[i] = newBatch(pieces, limit)
	}
	return batches
}

func newBatch(pieces []piece, limit int) Batch {
	b := Batch{pieces: pieces, limit: limit}
	var text strings.Builder
	size := 0
	for _, p := range pieces {
		size += p.size
	}
	text.Grow(size)
	for _, p := range pieces {
		b.Paths = append(b.Paths, p.file.Path())
		text.WriteString(p.preamble)
		for _, passage := range p.passages {
			passage.write(&text)
		}
	}
	b.Paths, b.Text = slices.Compact(b.Paths), text.String()
	return b
}

func (p piece) directory() string {
	dir, _ := path.Split(p.file.Path())
	return dir
}

// subject is the name that a file shares with its tests and its header.
func (p piece) subject() string {
	stem, _, _ := strings.Cut(path.Base(p.file.Path()), ".")
	for _, suffix := range []string{"_test", "_spec", "Test", "Tests"} {
		stem = strings.TrimSuffix(stem, suffix)
	}
	return strings.TrimPrefix(stem, "test_")
}

type packer struct {
	limit   int
	batches [][]piece
	used    int // of the last batch
}

// place adds pieces in order, as the groups that the first key makes. A group
// that does not fit starts a new batch, unless that would leave the last one
// mostly empty or not help; then it is split by the next key.
func (p *packer) place(pieces []piece, keys ...func(piece) string) {
	for len(pieces) > 0 {
		n, size := 1, pieces[0].size
		for ; len(keys) > 0 && n < len(pieces) && keys[0](pieces[n]) == keys[0](pieces[0]); n++ {
			size += pieces[n].size
		}
		fits := len(p.batches) > 0 && p.used+size <= p.limit
		worthABatch := size <= p.limit && (len(keys) == 1 || p.used == 0 || p.used > p.limit/2)
		switch {
		case fits:
			p.batches[len(p.batches)-1] = append(p.batches[len(p.batches)-1], pieces[:n]...)
			p.used += size
		case n == 1 || worthABatch:
			p.batches, p.used = append(p.batches, slices.Clone(pieces[:n])), size
		default:
			p.place(pieces[:n], keys[1:]...)
		}
		pieces = pieces[n:]
	}
}

// pieces keeps a file whole if it can, and otherwise splits it between hunks.
func (f *file) pieces(limit int) []piece {
	whole := piece{file: f, preamble: f.preamble(), passages: f.passages()}
	whole.size = len(whole.preamble)
	for _, p := range whole.passages {
		whole.size += p.size()
	}
	if whole.size <= limit || len(whole.passages) == 0 {
		return []piece{whole}
	}
	room := max(limit-len(whole.preamble)-noteBytes, minRoom)
	var pieces []piece
	for _, hunk := range whole.passages {
		for _, p := range hunk.split(room) {
			if len(pieces) == 0 || pieces[len(pieces)-1].size+p.size() > room {
				pieces = append(pieces, piece{file: f})
			}
			last := &pieces[len(pieces)-1]
			last.passages, last.size = append(last.passages, p), last.size+p.size()
		}
	}
	for i := range pieces {
		pieces[i].preamble = whole.preamble + fmt.Sprintf(partNote, i+1, len(pieces))
		pieces[i].size += len(pieces[i].preamble)
	}
	return pieces
}

// split cuts a hunk between lines, and a line that is too long between characters.
func (p passage) split(room int) []passage {
	if p.size() <= room {
		return []passage{p}
	}
	room = max(room-len(p.title())-noteBytes, minRoom/2) // a part's title may have more digits
	var parts []passage
	at := extent{oldStart: p.oldStart, newStart: p.newStart}
	for rest := p.body; rest != ""; {
		part := passage{extent: extent{oldStart: at.oldStart + at.oldCount, newStart: at.newStart + at.newCount}, function: p.function, list: p.list}
		if part.body = rest[:part.take(rest, room)]; p.list {
			part.extent = extent{}
		}
		rest, at = rest[len(part.body):], part.extent
		if len(part.body) > room {
			parts = append(parts, part.cut(room)...)
		} else {
			parts = append(parts, part)
		}
	}
	parts[0].above, parts[len(parts)-1].below = p.above, p.below
	return parts
}

// take counts the lines of body that fit in room, or the first if none does,
// and returns their length. It leaves room for the lines' numbers.
func (e *extent) take(body string, room int) (end int) {
	for end < len(body) {
		next := end + strings.IndexByte(body[end:], '\n') + 1
		if strings.HasPrefix(body[next:], noNewline) {
			next += len(noNewline)
		}
		if numbered(body[end:]) {
			room -= len(strconv.Itoa(e.newStart + e.newCount + 1))
		}
		if end > 0 && next > room {
			break
		}
		if body[end] != '+' {
			e.oldCount++
		}
		if body[end] != '-' {
			e.newCount++
		}
		end = next
	}
	return end
}

// cut spreads a passage of one line over several.
func (p passage) cut(room int) (parts []passage) {
	line, ending, _ := strings.Cut(p.body[1:], "\n")
	mark := p.body[:1]
	for line != "" {
		fragment := clipBytes(line, room-len(noNewline))
		p.body, line = mark+fragment+"\n", line[len(fragment):]
		parts = append(parts, p)
	}
	for i := range parts {
		parts[i].body += fmt.Sprintf(cutNote, i+1, len(parts))
	}
	parts[len(parts)-1].body += ending
	return parts
}
