package master

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

const (
	// mirrorMemo, in pki_dir, holds a digest of each minion's keys as they last were in both places.
	mirrorMemo = ".brine_mirror"
	// fullMirrorEvery catches a key that was edited in place, which leaves its folder's time alone.
	fullMirrorEvery = time.Minute
)

// ownKey is where the store files the public key that its masters share.
func ownKey() store.Key { return store.Key{State: "master"} }

// The mirror keeps pki_dir and a shared store alike. A change in either is
// carried to the other; where both have changed, the store decides.
type mirror struct {
	keys    pki.Registry
	own     *pki.PublicKey
	cluster *cluster
	// revoked is told of a minion whose accepted key the store has removed or replaced.
	revoked func(ctx context.Context, id string) error
	woken   chan struct{}
}

// A keyring is one minion's keys, in the order of pki.States; "" is none.
type keyring [4]string

func (k keyring) digest() string {
	if k == (keyring{}) {
		return ""
	}
	return fmt.Sprintf("%.12x", sha256.Sum256([]byte(strings.Join(k[:], "\x00"))))
}

func (m *mirror) wake() {
	select {
	case m.woken <- struct{}{}:
	default:
	}
}

func (m *mirror) run(ctx context.Context) {
	var (
		synced time.Time
		seen   [4]time.Time
	)
	for failing := false; ; {
		select {
		case <-m.woken:
			synced = time.Time{}
		case <-time.After(time.Second):
		case <-ctx.Done():
			return
		}
		changed := m.folderTimes()
		if changed == seen && time.Since(synced) < fullMirrorEvery {
			continue
		}
		err := m.sync(ctx)
		if err == nil {
			seen, synced = changed, time.Now()
		} else if !failing && ctx.Err() == nil {
			m.cluster.log.Error("Cannot share keys with the other masters; will keep trying", "error", err)
		}
		failing = err != nil
	}
}

func (m *mirror) folderTimes() (times [4]time.Time) {
	for i, state := range pki.States() {
		if info, err := os.Stat(filepath.Join(m.keys.Dir, string(state))); err == nil {
			times[i] = info.ModTime()
		}
	}
	return times
}

func (m *mirror) sync(ctx context.Context) error {
	stored, isNew, err := m.readStore(ctx)
	if err != nil {
		return err
	}
	local, err := m.readLocal()
	if err != nil {
		return err
	}
	memo, joining := m.readMemo()
	agreed, changes := value.NewDict(len(stored)), map[store.Key]string{}
	if isNew {
		changes[ownKey()] = m.own.PEM()
	}
	ids := slices.Concat(slices.Collect(maps.Keys(stored)), slices.Collect(maps.Keys(local)))
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		want := local[id]
		switch {
		case stored[id].digest() != memo.Text(id):
			want = stored[id]
		case joining && !isNew && want[0] != "": // it may have been deleted while this master was apart
			m.cluster.log.Warn("The store does not have a key that was accepted here, so it now waits for salt-key", "id", id)
			want[0], want[1] = "", want[0]
		}
		if err := m.writeLocal(ctx, id, local[id], want); err != nil {
			return err
		}
		for i, state := range pki.States() {
			if want[i] != stored[id][i] {
				changes[store.Key{State: string(state), Minion: id}] = want[i]
			}
		}
		agreed.Set(id, want.digest())
	}
	if len(changes) > 0 {
		if err := m.cluster.db.ChangeKeys(ctx, changes); err != nil {
			return err
		}
		m.cluster.tell(ctx, relayedKeys, value.NewDict(0))
	}
	if !joining && value.Equal(agreed, memo) {
		return nil
	}
	return m.writeMemo(agreed)
}

// readStore refuses a store whose masters have another key pair. isNew says that no master has used it.
func (m *mirror) readStore(ctx context.Context) (_ map[string]keyring, isNew bool, err error) {
	all, err := m.cluster.db.Keys(ctx)
	if err != nil {
		return nil, false, err
	}
	if text := all[ownKey()]; text != "" && text != m.own.PEM() {
		return nil, false, fmt.Errorf("the masters of this store have another key pair: copy their master.pem and master.pub to %s", m.keys.Dir)
	}
	rings := map[string]keyring{}
	for key, text := range all {
		if i := slices.Index(pki.States(), pki.State(key.State)); i >= 0 && pki.CheckID(key.Minion) == nil {
			ring := rings[key.Minion]
			ring[i] = text
			rings[key.Minion] = ring
		}
	}
	return rings, all[ownKey()] == "", nil
}

func (m *mirror) readLocal() (map[string]keyring, error) {
	rings := map[string]keyring{}
	for i, state := range slices.Backward(pki.States()) { // accepted last, so that a key on its way there is not missed
		if _, err := os.Stat(filepath.Join(m.keys.Dir, string(state))); err != nil {
			return nil, err // a missing folder must not pass for the deletion of its keys
		}
		ids, err := m.keys.List(state)
		if err != nil {
			return nil, err
		}
		for _, id := range ids {
			text, err := m.keys.Read(state, id)
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
			ring := rings[id]
			ring[i] = strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), "") // one damaged file must not hold up the rest
			rings[id] = ring
		}
	}
	return rings, nil
}

func (m *mirror) writeLocal(ctx context.Context, id string, have, want keyring) (err error) {
	for i, state := range pki.States() {
		switch want[i] {
		case have[i]:
		case "":
			err = errors.Join(err, m.keys.Delete(state, id))
		default:
			err = errors.Join(err, m.keys.Write(state, id, want[i]))
		}
	}
	if have[0] != "" && have[0] != want[0] {
		err = errors.Join(err, m.revoked(ctx, id))
	}
	return err
}

// readMemo returns the digests by id. joining says that this pki_dir has never mirrored this store.
func (m *mirror) readMemo() (digests *value.Dict, joining bool) {
	data, _ := os.ReadFile(filepath.Join(m.keys.Dir, mirrorMemo)) // without a good one, the store decides
	memo, _ := wire.UnmarshalDict(data)
	if memo.Text("store") != m.cluster.db.ID() {
		return nil, true
	}
	return memo.Dict("digests"), false
}

func (m *mirror) writeMemo(digests *value.Dict) error {
	data, err := wire.Marshal(value.DictOf("store", m.cluster.db.ID(), "digests", digests))
	if err != nil {
		return err
	}
	return pki.WriteFile(filepath.Join(m.keys.Dir, mirrorMemo), data, 0o600)
}
