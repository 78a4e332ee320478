package connector

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/brine-project/brine/internal/console/uplink"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

const (
	censusInterval = 2 * time.Second
	// censusRest is how many times as long as a count took the next one waits, so that a large fleet costs a small share of the time.
	censusRest = 10
	// rereadInterval bounds how long a change of grains can go unnoticed that no event told of.
	rereadInterval = 10 * time.Minute
	censusBatch    = 500
)

// The census keeps the console's list of minions up to date. A minion's Digest is that of
// its grains, a dash, and that of the rest: so the console's own says whether it needs the grains.
type census struct {
	*Connector
	keys  pki.Registry
	woken signal

	counting sync.Mutex        // also guards these three
	told     map[string]string // the digests that the console has; nil before its welcome
	prints   map[string]keyPrint
	reread   time.Time

	mu sync.Mutex
	// grains has the digests of those that have not changed since they were read.
	grains map[string]string
}

// A keyPrint is a key's fingerprint, for as long as its file is unchanged.
type keyPrint struct {
	written     time.Time
	fingerprint string
}

func newCensus(c *Connector) *census {
	return &census{Connector: c, keys: pki.Registry{Dir: c.Opts.Text("pki_dir")}, woken: newSignal(), grains: map[string]string{}}
}

// Changed says that a minion's grains, key or presence may have changed; with "", those of any.
func (c *Connector) Changed(id string) {
	c.census.mu.Lock()
	defer c.census.mu.Unlock()
	if delete(c.census.grains, id); id == "" {
		clear(c.census.grains)
	}
	c.census.woken.raise()
}

func (c *census) run(ctx context.Context) error {
	welcome, err := c.greet(ctx, c.Name)
	if err != nil {
		return err
	}
	c.counting.Lock()
	c.told = map[string]string{}
	maps.Copy(c.told, welcome.Minions)
	c.counting.Unlock()
	for ctx.Err() == nil {
		began := time.Now()
		if err := c.take(ctx); err != nil {
			return err
		}
		pause(ctx, min(censusRest*time.Since(began), censusInterval), nil)
		pause(ctx, censusInterval, c.woken)
	}
	return nil
}

// take tells the console what has changed.
func (c *census) take(ctx context.Context) error {
	c.counting.Lock()
	defer c.counting.Unlock()
	if c.told == nil {
		return nil
	}
	if time.Since(c.reread) > rereadInterval {
		c.Changed("")
		c.reread = time.Now()
	}
	minions, err := c.list(ctx)
	if err != nil {
		return err
	}
	for ids := range slices.Chunk(slices.Sorted(maps.Keys(minions)), censusBatch) {
		if err := c.tellChanges(ctx, ids, minions); err != nil {
			return err
		}
	}
	return c.tellGone(ctx, minions)
}

// list returns every minion that has a key, without its grains. Of several keys under one id, the best stands.
func (c *census) list(ctx context.Context) (map[string]uplink.Minion, error) {
	names := map[pki.State]string{pki.Accepted: "accepted", pki.Pending: "pending", pki.Rejected: "rejected", pki.Denied: "denied"}
	minions, prints := make(map[string]uplink.Minion, len(c.told)), make(map[string]keyPrint, len(c.told))
	var accepted []string
	for _, state := range slices.Backward(pki.States()) { // keys mostly move towards Accepted, and so none is missed on its way
		ids, err := c.keys.List(state)
		if err != nil {
			return nil, err
		}
		for _, id := range ids {
			name := string(state) + "/" + id
			if prints[name], err = c.printOf(state, id, c.prints[name]); err == nil {
				minions[id] = uplink.Minion{ID: id, Key: names[state], Fingerprint: prints[name].fingerprint}
			} else if !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
		}
		accepted = ids
	}
	c.prints = prints
	sightings, err := c.Master.Sightings(ctx, accepted)
	for id, s := range sightings {
		if m, ok := minions[id]; ok {
			m.Connected, m.LastSeen = s.Connected, s.LastSeen
			minions[id] = m
		}
	}
	return minions, err
}

func (c *census) printOf(state pki.State, id string, known keyPrint) (keyPrint, error) {
	info, err := c.keys.Stat(state, id)
	if err != nil || info.ModTime().Equal(known.written) {
		return known, err
	}
	text, err := c.keys.Read(state, id)
	fingerprint, _ := pki.Fingerprint(text, c.Opts.Text("hash_type")) // a damaged key is listed without one
	return keyPrint{info.ModTime(), fingerprint}, err
}

func (c *census) tellChanges(ctx context.Context, ids []string, minions map[string]uplink.Minion) error {
	var changed []uplink.Minion
	for _, id := range ids {
		m, err := c.described(ctx, minions[id])
		if err != nil {
			return err
		}
		if m.Digest != c.told[id] {
			changed = append(changed, m)
		}
	}
	if len(changed) == 0 {
		return nil
	}
	if err := c.Console.Census(ctx, uplink.Census{Changed: changed}); err != nil {
		return err
	}
	for _, m := range changed {
		c.told[m.ID] = m.Digest
	}
	return nil
}

// described adds the digest, and the grains unless the console has them.
func (c *census) described(ctx context.Context, m uplink.Minion) (_ uplink.Minion, err error) {
	told, _, _ := strings.Cut(c.told[m.ID], "-")
	c.mu.Lock()
	ofGrains := c.grains[m.ID]
	c.mu.Unlock()
	if ofGrains == "" || ofGrains != told {
		if m.Grains, ofGrains, err = c.readGrains(ctx, m.ID); ofGrains == told {
			m.Grains = nil
		}
	}
	m.Digest = ofGrains + "-" + digest(fmt.Append(nil, m.Key, m.Fingerprint, m.Connected == nil, m.Connected != nil && *m.Connected))
	return m, err
}

func (c *census) readGrains(ctx context.Context, id string) (*value.Dict, string, error) {
	c.mu.Lock()
	c.grains[id] = "" // if Changed deletes this meanwhile, what was read may be old
	c.mu.Unlock()
	grains, err := c.Master.Grains(ctx, id)
	if err != nil {
		return nil, "", err
	}
	grains = grains.Clone()
	packed, err := wire.Marshal(grains)
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, unchanged := c.grains[id]; unchanged && err == nil {
		c.grains[id] = digest(packed)
	}
	return grains, digest(packed), err
}

func (c *census) tellGone(ctx context.Context, minions map[string]uplink.Minion) error {
	gone := slices.DeleteFunc(slices.Collect(maps.Keys(c.told)), func(id string) bool { return minions[id].ID != "" })
	for ids := range slices.Chunk(gone, censusBatch) {
		if err := c.Console.Census(ctx, uplink.Census{Gone: ids}); err != nil {
			return err
		}
		for _, id := range ids {
			delete(c.told, id)
			c.Changed(id)
		}
	}
	return nil
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:12])
}
