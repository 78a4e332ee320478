package mirror

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/wire"
)

// servedMode is what minions are told of each file. The mirror's folder keeps other users out.
const servedMode = 0o644

// Replace makes next the current snapshot, once fetch has given every file that is missing. If it fails, the former one stands.
func (m *Mirror) Replace(next *Snapshot, fetch func(digest string) ([]byte, error)) error {
	if err := errors.Join(pki.MakePrivateDir(m.dir), os.MkdirAll(filepath.Join(m.dir, blobFolder), 0o700)); err != nil {
		return err
	}
	for saltenv, digests := range next.Files {
		for path, digest := range digests {
			if err := m.obtain(digest, fetch); err != nil {
				return fmt.Errorf("the file %.200q in %.80q: %w", path, saltenv, err)
			}
		}
	}
	index, err := wire.MarshalExact(next.asIndex())
	if err != nil {
		return err
	}
	former, err := m.Current()
	if err != nil { // which the new index cures
		former = &Snapshot{}
	}
	if err := pki.WriteFile(filepath.Join(m.dir, indexName), index, 0o600); err != nil {
		return err
	}
	return m.keepOnly(next, former) // a reader may have just looked one of the former's up
}

// CanServe reports whether a name is fit for a Snapshot. Minions make paths of it, so it must stay inside its environment.
func CanServe(saltenv, path string) bool {
	return filepath.IsLocal(saltenv) && fs.ValidPath(path) && path != "." && !strings.ContainsAny(saltenv+path, "\\\x00")
}

func (m *Mirror) obtain(digest string, fetch func(string) ([]byte, error)) error {
	if sum, err := hex.DecodeString(digest); err != nil || len(sum) != sha256.Size {
		return fmt.Errorf("%.80q is not a SHA-256", digest)
	}
	if _, err := os.Stat(m.Path(digest)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	data, err := fetch(digest)
	if err != nil {
		return err
	}
	if sum := sha256.Sum256(data); hex.EncodeToString(sum[:]) != digest {
		return errors.New("what came does not have its digest")
	}
	return pki.WriteFile(m.Path(digest), data, servedMode)
}

func (m *Mirror) keepOnly(snapshots ...*Snapshot) error {
	used := map[string]bool{}
	for _, s := range snapshots {
		for _, digests := range s.Files {
			for _, digest := range digests {
				used[digest] = true
			}
		}
	}
	entries, err := os.ReadDir(filepath.Join(m.dir, blobFolder))
	for _, entry := range entries {
		if !used[entry.Name()] {
			err = errors.Join(err, os.Remove(m.Path(entry.Name())))
		}
	}
	return err
}
