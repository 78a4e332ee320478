package azurearm

import (
	"context"
	"errors"
	"path"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"

	"github.com/brine-project/brine/internal/cloud/driver"
)

// The kinds of part.
const (
	disk    = "disk"
	port    = "interface"
	address = "address"
)

// A part is a resource that a machine uses.
type part struct {
	kind string
	id   *string
	// follows says that Azure deletes it with the machine, and unwanted that the options ask for its deletion.
	follows, unwanted bool
}

func (p part) String() string { return p.kind + " " + path.Base(driver.Of(p.id)) }

func isDelete[T ~string](option *T) bool { return driver.Of(option) == "Delete" }

// parts returns a machine's, in an order in which they can be deleted, and gives m its addresses.
func (s *site) parts(ctx context.Context, vm armcompute.VirtualMachineProperties, m *driver.Machine) (all []part, _ error) {
	storage := driver.Of(vm.StorageProfile)
	if d := storage.OSDisk; d != nil && driver.Of(d.ManagedDisk).ID != nil {
		all = append(all, part{disk, d.ManagedDisk.ID, isDelete(d.DeleteOption), s.CleanDisks && s.CleanOSDisk})
	}
	for _, d := range storage.DataDisks {
		if driver.Of(d.ManagedDisk).ID != nil {
			all = append(all, part{disk, d.ManagedDisk.ID, isDelete(d.DeleteOption), s.CleanDisks && s.CleanDataDisks})
		}
	}
	for _, reference := range driver.Of(vm.NetworkProfile).NetworkInterfaces {
		addresses, err := s.addressesOf(ctx, reference.ID, m)
		if err != nil && !isMissing(err) {
			return nil, err
		}
		all = append(append(all, part{port, reference.ID, isDelete(driver.Of(reference.Properties).DeleteOption), s.CleanInterfaces}), addresses...)
	}
	return all, nil
}

func (s *site) addressesOf(ctx context.Context, portID *string, m *driver.Machine) (all []part, _ error) {
	group, name := locate(portID)
	nic, err := s.interfaces.Get(ctx, group, name, nil)
	for _, configuration := range driver.Of(nic.Properties).IPConfigurations {
		c := driver.Of(configuration.Properties)
		if c.PrivateIPAddress != nil {
			m.Private = append(m.Private, *c.PrivateIPAddress)
		}
		if c.PublicIPAddress == nil {
			continue
		}
		group, name := locate(c.PublicIPAddress.ID)
		public, err := s.addresses.Get(ctx, group, name, nil)
		if err != nil {
			return nil, err
		}
		p := driver.Of(public.Properties)
		if p.IPAddress != nil {
			m.Public = append(m.Public, *p.IPAddress)
		}
		all = append(all, part{address, public.ID, isDelete(p.DeleteOption) || isDelete(driver.Of(c.PublicIPAddress.Properties).DeleteOption), s.CleanInterfaces})
	}
	return all, err
}

func (s *site) Destroy(ctx context.Context, m driver.Machine) (kept []string, _ error) {
	vm, err := s.get(ctx, &m.ID)
	if err != nil {
		return nil, err
	}
	parts, err := s.parts(ctx, driver.Of(vm.Properties), &driver.Machine{})
	if err != nil {
		return nil, err
	}
	group, name := locate(&m.ID)
	operation, err := s.machines.BeginDelete(ctx, group, name, nil)
	if err := finish(ctx, operation, err); err != nil {
		return nil, err
	}
	for _, p := range parts {
		if !p.follows && !p.unwanted {
			kept = append(kept, p.String())
		} else if err := s.remove(ctx, p); err != nil && !isMissing(err) {
			kept = append(kept, p.String()+", which could not be deleted: "+brief(err))
		}
	}
	return kept, nil
}

// brief returns the code of a refusal, whose text is a page long.
func brief(err error) string {
	if refusal, ok := errors.AsType[*azcore.ResponseError](err); ok {
		return refusal.ErrorCode
	}
	return err.Error()
}

func (s *site) remove(ctx context.Context, p part) error {
	switch group, name := locate(p.id); p.kind {
	case disk:
		operation, err := s.compute.NewDisksClient().BeginDelete(ctx, group, name, nil)
		return finish(ctx, operation, err)
	case port:
		operation, err := s.interfaces.BeginDelete(ctx, group, name, nil)
		return finish(ctx, operation, err)
	default:
		operation, err := s.addresses.BeginDelete(ctx, group, name, nil)
		return finish(ctx, operation, err)
	}
}
