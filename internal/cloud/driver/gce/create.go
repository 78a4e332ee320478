package gce

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"cloud.google.com/go/compute/apiv1/computepb"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/cloud/driver"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

type machineOptions struct {
	Image        string      `arg:"image,required"`
	Size         string      `arg:"size,required"`
	Zone         string      `arg:"location,required"`
	Network      string      `arg:"network"`
	Subnetwork   string      `arg:"subnetwork"`
	ExternalIP   value.Value `arg:"external_ip" default:"ephemeral"`
	Forwarding   bool        `arg:"ip_forwarding"`
	Tags         tags        `arg:"tags"`
	Metadata     pairs       `arg:"metadata"`
	Labels       pairs       `arg:"ex_labels"`
	DiskType     string      `arg:"ex_disk_type"`
	AutoDelete   bool        `arg:"ex_disk_auto_delete" default:"true"`
	DeleteBoot   bool        `arg:"delete_boot_pd"`
	Preemptible  bool        `arg:"preemptible"`
	Accelerator  string      `arg:"ex_accelerator_type"`
	Accelerators int         `arg:"ex_accelerator_count" default:"1"`
	Accounts     []account   `arg:"ex_service_accounts"`
	// Compute Engine has no other kind of boot disk.
	Persistent bool `arg:"use_persistent_disk"`
}

// parsed reads the text of a list or a mapping, which is how Salt takes these options.
func parsed(v value.Value) (value.Value, error) {
	if text, ok := v.(string); ok {
		return yaml.LoadPlain(text, nil, yaml.Limits{})
	}
	return v, nil
}

type tags struct{ names []string }

func (t *tags) UnmarshalValue(v value.Value) error {
	v, err := parsed(v)
	if _, isMapping := v.(*value.Dict); err != nil || isMapping {
		return errors.New("must be a list")
	}
	for _, item := range value.Listed(v) {
		t.names = append(t.names, value.Str(item))
	}
	return nil
}

type pairs struct{ mapping *value.Dict }

func (p *pairs) UnmarshalValue(v value.Value) error {
	v, _ = parsed(v)
	if p.mapping, _ = v.(*value.Dict); p.mapping == nil {
		return errors.New("must be a mapping")
	}
	return nil
}

type account struct {
	Email  string   `arg:"email" default:"default"`
	Scopes []string `arg:"scopes,required"`
}

func (a *account) UnmarshalValue(v value.Value) error { return driver.DecodeNested(v, a) }

func (a account) request() *computepb.ServiceAccount {
	short := map[string]string{"compute-ro": "compute.readonly", "compute-rw": "compute", "storage-ro": "devstorage.read_only",
		"storage-rw": "devstorage.read_write", "storage-full": "devstorage.full_control", "logging-write": "logging.write"}
	request := &computepb.ServiceAccount{Email: &a.Email}
	for _, scope := range a.Scopes {
		if !strings.Contains(scope, "/") {
			scope = "https://www.googleapis.com/auth/" + cmp.Or(short[scope], scope)
		}
		request.Scopes = append(request.Scopes, scope)
	}
	return request
}

// Create cannot make a second machine, as a zone has only one of a name.
func (s *site) Create(ctx context.Context, r driver.Request) error {
	var o machineOptions
	if err := bind.Decode(r.Settings, &o); err != nil {
		return err
	}
	if !regexp.MustCompile(`^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$`).MatchString(r.Name) {
		return errors.New("a name in Compute Engine has up to 63 small letters, digits and inner hyphens, and begins with a letter")
	}
	image, err := s.findImage(ctx, o.Image)
	if err != nil {
		return err
	}
	instance := o.instance(r, image)
	if instance.NetworkInterfaces[0].AccessConfigs, err = s.access(ctx, o, r); err != nil {
		return err
	}
	operation, err := s.instances.Insert(ctx, &computepb.InsertInstanceRequest{Project: s.Project, Zone: o.Zone, InstanceResource: instance, RequestId: requestID()}, patient())
	return finish(ctx, operation, err)
}

