package cloud

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/brine-project/brine/internal/cloud/config"
	"github.com/brine-project/brine/internal/host/lock"
	"github.com/brine-project/brine/internal/pki"
)

// A record is the folder in the master's cache that lets one run take up a machine where another left it.
type record string

func (m *Master) record(p *config.Provider, name string) record {
	return record(filepath.Join(m.ring.CacheDir, "cloud", url.QueryEscape(p.Alias)+"."+p.Kind.Name, url.QueryEscape(name)+".machine"))
}

// hold keeps other runs away from the machine.
func (r record) hold() (release func(), err error) {
	if err := pki.MakePrivateDir(filepath.Dir(string(r))); err != nil {
		return nil, err
	}
	release, err = lock.Try(string(r)+".lock", fmt.Sprint("process ", os.Getpid()))
	if held, ok := errors.AsType[*lock.HeldError](err); ok {
		return nil, fmt.Errorf("another salt-cloud (%s) is at work on it", held.Holder)
	}
	return release, err
}

// work has the token, the minion's keys and the host's key, until the creation has succeeded.
func (r record) work() string { return filepath.Join(string(r), "unfinished") }

func (r record) unfinished() bool {
	_, err := os.Stat(filepath.Join(r.work(), "token"))
	return err == nil
}

// begin returns the token of the creation under way, and begins one if there is none.
func (r record) begin() (string, error) {
	file := filepath.Join(r.work(), "token")
	if token, err := os.ReadFile(file); err == nil {
		return string(token), nil
	}
	if err := pki.MakePrivateDir(r.work()); err != nil {
		return "", err
	}
	token := rand.Text()
	return token, pki.WriteFile(file, []byte(token), 0o600)
}

func (r record) hostKeys() string { return filepath.Join(r.work(), "known_hosts") }

// minionKey returns the public half of the minion's pair, which it makes once.
func (r record) minionKey(bits int) (string, error) {
	key, err := pki.LoadPair(r.work(), pki.MinionPair, bits)
	if err != nil {
		return "", err
	}
	return strings.TrimSpace(key.Public().PEM()), nil
}

func (r record) finish() error { return os.RemoveAll(r.work()) }

// noteMinion remembers whose key to remove with the machine.
func (r record) noteMinion(id string) error {
	return pki.WriteFile(filepath.Join(string(r), "minion_id"), []byte(id), 0o600)
}

func (r record) minion() string {
	id, _ := os.ReadFile(filepath.Join(string(r), "minion_id"))
	return string(id)
}

func (r record) forget() error { return os.RemoveAll(string(r)) }
