package config

import (
	"errors"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/cloud/driver"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/sdb"
	"github.com/brine-project/brine/internal/value"
)

// A Provider is an account with a cloud.
type Provider struct {
	Alias string
	Kind  driver.Kind
	// Lacking, unless it is nil, says that Brine has no such driver.
	Lacking error

	settings *value.Dict
	pos      diag.Pos
}

func (p *Provider) String() string { return p.Alias + ":" + p.Kind.Name }

func (p *Provider) isCalled(name string) bool { return name == p.Alias || name == p.String() }

// addProviders reads each alias, which holds one provider or a list of them.
func (c *Config) addProviders(all *value.Dict) error {
	written := map[string]*value.Dict{}
	var entries []value.Entry
	for e := range all.Entries() {
		for _, item := range value.Listed(e.Value) {
			settings, ok := item.(*value.Dict)
			if !ok {
				return diag.Errorf(diag.Config, e.Pos, "the provider '%s' holds %s, not options", value.Str(e.Key), value.Describe(item)).
					WithHint("indent its options under its name")
			}
			_, parentsDriver, _ := strings.Cut(settings.Text("extends"), ":")
			name := value.Str(e.Key) + ":" + firstText(settings.Get("driver"), parentsDriver)
			if written[name] != nil {
				return diag.Errorf(diag.Config, e.Pos, "the provider '%s' is there twice", name).WithHint("give each an alias of its own")
			}
			written[name], written[value.Str(e.Key)] = settings, settings
			entries = append(entries, value.Entry{Key: value.Str(e.Key), Value: name, Pos: e.Pos})
		}
	}
	find := func(name string) (*value.Dict, bool) { return written[name], written[name] != nil }
	for _, e := range entries {
		settings, err := inherited("provider", value.Str(e.Value), find, all.Names())
		if err != nil {
			return err
		}
		c.providers = append(c.providers, c.NewProvider(value.Str(e.Key), settings, e.Pos))
	}
	return nil
}

func firstText(v value.Value, fallback string) string {
	if v == nil {
		return fallback
	}
	return value.Str(v)
}

// NewProvider makes a provider of options, which it keeps.
func (c *Config) NewProvider(alias string, settings *value.Dict, pos diag.Pos) *Provider {
	name := firstText(settings.Get("driver"), "")
	p := &Provider{Alias: alias, Kind: driver.Kind{Name: name}, settings: settings, pos: pos}
	var names []string
	for _, kind := range c.kinds {
		if names = append(names, kind.Name); kind.Name == name {
			p.Kind = kind
		}
	}
	if hint := "the drivers are " + strings.Join(names, ", "); name == "" {
		p.Lacking = diag.Errorf(diag.Config, pos, "the provider '%s' lacks the option 'driver'", alias).WithHint("%s", hint)
	} else if p.Kind.Open == nil {
		p.Lacking = diag.Errorf(diag.Config, settings.Pos("driver"), "Brine has no cloud driver '%s'", name).WithHint("%s", hint).Suggest(name, names)
	}
	settings.Delete("driver")
	return p
}

// Providers returns those of a name, which is an alias, alias:driver or a driver. "" and "all" mean all.
func (c *Config) Providers(name string) ([]*Provider, error) {
	if name == "" || name == "all" {
		return c.providers, nil
	}
	found := slices.DeleteFunc(slices.Clone(c.providers), func(p *Provider) bool { return !p.isCalled(name) && name != p.Kind.Name })
	if len(found) == 0 {
		return nil, c.noProvider(name, diag.Pos{})
	}
	return found, nil
}

func (c *Config) noProvider(name string, pos diag.Pos) error {
	var names []string
	for _, p := range c.providers {
		names = append(names, p.Alias)
	}
	return diag.Errorf(diag.Config, pos, "there is no provider '%s'", name).
		WithHint("providers are in cloud.providers and cloud.providers.d/*.conf").Suggest(name, names)
}

// providerOf returns the one provider that the option `provider` names.
func (c *Config) providerOf(settings *value.Dict, pos diag.Pos) (*Provider, error) {
	name, at := firstText(settings.Get("provider"), ""), settings.Pos("provider")
	found := slices.DeleteFunc(slices.Clone(c.providers), func(p *Provider) bool { return !p.isCalled(name) })
	switch {
	case name == "":
		return nil, diag.Errorf(diag.Config, pos, "the option 'provider' is missing")
	case len(found) == 0:
		return nil, c.noProvider(name, at)
	case len(found) > 1:
		return nil, diag.Errorf(diag.Config, at, "the provider '%s' has several drivers", name).WithHint("name one, as in %s", found[0])
	}
	return found[0], found[0].Lacking
}

// A Site is where machines are: a provider, with any region or the like that a profile puts in the place of its own.
type Site struct {
	*Provider
	Settings *value.Dict
}

// Key is the same for sites that are the same. It holds credentials.
func (s Site) Key() string { return s.String() + value.Repr(s.Settings) }

// Check finds the mistakes in the site's options.
func (s Site) Check() error {
	return errors.Join(append(unresolved(s.Settings), driver.Check(s.Kind.Site, s.Settings, s.pos))...)
}

func unresolved(settings *value.Dict) (errs []error) {
	for key, v := range settings.All() {
		if sdb.IsURI(v) {
			errs = append(errs, driver.Wrong(settings, value.Str(key), "refers to a profile of sdb that does not exist").
				WithHint("declare it in the master's configuration, or in the file cloud"))
		}
	}
	return errs
}

// site returns where the provider has the machines of some settings, which may be nil.
func (c *Config) site(p *Provider, own *value.Dict) Site {
	all, s := merged(c.defaults, p.settings, own, c.flags), Site{p, &value.Dict{}}
	for _, name := range p.Kind.Site.Names() {
		from := all
		if slices.Contains(p.Kind.ProviderOnly, name) {
			from = p.settings
		}
		if v := from.Get(name); v != nil {
			s.Settings.Put(value.Entry{Key: name, Value: v, Pos: from.Pos(name)})
		}
	}
	for _, name := range p.Kind.Secret {
		if v, ok := value.Traverse(s.Settings, name, ":"); ok && v != nil {
			c.Secrets.Add(value.Str(v))
		}
	}
	return s
}

// Sites returns a provider's own site, and then any others that its profiles use.
func (c *Config) Sites(p *Provider) []Site {
	sites := []Site{c.site(p, nil)}
	for _, name := range c.ProfilesOf(p) {
		settings, _ := c.profile(name, diag.Pos{})
		if s := c.site(p, settings); s.Check() == nil && !slices.ContainsFunc(sites, func(known Site) bool { return known.Key() == s.Key() }) {
			sites = append(sites, s)
		}
	}
	if len(sites) > 1 && sites[0].Check() != nil { // the profiles supply what it lacks
		return sites[1:]
	}
	return sites
}

// Doubts returns an error for each of a provider's options that nothing would use.
func (c *Config) Doubts(p *Provider) []error {
	return driver.Undeclared(p.settings, p.Kind.Name, c.known(p.Kind))
}

func (c *Config) known(kind driver.Kind) []string {
	return slices.Concat(c.common.Names(), kind.Site.Names(), kind.Machine.Names())
}
