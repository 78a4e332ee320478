//go:build !windows

package config

import (
	"os"
	"runtime"

	"github.com/brine-project/brine/internal/value"
)

const usualDir, freeBSDDir = "/etc/salt", "/usr/local/etc/salt"

// systemDir is Salt's. On FreeBSD a host that has only the usual one keeps that.
func systemDir() string {
	exists := func(dir string) bool {
		_, err := os.Stat(dir)
		return err == nil
	}
	if runtime.GOOS == "freebsd" && (exists(freeBSDDir) || !exists(usualDir)) {
		return freeBSDDir
	}
	return usualDir
}

// adaptDefaults replaces those of the table, which are Linux's, where Salt has others.
func adaptDefaults(role Role, opts *value.Dict) {
	if runtime.GOOS == "darwin" && opts.Has("enable_fqdns_grains") {
		opts.Set("enable_fqdns_grains", false) // the look-ups are slow there
	}
	if dir := systemDir(); dir != usualDir && role != Console {
		moveDefaults(role, opts, dir)
	}
}

// moveDefaults puts the keys and the trees in dir, as FreeBSD's port does. Trees in /srv are still found.
func moveDefaults(role Role, opts *value.Dict, dir string) {
	opts.Set("conf_file", dir+"/"+string(role))
	opts.Set("pki_dir", dir+"/pki/"+string(role))
	for option, folder := range map[string]string{"file_roots": "/states", "pillar_roots": "/pillar"} {
		usual := value.Listed(opts.Dict(option).Get("base"))
		opts.Set(option, value.DictOf("base", value.NewList(append([]value.Value{dir + folder}, usual...)...)))
	}
}
