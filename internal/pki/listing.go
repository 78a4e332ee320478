package pki

import (
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// coarsestTick is past the step of any file system's clock. Within one step a folder can change and keep its time.
const coarsestTick = 3 * time.Second

// A Listing is Registry.List for a caller that asks often: it reads the folder again only when that may have changed.
// It is safe for concurrent use.
type Listing struct {
	registry Registry
	state    State

	mu     sync.Mutex
	folder fs.FileInfo
	since  time.Time // when the folder was first seen like that, by our clock, which need not be its server's
	ids    []string  // nil until they can be kept
}

// Listing returns a Listing of the keys in a state.
func (r Registry) Listing(state State) *Listing { return &Listing{registry: r, state: state} }

// IDs returns what List would. The caller must not change the slice.
func (l *Listing) IDs() ([]string, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	folder, err := os.Stat(filepath.Join(l.registry.Dir, string(l.state)))
	if err != nil || !os.SameFile(l.folder, folder) || !l.folder.ModTime().Equal(folder.ModTime()) {
		l.folder, l.since, l.ids = folder, time.Now(), nil
	}
	if l.ids != nil {
		return l.ids, nil
	}
	settled := time.Since(l.since) > coarsestTick
	ids, err := l.registry.List(l.state)
	if settled {
		l.ids = ids
	}
	return ids, err
}
