package vmware

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/brine-project/brine/internal/cloud/driver"
)

func labelOf(device types.BaseVirtualDevice) string {
	if info := device.GetVirtualDevice().DeviceInfo; info != nil {
		return info.GetDescription().Label
	}
	return ""
}

// deviceChanges edits the source's devices that have the profile's labels, and adds the others to hardware.
func (c *clone) deviceChanges(ctx context.Context, hardware *object.VirtualDeviceList) (changes []types.BaseVirtualDeviceConfigSpec) {
	change := func(label string, shape func(old types.BaseVirtualDevice) (*types.VirtualDeviceConfigSpec, error)) {
		var old types.BaseVirtualDevice
		if i := slices.IndexFunc(*hardware, func(d types.BaseVirtualDevice) bool { return labelOf(d) == label }); i >= 0 {
			old = (*hardware)[i]
		}
		spec, err := shape(old)
		if err != nil {
			c.err = cmp.Or(c.err, fmt.Errorf("%s: %w", label, err))
			return
		}
		if spec.Operation = types.VirtualDeviceConfigSpecOperationEdit; old == nil {
			device := spec.Device.GetVirtualDevice()
			spec.Operation, device.Key, device.DeviceInfo = types.VirtualDeviceConfigSpecOperationAdd, hardware.NewKey(), &types.Description{Label: label}
			*hardware = append(*hardware, spec.Device)
		}
		changes = append(changes, spec)
	}
	for _, label := range c.Devices.Disks.labels {
		change(label, func(old types.BaseVirtualDevice) (*types.VirtualDeviceConfigSpec, error) {
			return c.Devices.Disks.byLabel[label].shape(old, *hardware)
		})
	}
	for _, label := range c.Devices.Adapters.labels {
		change(label, func(old types.BaseVirtualDevice) (*types.VirtualDeviceConfigSpec, error) {
			return c.connect(ctx, c.Devices.Adapters.byLabel[label], old)
		})
	}
	return changes
}

func (d disk) shape(old types.BaseVirtualDevice, hardware object.VirtualDeviceList) (*types.VirtualDeviceConfigSpec, error) {
	kilobytes := int64(d.Gigabytes * (1 << 20))
	if old == nil {
		controller, err := hardware.FindSCSIController("")
		if err != nil {
			return nil, err
		}
		fresh := &types.VirtualDisk{CapacityInKB: kilobytes}
		fresh.Backing = &types.VirtualDiskFlatVer2BackingInfo{DiskMode: string(types.VirtualDiskModePersistent), ThinProvisioned: new(driver.Of(d.Thin))}
		hardware.AssignController(fresh, controller)
		return &types.VirtualDeviceConfigSpec{Device: fresh, FileOperation: types.VirtualDeviceConfigSpecFileOperationCreate}, nil
	}
	existing, ok := old.(*types.VirtualDisk)
	if !ok || kilobytes < existing.CapacityInKB {
		return nil, errors.New("only a disk can be given a size, and it cannot shrink")
	}
	if backing, ok := existing.Backing.(*types.VirtualDiskFlatVer2BackingInfo); ok && d.Thin != nil && *d.Thin != driver.Of(backing.ThinProvisioned) {
		return nil, errors.New("thin_provision cannot be changed for a disk of the source")
	}
	existing.CapacityInKB, existing.CapacityInBytes = kilobytes, kilobytes<<10
	return &types.VirtualDeviceConfigSpec{Device: existing}, nil
}

func (c *clone) connect(ctx context.Context, a adapter, old types.BaseVirtualDevice) (*types.VirtualDeviceConfigSpec, error) {
	backing, err := c.backing(ctx, a)
	if err != nil {
		return nil, err
	}
	fresh, err := object.VirtualDeviceList{}.CreateEthernetCard(cmp.Or(a.Type, "vmxnet3"), backing)
	if err != nil || old == nil {
		return &types.VirtualDeviceConfigSpec{Device: fresh}, err
	}
	if names := (object.VirtualDeviceList{}); a.Type != "" && names.TypeName(fresh) != names.TypeName(old) {
		return nil, errors.New("adapter_type cannot be changed for an adapter of the source")
	}
	old.GetVirtualDevice().Backing = backing
	old.GetVirtualDevice().Connectable = &types.VirtualDeviceConnectInfo{StartConnected: true, AllowGuestControl: true}
	return &types.VirtualDeviceConfigSpec{Device: old}, nil
}

func (c *clone) backing(ctx context.Context, a adapter) (types.BaseVirtualDeviceBackingInfo, error) {
	kind, known := map[string]string{"standard": "Network", "distributed": "DistributedVirtualPortgroup"}[a.Switch]
	if !known {
		return nil, errors.New("switch_type must be standard or distributed")
	}
	reference := c.find(ctx, kind, a.Network)
	if reference == nil {
		return nil, c.err
	}
	network, ok := object.NewReference(c.site.client, *reference).(object.NetworkReference)
	if !ok {
		return nil, fmt.Errorf("%s is no network", a.Network)
	}
	return network.EthernetCardBackingInfo(ctx)
}
