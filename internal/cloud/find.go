package cloud

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/brine-project/brine/internal/cloud/config"
	"github.com/brine-project/brine/internal/cloud/driver"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

// A found machine is one that exists at a site.
type found struct {
	driver.Machine
	site   config.Site
	driver driver.Driver
	// wanted is what a map or a profile says of it, or nil.
	wanted *value.Dict
}

func (f found) String() string { return fmt.Sprintf("%s (%s at %s)", f.Name, f.ID, f.site) }

func (f found) brief() *value.Dict {
	return value.DictOf("id", f.ID, "image", f.Image, "name", f.Name, "private_ips", value.Strings(f.Private), "public_ips", value.Strings(f.Public),
		"size", f.Size, "state", f.State)
}

func (f found) full() *value.Dict {
	all := f.brief()
	all.Set("parts", value.Strings(f.Parts))
	all.Update(f.Details)
	return all
}

// fileIn adds a machine to a result, under its id too if another has its name.
func (f found) fileIn(result *value.Dict, data value.Value) {
	machines, key := under(result, f.site.Provider), f.Name
	if machines.Has(key) {
		key += " (" + f.ID + ")"
	}
	machines.Set(key, data)
}

// at returns the machines of a name at a site, or all for "".
func (c *Cloud) at(ctx context.Context, site config.Site, name string) (all []found, _ error) {
	d, err := c.open(ctx, site)
	if err != nil {
		return nil, err
	}
	machines, err := d.Machines(ctx, name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", site, err)
	}
	for _, m := range machines {
		if (name == "" || m.Name == name) && !c.adoptedElsewhere(m, site) {
			all = append(all, found{Machine: m, site: site, driver: d})
		}
	}
	return all, nil
}

// adoptedElsewhere reports whether a machine is another provider's, as a driver that adopts machines lists those of all.
func (c *Cloud) adoptedElsewhere(m driver.Machine, site config.Site) bool {
	adopter := m.Details.Dict("salt-cloud").Text("provider")
	if !site.Kind.Adopts || !strings.Contains(adopter, ":") || adopter == site.String() {
		return false
	}
	_, unknown := c.Config.Providers(adopter)
	return unknown == nil
}

// A survey has the machines at some sites, by the key of the site.
type survey map[string][]found

// survey asks the sites at once. One that fails does not hide the others' machines.
func (c *Cloud) survey(ctx context.Context, sites []config.Site) (survey, error) {
	var asking sync.WaitGroup
	var mu sync.Mutex
	all, asked, errs := survey{}, map[string]bool{}, make([]error, len(sites))
	for i, site := range sites {
		if key := site.Key(); !asked[key] {
			asked[key] = true
			asking.Go(func() {
				machines, err := c.at(ctx, site, "")
				mu.Lock()
				defer mu.Unlock()
				all[key], errs[i] = machines, err
			})
		}
	}
	asking.Wait()
	return all, config.Distinct(errs...)
}

// of returns the machines that are the wanted one.
func (s survey) of(m config.Machine) (same []found) {
	for _, f := range s[m.Site.Key()] {
		if f.Name == m.Name {
			f.wanted = m.Settings
			same = append(same, f)
		}
	}
	return same
}

// all returns each machine once, although sites may overlap.
func (s survey) all(sites []config.Site) (machines []found) {
	seen := map[[2]string]bool{}
	for _, site := range sites {
		for _, f := range s[site.Key()] {
			if key := [2]string{site.Kind.Name, f.ID}; !seen[key] {
				seen[key], machines = true, append(machines, f)
			}
		}
	}
	return machines
}

// sites returns all of the providers of a name. Among several, it passes over one whose driver Brine lacks.
func (c *Cloud) sites(provider string) (sites []config.Site, _ error) {
	providers, err := c.Config.Providers(provider)
	if err != nil {
		return nil, err
	} else if len(providers) == 0 {
		return nil, errors.New("there are no providers: declare one in cloud.providers or cloud.providers.d/*.conf")
	}
	c.warn(c.Config.LostProfiles())
	for _, p := range providers {
		if p.Lacking != nil && len(providers) == 1 {
			return nil, p.Lacking
		} else if p.Lacking != nil {
			c.Log.Warn(p.Lacking.Error())
			continue
		}
		c.warn(c.Config.Doubts(p))
		sites = append(sites, c.Config.Sites(p)...)
	}
	return sites, nil
}

func (c *Cloud) warn(doubts []error) {
	for _, doubt := range doubts {
		c.Log.Warn(doubt.Error())
	}
}

