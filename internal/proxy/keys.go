package proxy

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/brine-project/brine/internal/host/draft"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
)

// Salt's deltaproxy signs every device in with the controller's key pair, and a master that has accepted those must go
// on doing so. So devices get pairs of their own only where Brine has made the controller's, which this folder marks.
func deviceKeys(controller *value.Dict) string {
	return filepath.Join(controller.Text("pki_dir"), "devices")
}

func allowDeviceKeys(opts *value.Dict) error {
	if _, err := os.Stat(filepath.Join(opts.Text("pki_dir"), pki.MinionPair+".pem")); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.MkdirAll(deviceKeys(opts), 0o700)
}

// separateKey gives a device a pki_dir of its own, where it trusts the master that the controller trusts.
func separateKey(controller, device *value.Dict) error {
	shared := controller.Text("pki_dir")
	if _, err := os.Stat(deviceKeys(controller)); err != nil || device.Text("pki_dir") != shared {
		return nil
	}
	own := filepath.Join(deviceKeys(controller), device.Text("id"))
	device.Set("pki_dir", own)
	return trustAlike(shared, own)
}

// trustAlike makes the pki_dir own, with the masters' keys that shared has.
func trustAlike(shared, own string) error {
	entries, err := os.ReadDir(shared)
	if err := errors.Join(err, os.MkdirAll(own, 0o700)); err != nil {
		return err
	}
	for _, entry := range entries {
		if name := entry.Name(); filepath.Ext(name) == ".pub" && name != pki.MinionPair+".pub" {
			if err := copyKey(filepath.Join(shared, name), filepath.Join(own, name)); err != nil {
				return err
			}
		}
	}
	return nil
}

func copyKey(from, to string) error {
	key, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return draft.Write(to, key)
}
