package cloud

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/brine-project/brine/internal/pki"
)

// ownerFile says which machine was given a minion's key. Machines of one name at several sites can have only one key between them.
func (m *Master) ownerFile(id string) string {
	return filepath.Join(m.ring.CacheDir, "cloud", "owners", url.QueryEscape(id)+".key")
}

func (m *Master) noteOwner(id, key, machine string) error {
	if err := pki.MakePrivateDir(filepath.Dir(m.ownerFile(id))); err != nil {
		return err
	}
	return pki.WriteFile(m.ownerFile(id), []byte(machine+"\n"+key), 0o600)
}

// owner returns the id of the machine that has a minion's accepted key, or "" if that is not known.
func (m *Master) owner(id string) string {
	text, _ := os.ReadFile(m.ownerFile(id))
	if machine, key, ok := strings.Cut(string(text), "\n"); ok && key == m.acceptedKey(id) {
		return machine
	}
	return ""
}

func (m *Master) forgetOwner(id string) error { return os.RemoveAll(m.ownerFile(id)) }
