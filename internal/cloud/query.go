package cloud

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/brine-project/brine/internal/cloud/config"
	"github.com/brine-project/brine/internal/cloud/driver"
	"github.com/brine-project/brine/internal/value"
)

func (c *Cloud) query(ctx context.Context, o Order) (*value.Dict, error) {
	if o.Do == "list_nodes_select" && len(c.Config.Selection) == 0 {
		return nil, errors.New("nothing is selected: list the fields under query.selection in the file cloud")
	} else if o.hasMap() {
		return c.queryMap(ctx, o)
	}
	sites, err := c.sites(o.Provider)
	if err != nil {
		return nil, err
	}
	existing, err := c.survey(ctx, sites)
	result := &value.Dict{}
	for _, f := range existing.all(sites) {
		f.fileIn(result, c.describe(f, o.Do))
	}
	return result, err
}

func (c *Cloud) queryMap(ctx context.Context, o Order) (*value.Dict, error) {
	wanted, err := c.wanted(ctx, o)
	if err != nil {
		return nil, err
	}
	existing, err := c.survey(ctx, sitesOf(wanted))
	if err != nil {
		return nil, err
	}
	result := &value.Dict{}
	for _, m := range wanted {
		for _, f := range existing.of(m) {
			f.fileIn(result, c.describe(f, o.Do))
		}
		if machines := under(result, m.Site.Provider); !machines.Has(m.Name) {
			machines.Set(m.Name, "Absent")
		}
	}
	return result, nil
}

func (c *Cloud) describe(f found, query string) *value.Dict {
	if query == "list_nodes" {
		return f.brief()
	}
	all := f.full()
	for _, key := range all.Names() {
		if query == "list_nodes_select" && !slices.Contains(c.Config.Selection, key) {
			all.Delete(key)
		}
	}
	return all
}

func (c *Cloud) listConfigured(o Order) (*value.Dict, error) {
	c.warn(c.Config.LostProfiles())
	providers, err := c.Config.Providers(o.Provider)
	result := &value.Dict{}
	for _, p := range providers {
		if o.Do == "list_providers" {
			under(result, p)
			continue
		}
		if result.Dict(p.Alias) == nil {
			result.Set(p.Alias, &value.Dict{})
		}
		for _, name := range c.Config.ProfilesOf(p) {
			result.Dict(p.Alias).Set(name, &value.Dict{})
		}
	}
	return result, err
}

// listOffers lists images, sizes or locations, at the first site of each provider.
func (c *Cloud) listOffers(ctx context.Context, provider string, list func(driver.Driver, context.Context) (*value.Dict, error)) (*value.Dict, error) {
	sites, err := c.sites(provider)
	result, errs := &value.Dict{}, []error{err}
	for _, site := range slices.CompactFunc(sites, func(a, b config.Site) bool { return a.Provider == b.Provider }) {
		d, err := c.open(ctx, site)
		if err != nil {
			errs = append(errs, err)
		} else if offers, err := list(d, ctx); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", site, err))
		} else {
			under(result, site.Provider).Update(offers)
		}
	}
	return result, errors.Join(errs...)
}
