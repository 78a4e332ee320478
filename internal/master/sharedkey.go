package master

import (
	"sync"
	"time"

	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// sharedKey is the AES key that every accepted minion has. It is replaced when
// salt-key asks, and with age. Both are checked at each use, so nothing is sent
// under a key that a removed minion knows, and nothing need poll.
type sharedKey struct {
	own      *pki.PrivateKey
	cacheDir string
	lifetime time.Duration
	bus      *event.Bus

	mu    sync.Mutex
	epoch *epoch
}

// An epoch is the life of one shared key.
type epoch struct {
	key         *wire.Key
	endorsement func() []byte
	began       time.Time
	serial      int // of the last job; guarded by broadcaster.mu
}

func newSharedKey(own *pki.PrivateKey, o options, bus *event.Bus) *sharedKey {
	pki.TakeRotationRequest(o.CacheDir) // starting has answered it
	return &sharedKey{own: own, cacheDir: o.CacheDir, lifetime: o.KeyLifetime, bus: bus, epoch: newEpoch(own)}
}

func newEpoch(own *pki.PrivateKey) *epoch {
	key := wire.NewKey()
	return &epoch{key: key, began: time.Now(), endorsement: sync.OnceValue(func() []byte { return own.Endorse(key.Text()) })}
}

func (k *sharedKey) current() *epoch {
	k.mu.Lock()
	defer k.mu.Unlock()
	if pki.TakeRotationRequest(k.cacheDir) || expired(k.epoch.began, k.lifetime) {
		k.epoch = newEpoch(k.own)
		k.bus.Fire("key", value.DictOf("rotate_aes_key", true))
	}
	return k.epoch
}
