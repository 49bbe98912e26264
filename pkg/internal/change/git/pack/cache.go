package pack

import (
	"sync"

	"github.com/org/review/pkg/internal/change/git/object"
)

const (
	generationBytes = 4 << 20
	entryOverhead   = 128
)

type place struct {
	pack   *Pack
	offset int64
}

// Cache keeps recent delta bases for any number of packs, in two generations:
// when the young one is full, the old one goes. The zero Cache is ready.
type Cache struct {
	mu         sync.Mutex
	young, old map[place]object.Object
	bytes      int64
}

func (c *Cache) get(p *Pack, offset int64) (object.Object, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	key := place{p, offset}
	o, ok := c.young[key]
	if !ok {
		if o, ok = c.old[key]; ok {
			c.add(key, o)
		}
	}
	return o, ok
}

func (c *Cache) put(p *Pack, offset int64, o object.Object) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.add(place{p, offset}, o)
}

func (c *Cache) add(key place, o object.Object) {
	if c.young == nil || c.bytes > generationBytes {
		c.old, c.young, c.bytes = c.young, make(map[place]object.Object, len(c.young)), 0
	}
	c.young[key] = o
	c.bytes += o.Size + entryOverhead
}
