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
	Master Role = "master"
	Minion Role = "minion"
)

// Config is a loaded configuration.
type Config struct {
	Opts     *value.Dict
	Warnings []error // to be logged, once logging has been set up from Opts
}

// DefaultDir returns the configuration folder for a command without -c.
func DefaultDir() string { return cmp.Or(os.Getenv("SALT_CONFIG_DIR"), "/etc/salt") }

// Load reads the role's file in dir, with all that it includes, over the
// defaults. A missing file is an empty one. Overrides, which may be nil, come
// from the command line and win.
func Load(role Role, dir string, overrides *value.Dict) (*Config, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	main := filepath.Join(dir, string(role))
	set, err := readWithIncludes(role, main)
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
	opts.Set("__role", string(role))
	opts.Set("conf_file", main)
	opts.Set("config_dir", dir)
	if opts.Get("saltenv") == nil {
		opts.Set("saltenv", opts.Get("environment")) // its former name
	}
	if err := errors.Join(placePaths(opts, set), expandRoots(opts, "file_roots"), expandRoots(opts, "pillar_roots")); err != nil {
		return nil, err
	}
	if err := identify(role, opts); err != nil {
		return nil, err
	}
	return &Config{Opts: opts, Warnings: warnings}, nil
}
