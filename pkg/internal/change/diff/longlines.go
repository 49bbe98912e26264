package diff

import (
	"fmt"
	"strings"

	"github.com/org/review/pkg/internal/change/diff/lines"
)

const (
	// A line is long from longLineBytes on. placeBytes of it stay on each side of a change.
	longLineBytes = 2000
	placeBytes    = 200
	// maxWords bounds the memory for comparing one line.
	maxWords = 2_000_000

	longLineNote = "In a long line, <N unchanged bytes> stands for text that its old and its new version share."
)

// shortenLongLines pairs, in order, the long lines that an edit deletes and adds, and
// leaves out what each pair has in common. It returns how many pairs it shortened.
func (c comparison) shortenLongLines() (n int) {
	for _, e := range c.edits {
		for i, j := e.OldStart, e.NewStart; i < e.OldEnd && j < e.NewEnd; {
			switch {
			case len(c.before[i]) < longLineBytes:
				i++
			case len(c.after[j]) < longLineBytes:
				j++
			default:
				if was, is := aroundChanges(c.before[i], c.after[j]); 2*(len(was)+len(is)) < len(c.before[i])+len(c.after[j]) {
					c.before[i], c.after[j] = was, is
					n++
				}
				i, j = i+1, j+1
			}
		}
	}
	return n
}

// aroundChanges returns both lines without the middle of each long stretch that they share.
func aroundChanges(before, after string) (was, is string) {
	var old, now strings.Builder
	i := 0
	for _, e := range append(differences(before, after), lines.Edit{OldStart: len(before), OldEnd: len(before), NewStart: len(after), NewEnd: len(after)}) {
		shared := before[i:e.OldStart]
		if len(shared) > 3*placeBytes {
			head, tail := clipBytes(shared, placeBytes), len(clipBytes(shared, len(shared)-placeBytes))
			shared = fmt.Sprintf("%s<%d unchanged bytes>%s", head, tail-len(head), shared[tail:])
		}
		old.WriteString(shared + before[e.OldStart:e.OldEnd])
		now.WriteString(shared + after[e.NewStart:e.NewEnd])
		i = e.OldEnd
	}
	return old.String(), now.String()
}

// differences returns the edits between two lines, in bytes.
func differences(before, after string) (edits []lines.Edit) {
	whole := narrow(before, after, lines.Edit{OldEnd: len(before), NewEnd: len(after)})
	oldWords, oldAt := words(before, whole.OldStart, whole.OldEnd)
	newWords, newAt := words(after, whole.NewStart, whole.NewEnd)
	for _, e := range lines.Compare(oldWords, newWords) {
		e = lines.Edit{OldStart: oldAt[e.OldStart], OldEnd: oldAt[e.OldEnd], NewStart: newAt[e.NewStart], NewEnd: newAt[e.NewEnd]}
		edits = append(edits, narrow(before, after, e))
	}
	return edits
}

// narrow takes from an edit the bytes that both sides start or end with.
func narrow(before, after string, e lines.Edit) lines.Edit {
	for e.OldStart < e.OldEnd && e.NewStart < e.NewEnd && before[e.OldStart] == after[e.NewStart] {
		e.OldStart, e.NewStart = e.OldStart+1, e.NewStart+1
	}
	for e.OldStart < e.OldEnd && e.NewStart < e.NewEnd && before[e.OldEnd-1] == after[e.NewEnd-1] {
		e.OldEnd, e.NewEnd = e.OldEnd-1, e.NewEnd-1
	}
	return e
}

// words cuts a part of a line after its punctuation, and returns where each word
// starts and the last one ends.
func words(line string, start, end int) (list []string, at []int) {
	at = []int{start}
	for i := start; i < end; i++ {
		if i+1 == end || len(list) < maxWords && strings.IndexByte(" ,;}/", line[i]) >= 0 {
			list, at = append(list, line[at[len(at)-1]:i+1]), append(at, i+1)
		}
	}
	return list, at
}
