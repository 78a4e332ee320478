package docker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

func networkOptions() []option {
	return []option{
		{"driver", "Driver", text, 0},
		{"options driver_opt driver_opts", "Options", keyValues, 0},
		{"internal", "Internal", flag, 0},
		{"labels", "Labels", labels, 0},
		{"enable_ipv6 ipv6", "EnableIPv6", flag, 0},
		{"attachable", "Attachable", flag, 0},
		{"ingress", "Ingress", flag, 0},
		{"scope", "Scope", text, daemons},
		{"ipam_driver", "IPAM.Driver", text, 0},
		{"ipam_opts", "IPAM.Options", keyValues, 0},
		{"ipam_pools", "ipam_pools", listOf(mapping), unchecked},
		{"ipam", "ipam", object("Driver", "Config", "Options"), unchecked},
		{"check_duplicate", "CheckDuplicate", flag, unchecked},
	}
}

func poolOptions() []option {
	return []option{
		{"subnet", "Subnet", text, 0},
		{"iprange ip_range", "IPRange", text, 0},
		{"gateway", "Gateway", text, daemons},
		{"aux_addresses aux_address", "AuxiliaryAddresses", keyValues, 0},
	}
}

// A NetworkSpec is a network as it is declared.
type NetworkSpec struct{ fields *value.Dict }

// NewNetworkSpec reads the arguments of a network.
func NewNetworkSpec(args *value.Dict, r Reading) (NetworkSpec, error) {
	fields, err := r.read("network", slices.Concat(networkOptions(), poolOptions()), args)
	if err != nil {
		return NetworkSpec{}, err
	}
	pools, err := r.takePools(fields)
	if len(pools) > 0 {
		fields.Set("IPAM.Config", value.NewList(pools...))
	}
	if ipam, given := fields.Delete("ipam"); given && nest(fields).Has("IPAM") {
		return NetworkSpec{}, diag.Errorf(diag.Argument, args.Pos("ipam"), "ipam cannot be mixed with the other arguments about addresses")
	} else if given {
		for name, content := range AsDict(ipam).All() {
			fields.Set("IPAM."+value.Str(name), content)
		}
	}
	all := value.DictOf("Driver", "bridge", "IPAM.Driver", "default", "CheckDuplicate", true)
	all.Update(fields)
	return NetworkSpec{all}, err
}

// takePools reads ipam_pools, or the one pool whose settings stand among the network's own.
func (r Reading) takePools(fields *value.Dict) (pools []value.Value, _ error) {
	own := value.NewDict(0)
	for _, o := range poolOptions() {
		if pos := fields.Pos(o.field); fields.Has(o.field) {
			content, _ := fields.Delete(o.field)
			own.Put(value.Entry{Key: o.field, Value: content, Pos: pos})
		}
	}
	listed, _ := fields.Delete("ipam_pools")
	if own.Len() > 0 && listed != nil {
		return nil, refusal(own.Pos(own.Keys()[0]), "subnet, iprange, gateway and aux_addresses cannot be mixed with ipam_pools")
	} else if own.Len() > 0 {
		return []value.Value{own}, r.checkPool(own)
	}
	for _, args := range value.Listed(listed) {
		pool, err := r.read("address pool", poolOptions(), AsDict(args))
		if err := cmp.Or(err, r.checkPool(pool)); err != nil {
			return nil, err
		}
		pools = append(pools, pool)
	}
	return pools, nil
}

func (r Reading) checkPool(pool *value.Dict) error {
	if !r.ValidateIPs {
		return nil
	}
	for _, field := range []string{"Subnet", "IPRange"} {
		if _, err := netip.ParsePrefix(pool.Text(field)); err != nil && pool.Has(field) {
			return refusal(pool.Pos(field), "'%s' is not a valid subnet", pool.Text(field))
		}
	}
	if err := checkAddress(pool.Text("Gateway")); err != nil && pool.Has("Gateway") {
		return refusal(pool.Pos("Gateway"), "%v", err)
	}
	return nil
}

// Differences returns {setting: {old, new}}. What the daemon chose, for want of a declaration, is no difference.
func (s NetworkSpec) Differences(network *value.Dict) *value.Dict {
	changes := value.NewDict(0)
	for _, o := range networkOptions() {
		old, wanted := at(network, o.field), s.fields.Get(o.field)
		kept := old
		if o.field == "Options" {
			kept = withoutOwnOptions(AsDict(old), AsDict(wanted))
		}
		if o.marks&unchecked == 0 && (wanted != nil || o.marks&daemons == 0) && !value.Equal(o.plain(kept), o.plain(wanted)) {
			changes.Set(o.field, value.DictOf("old", old, "new", wanted))
		}
	}
	old, wanted := at(network, "IPAM.Config"), s.fields.Get("IPAM.Config")
	if !samePools(value.Listed(old), value.Listed(wanted)) {
		changes.Set("IPAM.Config", value.DictOf("old", old, "new", wanted))
	}
	return nest(changes)
}

