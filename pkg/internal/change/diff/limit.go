package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/text"
)

const maxListed = 10

// tooLarge refuses a diff, with its largest files and what to exclude.
func tooLarge(files []*file, total, limit int64) error {
	slices.SortStableFunc(files, func(a, b *file) int { return cmp.Compare(b.bytes, a.bytes) })
	var detail strings.Builder
	detail.WriteString("The largest files:\n")
	for _, f := range files[:min(len(files), maxListed)] {
		fmt.Fprintf(&detail, "%9s  %s\n", size(f.bytes), text.Clip(text.Line(f.Path()), 150))
	}
	// Workflows and policy files cannot be excluded, so that advice would not help.
	files = slices.DeleteFunc(files, func(f *file) bool { return strings.HasPrefix(f.Path(), ".github/") })
	if len(files) > 0 {
		detail.WriteString("\nexclude:\n")
	}
	for n, left := 0, total; n < maxListed && left > limit && len(files) > 0; n++ {
		place, bytes := heaviest(files)
		fmt.Fprintf(&detail, "  - %q  # %s\n", glob(place), size(bytes))
		files, left = slices.DeleteFunc(files, func(f *file) bool { return within(f, place) }), left-bytes
	}
	return fault.New("the diff is at least %s, more than max-diff-bytes (%s)", size(total), size(limit)).
		Quoting(strings.TrimSuffix(detail.String(), "\n")).
		Hintf("split the change, raise max-diff-bytes, or list what needs no review under `exclude` in the base branch's config.yml")
}

// heaviest returns a file, or a directory with its slash: the largest at the
// top, narrowed for as long as one entry holds most of it.
func heaviest(files []*file) (place string, bytes int64) {
	for place == "" || strings.HasSuffix(place, "/") {
		sizes, best := map[string]int64{}, ""
		for _, f := range files {
			if rest, ok := strings.CutPrefix(f.Path(), place); ok {
				child := f.Path()
				if slash := strings.IndexByte(rest, '/'); slash >= 0 {
					child = child[:len(place)+slash+1]
				}
				if sizes[child] += f.bytes; best == "" || sizes[child] > sizes[best] {
					best = child
				}
			}
		}
		if place != "" && sizes[best] <= bytes*2/3 {
			break
		}
		place, bytes = best, sizes[best]
	}
	return place, bytes
}

func within(f *file, place string) bool {
	return f.Path() == place || strings.HasSuffix(place, "/") && strings.HasPrefix(f.Path(), place)
}

var globEscapes = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`, ",", `\,`)

func glob(place string) string {
	if strings.HasSuffix(place, "/") {
		return globEscapes.Replace(place) + "**"
	}
	return globEscapes.Replace(place)
}
