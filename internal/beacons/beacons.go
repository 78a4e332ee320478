// Package beacons holds the built-in kinds of beacon.
package beacons

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/brine-project/brine/internal/beacon"
	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/value"
)

// Kinds returns them by name. root is the host's file system, in which they read proc and sys.
func Kinds(root fs.FS) map[string]beacon.Kind {
	h := host{root}
	return map[string]beacon.Kind{
		"cert_info": certInfo, "diskusage": h.diskUsage, "inotify": newInotify, "load": h.load, "log": newLog, "memusage": h.memUsage,
		"napalm": napalm, "network_settings": h.networkSettings, "pkg": packages, "ps": h.processes, "service": services, "status": status, "swapusage": h.swapUsage,
	}
}

type host struct{ root fs.FS }

// text returns a file of the kernel's without its last newline.
func (h host) text(name string) (string, error) {
	data, err := fs.ReadFile(h.root, name)
	return strings.TrimSuffix(string(data), "\n"), err
}

// decode reads a beacon's settings into a struct, and insists on the one that it cannot do without.
func decode[T any](c beacon.Config, needed string) (settings T, err error) {
	if c.Settings.Get(needed) == nil {
		return settings, fmt.Errorf("the beacon %s needs the setting '%s'", c.Name, needed)
	}
	err = bind.Decode(c.Settings, &settings)
	return settings, err
}

// eachDecoded reads the settings of each thing in a mapping, in order. A thing may have none.
func eachDecoded[T any](things *value.Dict) (names []string, settings []T, err error) {
	for name, given := range things.All() {
		var one T
		fields, _ := given.(*value.Dict)
		err = errors.Join(err, bind.Decode(fields, &one))
		names, settings = append(names, value.Str(name)), append(settings, one)
	}
	return names, settings, err
}

func eventIf(happened bool, fields ...value.Value) []*value.Dict {
	if !happened {
		return nil
	}
	return []*value.Dict{value.DictOf(fields...)}
}
