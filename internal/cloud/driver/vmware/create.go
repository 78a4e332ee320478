package vmware

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/cloud/driver"
	"github.com/brine-project/brine/internal/value"
)

// A clone finds in the inventory what a profile names. The first thing that it cannot find is its error.
type clone struct {
	machineOptions
	site *site
	root types.ManagedObjectReference // the datacenter, or the whole inventory
	err  error
}

// find returns the one object of a kind and a name, or nil for no name.
func (c *clone) find(ctx context.Context, kind, name string) *types.ManagedObjectReference {
	if name == "" || c.err != nil {
		return nil
	}
	var all []types.ObjectContent // the SDK leaves a network's name out of a ManagedEntity
	c.err = c.site.retrieveUnder(ctx, c.root, kind, &all, "name")
	all = slices.DeleteFunc(all, func(o types.ObjectContent) bool { return len(o.PropSet) == 0 || !isCalled(o.PropSet[0].Val, name) })
	if len(all) != 1 {
		c.err = cmp.Or(c.err, fmt.Errorf("vSphere has %d of the kind %s called '%s'", len(all), kind, name))
		return nil
	}
	return &all[0].Obj
}

// isCalled takes a name as it is shown or as it is listed, where vSphere escapes the slash of a network such as 10.0.0.0/24.
func isCalled(listed any, name string) bool {
	text, _ := listed.(string)
	shown, err := url.PathUnescape(text)
	return text == name || err == nil && shown == name
}

// Create clones, and leaves it to Finish to switch the machine on. A folder has only one machine of a name.
func (s *site) Create(ctx context.Context, r driver.Request) error {
	c := &clone{site: s, root: s.client.ServiceContent.RootFolder}
	if err := bind.Decode(r.Settings, &c.machineOptions); err != nil {
		return err
	}
	reference := c.find(ctx, "VirtualMachine", c.Source)
	if c.err != nil {
		return c.err
	}
	source := object.NewVirtualMachine(s.client, *reference)
	var template mo.VirtualMachine
	if err := source.Properties(ctx, *reference, []string{"parent", "config.hardware.device", "config.template"}, &template); err != nil {
		return err
	}
	folder := c.folder(ctx, template)
	spec := types.VirtualMachineCloneSpec{Location: c.location(ctx, template), Config: c.config(r)}
	hardware := object.VirtualDeviceList(template.Config.Hardware.Device)
	spec.Config.DeviceChange = c.deviceChanges(ctx, &hardware)
	if spec.Customization = c.customization(ctx, r.Name, hardware); c.err != nil {
		return c.err
	}
	return finish(ctx, func(ctx context.Context) (*object.Task, error) {
		return source.Clone(ctx, object.NewFolder(s.client, *folder), r.Name, spec)
	})
}

// folder is the one that is named, or the datacenter's, or the source's.
func (c *clone) folder(ctx context.Context, source mo.VirtualMachine) *types.ManagedObjectReference {
	folder := source.Parent
	if center := c.find(ctx, "Datacenter", c.Datacenter); center != nil {
		folders, err := object.NewDatacenter(c.site.client, *center).Folders(ctx)
		if c.root, c.err = *center, err; err == nil {
			folder = new(folders.VmFolder.Reference())
		}
	}
	if folder = cmp.Or(c.find(ctx, "Folder", c.Folder), folder); folder == nil {
		c.err = cmp.Or(c.err, fmt.Errorf("%s is in no folder: give folder or datacenter", c.Source))
	}
	return folder
}

func (c *clone) location(ctx context.Context, source mo.VirtualMachine) types.VirtualMachineRelocateSpec {
	place := types.VirtualMachineRelocateSpec{Host: c.find(ctx, "HostSystem", c.Host), Datastore: c.find(ctx, "Datastore", c.Datastore), Pool: c.find(ctx, "ResourcePool", c.Pool)}
	var pool *object.ResourcePool
	switch cluster := c.find(ctx, "ClusterComputeResource", c.Cluster); {
	case c.err != nil || place.Pool != nil:
	case cluster != nil:
		pool, c.err = object.NewComputeResource(c.site.client, *cluster).ResourcePool(ctx)
	case place.Host != nil:
		pool, c.err = object.NewHostSystem(c.site.client, *place.Host).ResourcePool(ctx)
	case source.Config.Template:
		c.err = fmt.Errorf("%s is a template: give cluster, resourcepool or host", c.Source)
	}
	if pool != nil {
		place.Pool = new(pool.Reference())
	}
	return place
}

func (c *clone) config(r driver.Request) *types.VirtualMachineConfigSpec {
	config := &types.VirtualMachineConfigSpec{
		NumCPUs: int32(c.CPUs), NumCoresPerSocket: driver.Optional(int32(c.Cores)), MemoryMB: int64(c.Memory), Annotation: c.Annotation,
		CpuHotAddEnabled: c.CPUHotAdd, CpuHotRemoveEnabled: c.CPUHotRemove, MemoryHotAddEnabled: c.MemoryHotAdd, NestedHVEnabled: c.Nested,
	}
	extra := c.Extra.Clone()
	if r.UserData != "" { // where cloud-init's VMware data source looks
		extra.Set("guestinfo.userdata", base64.StdEncoding.EncodeToString([]byte(r.UserData)))
		extra.Set("guestinfo.userdata.encoding", "base64")
	}
	for key, v := range extra.All() {
		config.ExtraConfig = append(config.ExtraConfig, &types.OptionValue{Key: value.Str(key), Value: value.Str(v)})
	}
	return config
}

// customization is a stored one or, when the profile has network adapters, one for Linux that gives them their addresses.
func (c *clone) customization(ctx context.Context, name string, hardware object.VirtualDeviceList) *types.CustomizationSpec {
	if !c.Customize || c.err != nil {
		return nil
	}
	if c.Spec != "" {
		stored, err := object.NewCustomizationSpecManager(c.site.client).GetCustomizationSpec(ctx, c.Spec)
		c.err = err
		return new(driver.Of(stored).Spec)
	}
	if len(c.Devices.Adapters.labels) == 0 {
		return nil
	}
	host, domain, _ := strings.Cut(name, ".")
	spec := &types.CustomizationSpec{
		Identity:         &types.CustomizationLinuxPrep{HostName: &types.CustomizationFixedName{Name: host}, Domain: cmp.Or(domain, c.Domain, "local")},
		GlobalIPSettings: types.CustomizationGlobalIPSettings{DnsServerList: c.DNS},
	}
	if c.Domain != "" { // Linux has one list of suffixes, for all adapters
		spec.GlobalIPSettings.DnsSuffixList = []string{c.Domain}
	}
	for _, device := range hardware.SelectByType((*types.VirtualEthernetCard)(nil)) { // vSphere wants settings for each
		a := c.Devices.Adapters.byLabel[labelOf(device)]
		settings := types.CustomizationIPSettings{Ip: &types.CustomizationDhcpIpGenerator{}, SubnetMask: a.Mask, Gateway: a.Gateways, DnsDomain: a.Domain}
		if a.Address != "" {
			settings.Ip = &types.CustomizationFixedIp{IpAddress: a.Address}
		}
		spec.NicSettingMap = append(spec.NicSettingMap, types.CustomizationAdapterMapping{Adapter: settings})
	}
	return spec
}

// Finish switches the machine on.
func (s *site) Finish(ctx context.Context, r driver.Request, m driver.Machine) error {
	var o machineOptions
	if err := bind.Decode(r.Settings, &o); err != nil || !o.PowerOn || m.Phase == driver.Running {
		return err
	}
	return s.Power(ctx, m, driver.Start)
}
