package diff

import "slices"

// Ends returns, for each file of batch i that goes on in a later batch, the last
// line of its new version that batch i holds.
func Ends(batches []Batch, i int) map[string]int {
	var ends map[string]int
	for _, p := range batches[i].pieces {
		path := p.file.Path()
		if len(p.passages) == 0 || i+1 == len(batches) || !slices.Contains(batches[i+1].Paths, path) {
			continue
		}
		if ends == nil {
			ends = map[string]int{}
		}
		last := p.passages[len(p.passages)-1]
		ends[path] = last.newStart + last.newCount
	}
	return ends
}
