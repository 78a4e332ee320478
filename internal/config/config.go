// Package config reads Salt's master and minion configuration into one dict of
// options, each with the place that set it. A package takes the options that it
// honours from that dict with bind.Decode.
package config

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"

	"github.com/brine-project/brine/internal/value"
)

// Role is whose configuration is meant; it is also the main file's name.
type Role string

// The roles.
const (
	Master  Role = "master"
	Minion  Role = "minion"
	Proxy   Role = "proxy"   // a minion with a file and some defaults of its own
	Console Role = "console" // a central console, which has few options
)

// IsProxy reports whether opts are those of a proxy minion.
func IsProxy(opts *value.Dict) bool { return opts.Get("__proxy") == true }

// MinionRole returns Minion or Proxy, for the options of either.
func MinionRole(opts *value.Dict) Role {
	if IsProxy(opts) {
		return Proxy
	}
	return Minion
}

// Reload reads again the files from which a minion or a proxy has its options.
func Reload(opts *value.Dict) (*Config, error) {
	return Load(MinionRole(opts), opts.Text("config_dir"), value.DictOf("id", opts.Get("id")))
}

// Config is a loaded configuration.
type Config struct {
	Opts     *value.Dict
	Warnings []error // to be logged, once logging has been set up from Opts
}

// DefaultDir returns the configuration folder for a command without -c.
func DefaultDir() string { return cmp.Or(os.Getenv("SALT_CONFIG_DIR"), systemDir()) }

// Load reads the role's file in dir, with all that it includes, over the
// defaults. A missing file is an empty one. Overrides, which may be nil, come
// from the command line and win.
func Load(role Role, dir string, overrides *value.Dict) (*Config, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	loaded, err := load(role, dir, overrides, "")
	if err != nil || !hasOwn(loaded.Opts, "default_include") {
		return loaded, err
	}
	return load(role, dir, overrides, loaded.Opts.Text("default_include")) // only now is the id known, which names them
}

// load is Load with a pattern for the drop-in files of one id, or "".
func load(role Role, dir string, overrides *value.Dict, ownDropIns string) (*Config, error) {
	main := filepath.Join(dir, string(role))
	set, err := readWithIncludes(role, main, ownDropIns)
	if err != nil {
		return nil, err
	}
	set.Update(overrides)

	opts := Defaults(role)
	warnings, refusals := review(role, set, opts)
	if refusals != nil {
		return nil, errors.Join(refusals...)
	}
	opts.Update(set)
	if opts.Set("__role", string(role)); role == Proxy {
		opts.Update(value.DictOf("__role", string(Minion), "__proxy", true))
	}
	opts.Set("conf_file", main)
	opts.Set("config_dir", dir)
	if opts.Get("saltenv") == nil {
		opts.Set("saltenv", opts.Get("environment")) // its former name
	}
	if err := errors.Join(placePaths(opts, set), expandRoots(opts, "file_roots"), expandRoots(opts, "pillar_roots")); err != nil {
		return nil, err
	}
	if role == Master {
		addConsoleBackend(opts)
	}
	if err := identify(role, opts); err != nil {
		return nil, err
	}
	if err := separateByID(opts); err != nil {
		return nil, err
	}
	return &Config{Opts: opts, Warnings: warnings}, nil
}
