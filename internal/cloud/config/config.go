// Package config reads salt-cloud's files: the main one, providers, profiles and maps.
package config

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/cloud/driver"
	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/sdb"
	"github.com/brine-project/brine/internal/secret"
	"github.com/brine-project/brine/internal/value"
)

// Main holds the options that only the file `cloud` can set.
type Main struct {
	Providers     *value.Dict `arg:"providers"`
	Profiles      *value.Dict `arg:"profiles"`
	Maps          *value.Dict `arg:"maps"`
	ProvidersFile string      `arg:"providers_config"`
	ProfilesFile  string      `arg:"profiles_config"`
	HardMaps      bool        `arg:"enable_hard_maps"`
	Parallel      bool        `arg:"parallel"`
	PoolSize      int         `arg:"pool_size" default:"10"`
	Selection     []string    `arg:"query.selection"`
}

// Config is all but the maps.
type Config struct {
	Main
	// Secrets masks every credential that has been read.
	Secrets  *secret.Words
	Warnings []error

	kinds     []driver.Kind
	common    *bind.Signature
	defaults  *value.Dict // what the main file sets for every machine
	flags     *value.Dict
	opts      *value.Dict // which has the profiles of sdb
	providers []*Provider
}

// Sources are what a Config is made of.
type Sources struct {
	// Main is from ReadMain, Master is the master's options, and Flags outranks whatever a file says of a machine.
	Main, Master, Flags *value.Dict
	Kinds               []driver.Kind
	// Common declares the options that every driver takes.
	Common  *bind.Signature
	Secrets *secret.Words
}

// ReadMain reads the file `cloud`, and those in cloud.conf.d.
func ReadMain(dir string) (*value.Dict, error) {
	return read(cmp.Or(os.Getenv("SALT_CLOUD_CONFIG"), filepath.Join(dir, "cloud")), "cloud.conf")
}

// IsMasters reports whether an option in the main file takes the place of the master's own.
func IsMasters(option string) bool {
	return strings.HasPrefix(option, "log_") || slices.Contains([]string{"pki_dir", "sock_dir", "hash_type", "output", "renderer", "vault"}, option)
}

func read(file, stem string) (*value.Dict, error) {
	settings, err := config.ReadFiles(file, stem)
	if err != nil {
		return nil, unquoted(err)
	}
	settings.Delete("include")
	settings.Delete("default_include")
	forgetText(settings)
	return settings, nil
}

// forgetText keeps errors from quoting the lines of these files, as any line may hold a credential.
func forgetText(v value.Value) {
	items, _ := value.Sequence(v)
	for _, item := range items {
		forgetText(item)
	}
	mapping, _ := v.(*value.Dict)
	for e := range mapping.Entries() {
		if e.Pos.Known() {
			e.Pos.Source.Text = ""
		}
		forgetText(e.Value)
	}
}

func unquoted(err error) error {
	if placed, ok := errors.AsType[*diag.Error](err); ok && placed.Pos.Known() {
		placed.Pos.Source = &diag.Source{Name: placed.Pos.Source.Name}
	}
	return err
}

// Load reads the providers and the profiles. A mistake in one of them is an error only when it is used.
func Load(ctx context.Context, s Sources) (*Config, error) {
	c := &Config{Secrets: s.Secrets, kinds: s.Kinds, common: s.Common, flags: s.Flags, opts: s.Master.Clone()}
	if err := bind.Decode(s.Main, &c.Main); err != nil {
		return nil, err
	}
	c.sortMain(s.Main)
	dir := s.Master.Text("config_dir")
	providers, providersErr := readSection(dir, "cloud.providers", cmp.Or(os.Getenv("SALT_CLOUD_PROVIDERS_CONFIG"), c.ProvidersFile), c.Main.Providers)
	profiles, profilesErr := readSection(dir, "cloud.profiles", cmp.Or(os.Getenv("SALT_CLOUDVM_CONFIG"), c.ProfilesFile), c.Profiles)
	if err := errors.Join(providersErr, profilesErr); err != nil {
		return nil, err
	}
	c.Profiles = profiles
	if err := c.resolve(ctx, value.NewList(c.defaults, providers, profiles, s.Flags)); err != nil {
		return nil, err
	}
	return c, c.addProviders(providers)
}

func readSection(dir, stem, file string, inMain *value.Dict) (*value.Dict, error) {
	if file = cmp.Or(file, stem); !filepath.IsAbs(file) {
		file = filepath.Join(dir, file)
	}
	section, err := read(file, stem)
	if err == nil {
		section.Update(inMain)
	}
	return section, err
}

// sortMain finds the use of each option in the main file.
func (c *Config) sortMain(main *value.Dict) {
	own, forMachines := bind.SignatureOf[Main](), c.common.Names()
	for _, kind := range c.kinds {
		forMachines = slices.Concat(forMachines, kind.Site.Names(), kind.Machine.Names())
	}
	c.defaults = &value.Dict{}
	masters := config.Defaults(config.Master)
	for e := range main.Entries() {
		switch name := value.Str(e.Key); {
		case own.Has(name) || IsMasters(name):
		case main.Dict(name).Has("driver"): // a profile of sdb
			c.opts.Put(e)
		case c.common.Has(name) || slices.Contains(forMachines, name) && !masters.Has(name):
			c.defaults.Put(e)
		case value.Truthy(e.Value):
			c.Warnings = append(c.Warnings, diag.Errorf(diag.Config, e.Pos, "Brine's salt-cloud does not support the option '%s'", name).
				WithHint("it has no effect; remove it to silence this warning").Suggest(name, append(own.Names(), forMachines...)))
		}
	}
}

// resolve replaces the sdb:// references in settings, and learns their credentials.
func (c *Config) resolve(ctx context.Context, settings value.Value) error {
	opts := c.opts.Clone()
	opts.Set("__cloud", settings)
	err := sdb.ResolveOptions(ctx, opts)
	c.Secrets.AddNamed(settings)
	return err
}

// inherited follows `extends` from the settings of one name, and returns them with all that they inherit.
func inherited(what, name string, find func(name string) (*value.Dict, bool), names []string) (*value.Dict, error) {
	own, _ := find(name)
	line, seen := []*value.Dict{own}, []string{name}
	for last := own; last.Get("extends") != nil; last = line[len(line)-1] {
		parent, pos := value.Str(last.Get("extends")), last.Pos("extends")
		settings, ok := find(parent)
		if !ok {
			return nil, diag.Errorf(diag.Config, pos, "the option 'extends' names the %s '%s', and there is none", what, parent).Suggest(parent, names)
		}
		if seen = append(seen, parent); slices.Contains(line, settings) {
			return nil, diag.Errorf(diag.Config, pos, "the option 'extends' leads in a circle: %s", strings.Join(seen, " -> "))
		}
		line = append(line, settings)
	}
	slices.Reverse(line)
	all := merged(line...)
	all.Delete("extends")
	return all, nil
}

// merged lays each layer over those before it, and changes none of them.
func merged(layers ...*value.Dict) *value.Dict {
	all := &value.Dict{}
	for _, layer := range layers {
		all.Merge(layer.Copy(), false)
	}
	return all
}