// within makes a path of a name, unless it is one.
func within(collection, name string) *string {
	if name == "" || strings.Contains(name, "/") {
		return driver.Optional(name)
	}
	return new(collection + "/" + name)
}

// instance has no network or type of disk unless one is given: Compute Engine takes the subnetwork's, and one that suits the size.
func (o machineOptions) instance(r driver.Request, image string) *computepb.Instance {
	zone := "zones/" + o.Zone
	instance := &computepb.Instance{
		Name: &r.Name, MachineType: within(zone+"/machineTypes", o.Size), CanIpForward: &o.Forwarding,
		Labels: driver.Texts(o.Labels.mapping), Tags: &computepb.Tags{Items: o.Tags.names}, Metadata: o.metadata(r),
		Scheduling: &computepb.Scheduling{Preemptible: &o.Preemptible},
		Disks: []*computepb.AttachedDisk{{
			Boot: new(true), AutoDelete: new(o.AutoDelete || o.DeleteBoot),
			InitializeParams: &computepb.AttachedDiskInitializeParams{SourceImage: &image, DiskType: within(zone+"/diskTypes", o.DiskType)},
		}},
		NetworkInterfaces: []*computepb.NetworkInterface{{
			Network: within("global/networks", o.Network), Subnetwork: within("regions/"+regionOf(o.Zone)+"/subnetworks", o.Subnetwork),
		}},
	}
	if o.Preemptible {
		instance.Scheduling.AutomaticRestart = new(false) // the default is true, which such a machine cannot have
	}
	if o.Accelerator != "" {
		instance.GuestAccelerators = []*computepb.AcceleratorConfig{{AcceleratorType: within(zone+"/acceleratorTypes", o.Accelerator), AcceleratorCount: new(int32(o.Accelerators))}}
		instance.Scheduling.OnHostMaintenance = new("TERMINATE") // such a machine cannot be moved
	}
	for _, a := range o.Accounts {
		instance.ServiceAccounts = append(instance.ServiceAccounts, a.request())
	}
	return instance
}

func (o machineOptions) metadata(r driver.Request) *computepb.Metadata {
	texts, metadata := driver.Texts(o.Metadata.mapping), &computepb.Metadata{}
	if texts["salt-cloud-profile"] = r.Profile; r.UserData != "" {
		texts["user-data"] = r.UserData
	}
	for _, key := range slices.Sorted(maps.Keys(texts)) {
		metadata.Items = append(metadata.Items, &computepb.Items{Key: &key, Value: new(texts[key])})
	}
	return metadata
}

// access gives the machine no public address, a passing one, or a reserved one, which it reserves if need be.
func (s *site) access(ctx context.Context, o machineOptions, r driver.Request) ([]*computepb.AccessConfig, error) {
	name, access := value.Str(o.ExternalIP), &computepb.AccessConfig{Name: new("External NAT"), Type: new("ONE_TO_ONE_NAT")}
	switch name {
	case "None", "False":
		return nil, nil
	case "ephemeral":
		return []*computepb.AccessConfig{access}, nil
	}
	wanted := &computepb.GetAddressRequest{Project: s.Project, Region: regionOf(o.Zone), Address: name}
	address, err := s.addresses.Get(ctx, wanted, patient())
	if isMissing(err) {
		if err = s.reserve(ctx, wanted, r); err == nil {
			address, err = s.addresses.Get(ctx, wanted, patient())
		}
	}
	if err != nil {
		return nil, fmt.Errorf("the address '%s': %w", name, err)
	}
	access.NatIP = address.Address
	return []*computepb.AccessConfig{access}, nil
}

func (s *site) reserve(ctx context.Context, a *computepb.GetAddressRequest, r driver.Request) error {
	request := &computepb.InsertAddressRequest{Project: a.Project, Region: a.Region, AddressResource: &computepb.Address{Name: &a.Address}, RequestId: requestID()}
	operation, err := s.addresses.Insert(ctx, request, patient())
	if err == nil {
		r.Made("address " + a.Address)
	}
	return finish(ctx, operation, err)
}
