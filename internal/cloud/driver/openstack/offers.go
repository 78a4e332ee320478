package openstack

import (
	"context"
	"fmt"
	"net/http"

	"github.com/google/uuid"
	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/availabilityzones"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/flavors"
	"github.com/gophercloud/gophercloud/v2/openstack/image/v2/images"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/networks"

	"github.com/brine-project/brine/internal/value"
)

// An offer is something that a profile names by its name or its id.
type offer struct {
	id, name string
	details  *value.Dict
}

type catalog func(context.Context) ([]offer, error)

func (c catalog) byName(ctx context.Context) (*value.Dict, error) {
	offers, err := c(ctx)
	all := &value.Dict{}
	for _, o := range offers {
		key, details := o.name, value.DictOf("id", o.id, "name", o.name)
		if details.Update(o.details); all.Has(key) {
			key = o.id
		}
		all.Set(key, details)
	}
	return all, err
}

// idOf refuses a name that several have.
func (c catalog) idOf(ctx context.Context, what, name string) (string, error) {
	offers, err := c(ctx)
	if err != nil {
		return "", err
	}
	var ids []string
	for _, o := range offers {
		if o.id == name || o.name == name {
			ids = append(ids, o.id)
		}
	}
	if len(ids) != 1 {
		return "", fmt.Errorf("there are %d %s called '%s'", len(ids), what, name)
	}
	return ids[0], nil
}

func (s *site) images(ctx context.Context) (offers []offer, _ error) {
	glance, err := openstack.NewImageV2(s.provider, s.endpoints)
	if err != nil {
		return nil, err
	}
	found, err := all(ctx, images.List(glance, images.ListOpts{}), images.ExtractImages)
	for _, i := range found {
		offers = append(offers, offer{i.ID, i.Name, value.DictOf("status", string(i.Status))})
	}
	return offers, err
}

// imageID asks for an id itself, since Glance's list leaves out the images that are hidden or of the community.
func (s *site) imageID(ctx context.Context, name string) (string, error) {
	if id, err := uuid.Parse(name); err == nil && id.String() == name {
		glance, err := openstack.NewImageV2(s.provider, s.endpoints)
		if err == nil {
			err = images.Get(ctx, glance, name).Err
		}
		if !gophercloud.ResponseCodeIs(err, http.StatusNotFound) {
			return name, err
		}
	}
	return catalog(s.images).idOf(ctx, "images", name)
}

func (s *site) flavors(ctx context.Context) (offers []offer, _ error) {
	found, err := all(ctx, flavors.ListDetail(s.compute, nil), flavors.ExtractFlavors)
	for _, f := range found {
		offers = append(offers, offer{f.ID, f.Name, value.DictOf("vcpus", f.VCPUs, "ram", f.RAM, "disk", f.Disk)})
	}
	return offers, err
}

func (s *site) networks(ctx context.Context) (offers []offer, _ error) {
	neutron, err := openstack.NewNetworkV2(s.provider, s.endpoints)
	if err != nil {
		return nil, err
	}
	found, err := all(ctx, networks.List(neutron, nil), networks.ExtractNetworks)
	for _, n := range found {
		offers = append(offers, offer{id: n.ID, name: n.Name})
	}
	return offers, err
}

func (s *site) Images(ctx context.Context) (*value.Dict, error) { return catalog(s.images).byName(ctx) }
func (s *site) Sizes(ctx context.Context) (*value.Dict, error)  { return catalog(s.flavors).byName(ctx) }

// Locations returns the region's availability zones.
func (s *site) Locations(ctx context.Context) (*value.Dict, error) {
	page, err := availabilityzones.List(s.compute).AllPages(ctx) // the SDK's EachPage cannot read this list
	if err != nil {
		return nil, err
	}
	zones, err := availabilityzones.ExtractAvailabilityZones(page)
	locations := &value.Dict{}
	for _, z := range zones {
		locations.Set(z.ZoneName, value.DictOf("name", z.ZoneName, "available", z.ZoneState.Available))
	}
	return locations, err
}
