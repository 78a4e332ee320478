// Package dummy is the make-believe device of the proxytype dummy, with its modules pkg and service.
package dummy

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/brine-project/brine/internal/host/draft"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// A Device has packages and services, which it keeps in the file that Salt's does. It is safe for concurrent use.
type Device struct {
	path string
	mu   sync.Mutex
}

// NewDevice returns the device of the proxy with these options.
func NewDevice(opts *value.Dict) *Device {
	return &Device{path: filepath.Join(opts.Text("cachedir"), "dummy-proxy-"+opts.Text("id")+".cache")}
}

func (d *Device) load() (*value.Dict, error) {
	packed, err := os.ReadFile(d.path)
	if errors.Is(err, fs.ErrNotExist) {
		return value.DictOf(
			"services", value.DictOf("apache", running, "ntp", running, "samba", stopped),
			"packages", value.DictOf("coreutils", "1.0", "apache", "2.4", "tinc", "1.4", "redbull", "999.99"),
		), nil
	} else if err != nil {
		return nil, err
	}
	all, err := wire.UnmarshalDict(packed)
	if err != nil {
		return nil, fmt.Errorf("%s is damaged; delete it to start afresh: %w", d.path, err)
	}
	return all, nil
}

// read returns "packages" or "services".
func (d *Device) read(section string) (*value.Dict, error) {
	all, err := d.load()
	return all.Dict(section).Clone(), err
}

// edit changes a section, and returns it as it then is.
func (d *Device) edit(section string, change func(entries *value.Dict) error) (*value.Dict, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	all, err := d.load()
	if err != nil {
		return nil, err
	}
	entries := all.Dict(section).Clone()
	if err := change(entries); err != nil {
		return nil, err
	}
	all.Set(section, entries)
	packed, err := wire.Marshal(all)
	if err := errors.Join(err, os.MkdirAll(filepath.Dir(d.path), 0o755)); err != nil {
		return nil, err
	}
	return entries, draft.Write(d.path, packed)
}
