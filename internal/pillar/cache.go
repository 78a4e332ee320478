package pillar

import (
	"sync"
	"time"

	"github.com/brine-project/brine/internal/value"
)

// cache is pillar_cache. It stays in memory, so that decrypted values never reach the disk.
type cache struct {
	mu       sync.Mutex
	byMinion map[string]map[[2]string]cached
}

type cached struct {
	pillar *value.Dict
	made   time.Time
	// consoleVersion is that of the console's documents, a change in which must show at once.
	consoleVersion string
}

// mostEnvironments bounds what one minion can make the master keep by naming environments.
const mostEnvironments = 8

func (c *cache) get(req Request, consoleVersion string, ttl time.Duration) *value.Dict {
	c.mu.Lock()
	entry, ok := c.byMinion[req.ID][[2]string{req.Saltenv, req.Pillarenv}]
	c.mu.Unlock()
	if !ok || entry.consoleVersion != consoleVersion || time.Since(entry.made) >= ttl {
		return nil
	}
	return entry.pillar.Copy()
}

func (c *cache) put(req Request, consoleVersion string, pillar *value.Dict) {
	entry := cached{pillar.Copy(), time.Now(), consoleVersion}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byMinion == nil {
		c.byMinion = map[string]map[[2]string]cached{}
	}
	if known := c.byMinion[req.ID]; known == nil || len(known) >= mostEnvironments {
		c.byMinion[req.ID] = map[[2]string]cached{}
	}
	c.byMinion[req.ID][[2]string{req.Saltenv, req.Pillarenv}] = entry
}

func (c *cache) drop(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.byMinion, id)
}
