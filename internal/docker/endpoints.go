package docker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

func endpointOptions() []option {
	return []option{
		{"aliases", "Aliases", texts, 0},
		{"links", "Links", links, 0},
		{"driver_opt", "DriverOpts", keyValues, 0},
		{"mac_address", "MacAddress", text, daemons},
		{"ipv4_address", "IPAMConfig.IPv4Address", text, 0},
		{"ipv6_address", "IPAMConfig.IPv6Address", text, 0},
		{"link_local_ips", "IPAMConfig.LinkLocalIPs", texts, 0},
	}
}

// NewEndpoint reads the settings of a container on one network.
func NewEndpoint(args *value.Dict) (*value.Dict, error) {
	fields, err := Reading{}.read("container's network", endpointOptions(), args)
	return nest(fields), err
}

// repacked reads a mapping, or a list of names and mappings, as one mapping.
func repacked(v value.Value) *value.Dict {
	all := value.NewDict(0)
	for _, item := range Items(v) {
		if d := AsDict(item); d != nil {
			all.Update(d)
		} else {
			all.Set(value.Str(item), nil)
		}
	}
	return all
}

func readNetworks(v value.Value) (*value.Dict, error) {
	networks := value.NewDict(0)
	for e := range repacked(v).Entries() {
		settings := repacked(e.Value)
		for _, name := range settings.Names() {
			if settings.Get(name) == nil {
				return nil, diag.Errorf(diag.Argument, e.Pos, "the setting '%s' of the network '%v' is missing a value", name, e.Key)
			}
		}
		endpoint, err := NewEndpoint(settings)
		if err != nil {
			return nil, err
		}
		networks.Set(value.Str(e.Key), endpoint)
	}
	return networks, nil
}

// endpointsOf returns a container's endpoints, by network, with only what can be declared.
func endpointsOf(container *value.Dict) *value.Dict {
	all := value.NewDict(0)
	for network, endpoint := range container.Dict("NetworkSettings").Dict("Networks").All() {
		fields := value.NewDict(0)
		for _, o := range endpointOptions() {
			if content := at(AsDict(endpoint), o.field); value.Truthy(content) {
				fields.Set(o.field, content)
			}
		}
		all.Set(network, nest(fields))
	}
	return all
}

// NetworkDifferences returns {network: {setting: {old, new}}}. container may be nil.
func (s *Spec) NetworkDifferences(container *value.Dict) *value.Dict {
	changes, current := value.NewDict(0), endpointsOf(container)
	if s.Networks == nil {
		return changes
	}
	for _, network := range slices.Concat(s.Networks.Names(), current.Names()) {
		old, wanted := current.Dict(network), s.Networks.Dict(network)
		change := value.NewDict(0)
		if (old == nil) != (wanted == nil) {
			change.Set("IPConfiguration", value.DictOf("old", addressing(old), "new", addressing(wanted)))
		}
		for _, o := range endpointOptions() {
			before, after := at(old, o.field), at(wanted, o.field)
			if o.field == "Aliases" {
				before = withoutOwnAliases(container, before, after)
			}
			if !value.Equal(o.plain(before), o.plain(after)) && (after != nil || o.marks&daemons == 0) {
				change.Set(o.field[strings.LastIndexByte(o.field, '.')+1:], value.DictOf("old", before, "new", after))
			}
		}
		if change.Len() > 0 {
			changes.Set(network, change)
		}
	}
	return changes
}

func addressing(endpoint *value.Dict) string {
	switch {
	case endpoint == nil:
		return "not connected"
	case endpoint.Has("IPAMConfig"):
		return "static"
	}
	return "automatic"
}

// withoutOwnAliases drops those that the daemon adds: the container's short id, and its host name.
func withoutOwnAliases(container *value.Dict, aliases, declared value.Value) value.Value {
	return value.NewList(slices.DeleteFunc(slices.Clone(value.Listed(aliases)), func(alias value.Value) bool {
		own := alias == fmt.Sprintf("%.12s", container.Text("Id")) || alias == container.Dict("Config").Text("Hostname")
		return own && !value.Contains(value.Listed(declared), alias)
	})...)
}

// Rewire puts a container on exactly the declared networks. One that refuses the new settings gets the former back.
func (c *Client) Rewire(ctx context.Context, container *value.Dict, s *Spec) error {
	id, current := container.Text("Id"), endpointsOf(container)
	for _, network := range s.NetworkDifferences(container).Names() {
		if _, err := c.meeting(endpointNeed(s.Networks.Dict(network))); err != nil {
			return err
		}
		if current.Has(network) {
			if err := c.Disconnect(ctx, id, network); err != nil {
				return err
			}
		}
		if !s.Networks.Has(network) {
			continue
		}
		if err := c.Attach(ctx, id, network, s.Networks.Dict(network)); err != nil && current.Has(network) {
			return errors.Join(err, c.Attach(ctx, id, network, AsDict(without(current.Dict(network), "MacAddress"))))
		} else if err != nil {
			return err
		}
	}
	return nil
}

// Attach connects a container to a network. endpoint may be nil.
func (c *Client) Attach(ctx context.Context, container, network string, endpoint *value.Dict) error {
	able, err := c.meeting(endpointNeed(endpoint))
	if err != nil {
		return err
	}
	_, err = able.Post(ctx, Network.Path(network, "/connect"), nil, value.DictOf("Container", container, "EndpointConfig", endpoint.Clone()))
	return err
}

// Disconnect takes a container off a network.
func (c *Client) Disconnect(ctx context.Context, container, network string) error {
	_, err := c.Post(ctx, Network.Path(network, "/disconnect"), nil, value.DictOf("Container", container))
	return err
}
