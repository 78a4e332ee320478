//go:build !windows

package config

import (
	"testing"

	"github.com/brine-project/brine/internal/value"
)

func TestFreeBSDKeepsKeysAndTreesWithTheConfiguration(t *testing.T) {
	opts := value.DictOf("file_roots", value.DictOf("base", value.NewList("/srv/salt")))
	moveDefaults(Minion, opts, freeBSDDir)
	if dir, roots := opts.Text("pki_dir"), value.Repr(opts.Get("file_roots")); dir != "/usr/local/etc/salt/pki/minion" || roots != "{'base': ['/usr/local/etc/salt/states', '/srv/salt']}" {
		t.Errorf("got %s and %s", dir, roots)
	}
}
