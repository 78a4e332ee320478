package openstack

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"slices"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/keypairs"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/servers"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/layer3/floatingips"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/ports"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/cloud/driver"
	"github.com/brine-project/brine/internal/value"
)

type machineOptions struct {
	Image       string      `arg:"image,required"`
	Size        string      `arg:"size"`
	Flavor      string      `arg:"flavor"`
	SSHKeyName  string      `arg:"ssh_key_name"`
	KeyName     string      `arg:"key_name"`
	Groups      []string    `arg:"security_groups"`
	Zone        string      `arg:"availability_zone"`
	Metadata    *value.Dict `arg:"meta"`
	ConfigDrive *bool       `arg:"config_drive"`
	Networks    []string    `arg:"network"`
	NICs        []nic       `arg:"nics"`
	Pool        string      `arg:"ip_pool"`
	AutoIP      bool        `arg:"auto_ip,unsupported"`
	FromVolume  bool        `arg:"boot_from_volume"`
	VolumeSize  int         `arg:"volume_size" default:"50"`
	VolumeGoes  bool        `arg:"terminate_volume"`
}

func (o *machineOptions) Check(settings *value.Dict) error {
	if o.Size == "" && o.Flavor == "" {
		return driver.Wrong(settings, "size", "is missing")
	}
	return nil
}

type nic struct {
	ID      string `arg:"net-id"`
	Name    string `arg:"net-name"`
	Port    string `arg:"port-id"`
	Address string `arg:"fixed_ip"`
}

func (n *nic) UnmarshalValue(v value.Value) error { return driver.DecodeNested(v, n) }

// Create repeats its request only after a 429, since Nova has no token with which to know it again.
func (s *site) Create(ctx context.Context, r driver.Request) error {
	var o machineOptions
	if err := bind.Decode(r.Settings, &o); err != nil {
		return err
	}
	request, err := s.request(ctx, o, r)
	if err != nil {
		return err
	}
	server, err := servers.Create(ctx, s.compute, keypairs.CreateOptsExt{CreateOptsBuilder: request, KeyName: cmp.Or(o.SSHKeyName, o.KeyName)}, nil).Extract()
	if err != nil {
		return err
	}
	r.Made("machine " + server.ID)
	return s.await(ctx, server.ID, "ACTIVE")
}

func (s *site) request(ctx context.Context, o machineOptions, r driver.Request) (servers.CreateOpts, error) {
	image, imageErr := s.imageID(ctx, o.Image)
	flavor, flavorErr := catalog(s.flavors).idOf(ctx, "flavors", cmp.Or(o.Size, o.Flavor))
	networks, networksErr := s.attachments(ctx, o)
	request := servers.CreateOpts{
		Name: r.Name, ImageRef: image, FlavorRef: flavor, SecurityGroups: o.Groups, AvailabilityZone: o.Zone, Metadata: driver.Texts(o.Metadata), ConfigDrive: o.ConfigDrive,
	}
	if networks != nil {
		request.Networks = networks
	}
	if r.UserData != "" { // the SDK guesses whether it is encoded already
		request.UserData = base64.StdEncoding.AppendEncode(nil, []byte(r.UserData))
	}
	if o.FromVolume {
		request.ImageRef, request.BlockDevice = "", []servers.BlockDevice{{
			SourceType: servers.SourceImage, UUID: image, DestinationType: servers.DestinationVolume, VolumeSize: o.VolumeSize, DeleteOnTermination: o.VolumeGoes,
		}}
	}
	return request, errors.Join(imageErr, flavorErr, networksErr)
}

func (s *site) attachments(ctx context.Context, o machineOptions) (networks []servers.Network, err error) {
	for _, name := range o.Networks {
		o.NICs = append(o.NICs, nic{Name: name})
	}
	for _, n := range o.NICs {
		if n.Name != "" {
			if n.ID, err = catalog(s.networks).idOf(ctx, "networks", n.Name); err != nil {
				return nil, err
			}
		}
		networks = append(networks, servers.Network{UUID: n.ID, Port: n.Port, FixedIP: n.Address})
	}
	return networks, nil
}

// mark describes the floating addresses that were made for a machine, and so go with it.
func mark(m driver.Machine) string { return "brine-cloud " + m.ID }

// madeFor checks each description itself, as an older Neutron ignores a filter that it does not know.
func madeFor(ctx context.Context, neutron *gophercloud.ServiceClient, m driver.Machine) ([]floatingips.FloatingIP, error) {
	found, err := all(ctx, floatingips.List(neutron, floatingips.ListOpts{Description: mark(m)}), floatingips.ExtractFloatingIPs)
	return slices.DeleteFunc(found, func(a floatingips.FloatingIP) bool { return a.Description != mark(m) }), err
}

// Finish gives the machine a floating address from ip_pool.
func (s *site) Finish(ctx context.Context, r driver.Request, m driver.Machine) error {
	var o machineOptions
	if err := bind.Decode(r.Settings, &o); err != nil || o.Pool == "" {
		return err
	}
	neutron, err := openstack.NewNetworkV2(s.provider, s.endpoints)
	if err != nil {
		return err
	}
	if made, err := madeFor(ctx, neutron, m); err != nil {
		return err
	} else if len(made) > 0 {
		return s.awaitAddress(ctx, m.ID, made[0].FloatingIP)
	}
	pool, err := catalog(s.networks).idOf(ctx, "networks", o.Pool)
	if err != nil {
		return err
	}
	own, err := all(ctx, ports.List(neutron, ports.ListOpts{DeviceID: m.ID}), ports.ExtractPorts)
	if err != nil || len(own) == 0 {
		return cmp.Or(err, errors.New("it has no port to give a floating address to"))
	}
	address, err := floatingips.Create(ctx, neutron, floatingips.CreateOpts{FloatingNetworkID: pool, PortID: own[0].ID, Description: mark(m)}).Extract()
	if err != nil {
		return err
	}
	r.Made("address " + address.FloatingIP)
	return s.awaitAddress(ctx, m.ID, address.FloatingIP)
}

// awaitAddress returns once Nova has heard of a floating address from Neutron.
func (s *site) awaitAddress(ctx context.Context, id, address string) error {
	return driver.Await(ctx, patience, interval, func() (bool, error) {
		server, err := servers.Get(ctx, s.compute, id).Extract()
		return err == nil && slices.Contains(machine(*server).Public, address), err
	})
}

// releaseAddresses spares one that has been moved to another machine, and returns those that it has released.
func (s *site) releaseAddresses(ctx context.Context, m driver.Machine) (released []string) {
	neutron, err := openstack.NewNetworkV2(s.provider, s.endpoints)
	if err != nil {
		return nil
	}
	made, _ := madeFor(ctx, neutron, m)
	for _, address := range made {
		if address.PortID == "" && floatingips.Delete(ctx, neutron, address.ID).ExtractErr() == nil {
			released = append(released, "address "+address.FloatingIP)
		}
	}
	return released
}
