package config

import (
	"context"
	"errors"
	"slices"

	"github.com/brine-project/brine/internal/cloud/driver"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
)

// A Machine is one that is wanted.
type Machine struct {
	Name, Profile string
	Site          Site
	// Settings are those of the main file, the provider, the profile, the map and the flags, each over the last.
	Settings *value.Dict
	Pos      diag.Pos
}

func (c *Config) profile(name string, pos diag.Pos) (*value.Dict, error) {
	find := func(name string) (*value.Dict, bool) { return c.Profiles.Dict(name), c.Profiles.Dict(name) != nil }
	if _, ok := find(name); ok {
		return inherited("profile", name, find, c.Profiles.Names())
	} else if c.Profiles.Has(name) {
		return nil, diag.Errorf(diag.Config, c.Profiles.Pos(name), "the profile '%s' holds %s, not options", name, value.Describe(c.Profiles.Get(name))).
			WithHint("indent its options under its name")
	}
	return nil, diag.Errorf(diag.Config, pos, "there is no profile '%s'", name).
		WithHint("profiles are in cloud.profiles and cloud.profiles.d/*.conf").Suggest(name, c.Profiles.Names())
}

// ProfilesOf names the profiles that use a provider.
func (c *Config) ProfilesOf(p *Provider) []string {
	return slices.DeleteFunc(c.Profiles.Names(), func(name string) bool {
		settings, err := c.profile(name, diag.Pos{})
		return err != nil || !p.isCalled(settings.Text("provider"))
	})
}

// LostProfiles returns an error for each profile that lists and queries must pass over, as it has no site.
func (c *Config) LostProfiles() (errs []error) {
	extended := map[string]bool{}
	for _, name := range c.Profiles.Names() {
		extended[c.Profiles.Dict(name).Text("extends")] = true
	}
	for _, name := range c.Profiles.Names() {
		settings, err := c.profile(name, diag.Pos{})
		if err != nil {
			errs = append(errs, err)
		} else if p, err := c.providerOf(settings, c.Profiles.Pos(name)); p == nil && (settings.Has("provider") || !extended[name]) {
			errs = append(errs, err)
		} else if err == nil && c.site(p, nil).Check() == nil {
			errs = append(errs, c.site(p, settings).Check())
		}
	}
	return diag.Split(Distinct(errs...))
}

// Machine returns a machine of a profile, with options of its own. Without a profile, those name the provider.
func (c *Config) Machine(ctx context.Context, name, profile string, own *value.Dict, pos diag.Pos) (m Machine, err error) {
	var shared *value.Dict
	if profile != "" {
		if shared, err = c.profile(profile, pos); err != nil {
			return m, err
		}
	}
	own = own.Copy()
	if err := c.resolve(ctx, own); err != nil {
		return m, err
	}
	settings, pos := merged(shared, own), c.Profiles.Pos(profile).Or(pos)
	p, err := c.providerOf(settings, pos)
	if err != nil {
		return m, err
	}
	settings.Delete("provider")
	m = c.MachineAt(p, name, settings)
	m.Profile, m.Pos = profile, pos
	return m, nil
}

// MachineAt returns a machine of no profile.
func (c *Config) MachineAt(p *Provider, name string, own *value.Dict) Machine {
	known, shared := c.known(p.Kind), p.settings.Clone()
	defaults := c.defaults.Clone()
	for _, option := range defaults.Names() {
		if !slices.Contains(known, option) { // it is for another driver
			defaults.Delete(option)
		}
	}
	for _, option := range p.Kind.ProviderOnly {
		shared.Delete(option)
	}
	c.Secrets.AddNamed(own)
	return Machine{Name: name, Site: c.site(p, own), Settings: merged(defaults, shared, own, c.flags)}
}

// Check finds all that would keep a machine from being created, short of asking the cloud.
func (c *Config) Check(m Machine) error {
	kind := m.Site.Kind
	return errors.Join(slices.Concat(
		driver.Undeclared(m.Settings, kind.Name, c.known(kind)),
		unresolved(m.Settings),
		[]error{pki.CheckID(m.Name), m.Site.Check(), driver.Check(c.common, m.Settings, m.Pos), driver.Check(kind.Machine, m.Settings, m.Pos)},
	)...)
}

// Distinct joins errors, and leaves out those that have been said already, as machines share profiles.
func Distinct(errs ...error) error {
	said := map[string]bool{}
	return errors.Join(slices.DeleteFunc(diag.Split(errors.Join(errs...)), func(err error) bool {
		again := said[err.Error()]
		said[err.Error()] = true
		return again
	})...)
}