// withoutOwnOptions drops those that a driver adds by itself.
func withoutOwnOptions(options, declared *value.Dict) value.Value {
	own := []string{"com.docker.network.driver.overlay.vxlanid_list", "com.docker.network.enable_ipv4", "com.docker.network.enable_ipv6"}
	return without(options, slices.DeleteFunc(own, func(name string) bool { return declared.Has(name) })...)
}

// samePools allows the daemon a pool of its own choice for a family of addresses that has none declared.
func samePools(current, wanted []value.Value) bool {
	isSix := func(pool value.Value) bool {
		subnet, _ := netip.ParsePrefix(AsDict(pool).Text("Subnet"))
		return subnet.Addr().Is6()
	}
	matched := 0
	for _, pool := range current {
		same := func(declared value.Value) bool {
			return !slices.ContainsFunc(poolOptions(), func(o option) bool {
				want := o.plain(AsDict(declared).Get(o.field))
				return (want != nil || o.marks&daemons == 0) && !value.Equal(want, o.plain(AsDict(pool).Get(o.field)))
			})
		}
		if slices.ContainsFunc(wanted, same) {
			matched++
		} else if slices.ContainsFunc(wanted, func(declared value.Value) bool { return isSix(declared) == isSix(pool) }) {
			return false
		}
	}
	return matched == len(wanted)
}

// CreateNetwork returns the daemon's {Id, Warning}.
func (c *Client) CreateNetwork(ctx context.Context, name string, s NetworkSpec) (*value.Dict, error) {
	body := nest(s.fields)
	body.Set("Name", name)
	return c.Post(ctx, "/networks/create", nil, body)
}

// A Member is a container on a network.
type Member struct {
	ID, Name string
	Endpoint *value.Dict
}

// Members lists a network's containers. Stopped ones count, as they could not start once it was gone.
func (c *Client) Members(ctx context.Context, network *value.Dict) (members []Member, _ error) {
	listed, err := c.List(ctx, "/containers/json", Query("all", true, "filters", Filters(value.DictOf("network", NameOf(network)))))
	for _, entry := range listed {
		container, err := c.Find(ctx, Container, entry.Text("Id"))
		if err != nil {
			return nil, err
		}
		if endpoint := endpointsOf(container).Dict(NameOf(network)); endpoint != nil {
			endpoint.Delete("MacAddress")
			members = append(members, Member{container.Text("Id"), NameOf(container), endpoint})
		}
	}
	slices.SortFunc(members, func(a, b Member) int { return cmp.Compare(a.Name, b.Name) })
	return members, err
}

// RemoveNetwork takes a network's members off it, and removes it. If that fails, they are put back.
func (c *Client) RemoveNetwork(ctx context.Context, network *value.Dict, members []Member) (err error) {
	if name := NameOf(network); slices.Contains([]string{"bridge", "host", "none"}, name) { // the daemon refuses only once they are off
		return fmt.Errorf("the network '%s' is Docker's own, and can be neither changed nor removed", name)
	}
	var off []Member
	for _, m := range members {
		if err = c.Disconnect(ctx, m.ID, NameOf(network)); err != nil {
			break
		}
		off = append(off, m)
	}
	if err == nil {
		_, err = c.Delete(ctx, Network, network.Text("Id"), nil)
	}
	if err != nil {
		return errors.Join(err, c.Reattach(context.WithoutCancel(ctx), NameOf(network), off))
	}
	return nil
}

// RecreateNetwork leaves the new network without members. If the daemon refuses it, the old one is made again, with its members.
func (c *Client) RecreateNetwork(ctx context.Context, old *value.Dict, members []Member, s NetworkSpec) error {
	ctx, name := context.WithoutCancel(ctx), NameOf(old)
	if err := c.RemoveNetwork(ctx, old, members); err != nil {
		return err
	}
	_, err := c.CreateNetwork(ctx, name, s)
	if err == nil {
		return nil
	}
	_, failure := c.Post(ctx, "/networks/create", nil, old)
	if failure = cmp.Or(failure, c.Reattach(ctx, name, members)); failure != nil {
		return fmt.Errorf("%w. The old network could not be put back: %w", err, failure)
	}
	return fmt.Errorf("%w. The old network was put back", err)
}

// Reattach connects containers with the settings that they had, but for addresses that the network no longer has.
func (c *Client) Reattach(ctx context.Context, network string, members []Member) (failures error) {
	for _, m := range members {
		err := c.Attach(ctx, m.ID, network, m.Endpoint)
		if err != nil && m.Endpoint.Has("IPAMConfig") {
			err = c.Attach(ctx, m.ID, network, AsDict(without(m.Endpoint, "IPAMConfig")))
		}
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("cannot connect %s: %w", m.Name, err))
		}
	}
	return failures
}

// CreateVolume returns the new volume's description. options are a mapping, or a list of mappings.
func (c *Client) CreateVolume(ctx context.Context, name, driver string, options value.Value) (*value.Dict, error) {
	settings, err := keyValues(options)
	if err != nil {
		return nil, fmt.Errorf("driver_opts %w", err)
	}
	return c.Post(ctx, "/volumes/create", nil, value.DictOf("Name", name, "Driver", driver, "DriverOpts", settings))
}