func sitesOf(machines []config.Machine) (sites []config.Site) {
	for _, m := range machines {
		sites = append(sites, m.Site)
	}
	return sites
}

// wanted returns the machines that an order describes, by a map, a profile or a provider.
func (c *Cloud) wanted(ctx context.Context, o Order) (machines []config.Machine, _ error) {
	if o.hasMap() {
		return c.mapped(ctx, o)
	}
	own := o.Options.Clone()
	if o.Provider != "" {
		own.Set("provider", o.Provider)
	}
	for i, name := range o.Names {
		m, err := c.Config.Machine(ctx, name, o.Profile, own, diag.Pos{})
		if err != nil {
			return nil, err
		} else if !slices.Contains(o.Names[:i], name) {
			machines = append(machines, m)
		}
	}
	return machines, nil
}

// mapped returns the machines of a map, or only those of the order's provider and names.
func (c *Cloud) mapped(ctx context.Context, o Order) (_ []config.Machine, err error) {
	data := o.MapData
	if o.Map != "" {
		data, err = config.ReadMap(ctx, o.Map, c.RenderFile)
	} else if data == nil {
		if data = c.Config.Maps.Dict(o.MapName); data == nil {
			err = fmt.Errorf("there is no map '%s' under maps", o.MapName)
		}
	}
	if err != nil {
		return nil, err
	}
	machines, err := c.Config.Machines(ctx, data)
	if err == nil && o.Provider != "" {
		machines, err = c.onlyAt(o.Provider, machines)
	}
	if err != nil || len(o.Names) == 0 {
		return machines, err
	}
	for _, name := range o.Names {
		if !slices.ContainsFunc(machines, func(m config.Machine) bool { return m.Name == name }) {
			return nil, fmt.Errorf("the map has no machine '%s' at %s", name, cmp.Or(o.Provider, "any provider"))
		}
	}
	return slices.DeleteFunc(machines, func(m config.Machine) bool { return !slices.Contains(o.Names, m.Name) }), nil
}

func (c *Cloud) onlyAt(provider string, machines []config.Machine) ([]config.Machine, error) {
	providers, err := c.Config.Providers(provider)
	return slices.DeleteFunc(machines, func(m config.Machine) bool { return !slices.Contains(providers, m.Site.Provider) }), err
}

// named returns the machines that an order is to act on, and the names that no machine has.
// A name that several have is an error, as it does not say which was meant.
func (c *Cloud) named(ctx context.Context, o Order) (machines []found, absent []string, _ error) {
	names, candidates, doubt, err := c.candidates(ctx, o)
	if err != nil {
		return nil, nil, err
	}
	for _, name := range names {
		switch same := candidates[name]; {
		case len(same) > 1:
			return nil, nil, ambiguous(name, same)
		case len(same) == 0 && doubt != nil:
			return nil, nil, fmt.Errorf("cannot tell whether '%s' exists: %w", name, doubt)
		case len(same) == 0:
			absent = append(absent, name)
		case !slices.ContainsFunc(machines, func(f found) bool { return f.String() == same[0].String() }):
			machines = append(machines, same[0])
		}
	}
	if doubt != nil {
		c.Log.Warn(doubt.Error())
	}
	return machines, absent, nil
}

// candidates finds the machines that each name, or id, may mean. doubt says which sites could not be asked.
func (c *Cloud) candidates(ctx context.Context, o Order) (names []string, byName map[string][]found, doubt, err error) {
	byName = map[string][]found{}
	if o.hasMap() || o.Profile != "" {
		wanted, err := c.wanted(ctx, o)
		if err != nil {
			return nil, nil, nil, err
		}
		existing, doubt := c.survey(ctx, sitesOf(wanted))
		for _, m := range wanted {
			names, byName[m.Name] = append(names, m.Name), existing.of(m)
		}
		return names, byName, doubt, nil
	}
	sites, err := c.sites(o.Provider)
	existing, doubt := c.survey(ctx, sites)
	for _, f := range existing.all(sites) {
		for _, name := range slices.Compact([]string{f.Name, f.ID}) {
			byName[name] = append(byName[name], f)
		}
	}
	return o.Names, byName, doubt, err
}

func ambiguous(name string, same []found) error {
	var all []string
	for _, f := range same {
		all = append(all, f.String())
	}
	return diag.Errorf(diag.Argument, diag.Pos{}, "%d machines are called '%s': %s", len(same), name, strings.Join(all, ", ")).
		WithHint("name the one that you mean by its id")
}
