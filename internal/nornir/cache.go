package nornir

import (
	"maps"

	"github.com/brine-project/brine/internal/value"
)

func (d *Devices) amend(change func(next *snapshot)) {
	d.changing.Lock()
	defer d.changing.Unlock()
	next := *d.current.Load()
	caches := map[string]*value.Dict{}
	maps.Copy(caches, next.hostCaches)
	next.hostCaches = caches
	change(&next)
	d.current.Store(&next)
}

// CacheInHosts adds each host's results to a key of its data.
func (d *Devices) CacheInHosts(key string, visits []*Visit, details bool) {
	d.amend(func(next *snapshot) {
		for _, v := range visits {
			cache := next.hostCaches[v.Host.Name()].Clone()
			cache.Set(key, overlaid(v.byTask(details).Copy(), cache.Dict(key)))
			next.hostCaches[v.Host.Name()] = cache
		}
	})
}

// CacheInDefaults makes a whole return a key of the defaults' data.
func (d *Devices) CacheInDefaults(key string, returned value.Value) {
	d.amend(func(next *snapshot) {
		next.defaultsCache = overlaid(value.DictOf(key, value.Copy(returned)), next.defaultsCache)
	})
}

// ClearHosts forgets some cached keys, or with nil all. It reports for each host whether each was there.
func (d *Devices) ClearHosts(hosts []Host, keys []string) map[string]*value.Dict {
	cleared := map[string]*value.Dict{}
	d.amend(func(next *snapshot) {
		for _, h := range hosts {
			next.hostCaches[h.Name()], cleared[h.Name()] = without(next.hostCaches[h.Name()], keys)
		}
	})
	return cleared
}

// ClearDefaults is ClearHosts for the defaults.
func (d *Devices) ClearDefaults(keys []string) (cleared *value.Dict) {
	d.amend(func(next *snapshot) { next.defaultsCache, cleared = without(next.defaultsCache, keys) })
	return cleared
}

func without(cache *value.Dict, keys []string) (rest, found *value.Dict) {
	if keys == nil {
		keys = cache.Names()
	}
	rest, found = cache.Clone(), &value.Dict{}
	for _, key := range keys {
		_, was := rest.Delete(key)
		found.Set(key, was)
	}
	return rest, found
}
