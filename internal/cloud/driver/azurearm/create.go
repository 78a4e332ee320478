package azurearm

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/cloud/driver"
	"github.com/brine-project/brine/internal/value"
)

type machineOptions struct {
	Group           string      `arg:"resource_group,required"`
	Location        string      `arg:"location,required"`
	Image           string      `arg:"image,required"`
	Size            string      `arg:"size,required"`
	Users           []string    `arg:"ssh_username,required"`
	Password        string      `arg:"ssh_password"`
	PublicKeyFile   string      `arg:"ssh_publickeyfile"`
	NoPassword      bool        `arg:"disable_password_authentication"`
	Network         string      `arg:"network,required"`
	Subnet          string      `arg:"subnet" default:"default"`
	NetworkGroup    string      `arg:"network_resource_group"`
	SecurityGroup   string      `arg:"security_group"`
	Interface       string      `arg:"iface_name"`
	Public          bool        `arg:"allocate_public_ip"`
	PrivateAddress  string      `arg:"private_ip_address"`
	DiskSize        int         `arg:"os_disk_size_gb"`
	Volumes         []volume    `arg:"volumes"`
	AvailabilitySet string      `arg:"availability_set"`
	Tags            *value.Dict `arg:"tags"`
}

type volume struct {
	Name    string `arg:"name"`
	Size    int    `arg:"disk_size_gb" default:"100"`
	LUN     *int   `arg:"lun"`
	Caching string `arg:"caching" default:"ReadOnly"`
	Type    string `arg:"storage_account_type"`
}

func (vol *volume) UnmarshalValue(v value.Value) error { return driver.DecodeNested(v, vol) }

func (o *machineOptions) Check(settings *value.Dict) error {
	_, err := os.ReadFile(o.PublicKeyFile)
	switch {
	case !strings.HasPrefix(o.Image, "/subscriptions/") && strings.Count(o.Image, "|") != 3:
		return driver.Wrong(settings, "image", "must be publisher|offer|sku|version, or the id of an image")
	case o.PublicKeyFile == "" && o.Password == "":
		return driver.Wrong(settings, "ssh_username", "needs ssh_publickeyfile or ssh_password")
	case o.PublicKeyFile != "" && err != nil:
		return driver.Wrong(settings, "ssh_publickeyfile", "names a file that cannot be read: %v", err)
	}
	return nil
}

// Create names every resource after the machine, so that another try takes up what this one has left.
func (s *site) Create(ctx context.Context, r driver.Request) error {
	var o machineOptions
	if err := bind.Decode(r.Settings, &o); err != nil {
		return err
	}
	// The name is also the host's. Azure would refuse it only after the interface and the address have been made.
	if !regexp.MustCompile(`^[a-zA-Z0-9]([-.a-zA-Z0-9]{0,62}[a-zA-Z0-9])?$`).MatchString(r.Name) {
		return errors.New("a Linux machine's name in Azure has up to 64 letters, digits, inner hyphens and inner dots")
	}
	// Azure ignores case in names, and would take the request as a change to a machine that differs only in that.
	if other, err := s.machines.Get(ctx, o.Group, r.Name, nil); err == nil {
		return fmt.Errorf("the resource group %s has a machine called %s", o.Group, driver.Of(other.Name))
	} else if !isMissing(err) {
		return err
	}
	system, err := o.system(r)
	if err != nil {
		return err
	}
	nic := cmp.Or(o.Interface, r.Name+"-iface0")
	if err := s.provideInterface(ctx, o, nic, r); err != nil {
		return err
	}
	operation, err := s.machines.BeginCreateOrUpdate(ctx, o.Group, r.Name, s.request(o, nic, system), nil)
	return finish(ctx, operation, err)
}

func (o machineOptions) system(r driver.Request) (*armcompute.OSProfile, error) {
	linux := &armcompute.LinuxConfiguration{DisablePasswordAuthentication: new(o.NoPassword || o.Password == "")}
	if o.PublicKeyFile != "" {
		key, err := os.ReadFile(o.PublicKeyFile)
		if err != nil {
			return nil, err
		}
		linux.SSH = &armcompute.SSHConfiguration{PublicKeys: []*armcompute.SSHPublicKey{{KeyData: new(string(key)), Path: new("/home/" + o.Users[0] + "/.ssh/authorized_keys")}}}
	}
	return &armcompute.OSProfile{
		ComputerName: &r.Name, AdminUsername: &o.Users[0], AdminPassword: driver.Optional(o.Password), LinuxConfiguration: linux,
		CustomData: driver.Optional(base64.StdEncoding.EncodeToString([]byte(r.UserData))),
	}, nil
}

// deleteIf has Azure itself remember what a profile says of cleaning up.
func deleteIf[T ~string](unwanted bool) *T {
	if unwanted {
		return new(T("Delete"))
	}
	return nil
}

func (s *site) request(o machineOptions, nic string, system *armcompute.OSProfile) armcompute.VirtualMachine {
	vm := armcompute.VirtualMachine{Location: &o.Location, Tags: map[string]*string{}, Properties: &armcompute.VirtualMachineProperties{
		HardwareProfile: &armcompute.HardwareProfile{VMSize: new(armcompute.VirtualMachineSizeTypes(o.Size))},
		OSProfile:       system,
		StorageProfile:  s.storage(o),
		NetworkProfile: &armcompute.NetworkProfile{NetworkInterfaces: []*armcompute.NetworkInterfaceReference{{
			ID:         s.id(o.Group, "Microsoft.Network/networkInterfaces", nic),
			Properties: &armcompute.NetworkInterfaceReferenceProperties{Primary: new(true), DeleteOption: deleteIf[armcompute.DeleteOptions](s.CleanInterfaces)},
		}}},
		AvailabilitySet: driver.Optional(armcompute.SubResource{ID: s.id(o.Group, "Microsoft.Compute/availabilitySets", o.AvailabilitySet)}),
	}}
	for key, text := range driver.Texts(o.Tags) {
		vm.Tags[key] = &text
	}
	return vm
}

// storage leaves it to Azure to name the disks, as a name may be taken by one that an earlier machine has left.
func (s *site) storage(o machineOptions) *armcompute.StorageProfile {
	image := &armcompute.ImageReference{ID: &o.Image}
	if words := strings.Split(o.Image, "|"); len(words) == 4 {
		image = &armcompute.ImageReference{Publisher: &words[0], Offer: &words[1], SKU: &words[2], Version: &words[3]}
	}
	storage := &armcompute.StorageProfile{ImageReference: image, OSDisk: &armcompute.OSDisk{
		CreateOption: new(armcompute.DiskCreateOptionTypesFromImage), DiskSizeGB: driver.Optional(int32(o.DiskSize)),
		DeleteOption: deleteIf[armcompute.DiskDeleteOptionTypes](s.CleanDisks && s.CleanOSDisk),
	}}
	for _, v := range numbered(o.Volumes) {
		storage.DataDisks = append(storage.DataDisks, &armcompute.DataDisk{
			CreateOption: new(armcompute.DiskCreateOptionTypesEmpty), Lun: new(int32(*v.LUN)), Name: driver.Optional(v.Name),
			DiskSizeGB: new(int32(v.Size)), Caching: new(armcompute.CachingTypes(v.Caching)),
			ManagedDisk:  &armcompute.ManagedDiskParameters{StorageAccountType: driver.Optional(armcompute.StorageAccountTypes(v.Type))},
			DeleteOption: deleteIf[armcompute.DiskDeleteOptionTypes](s.CleanDisks && s.CleanDataDisks),
		})
	}
	return storage
}

// numbered gives a volume without a LUN the first that is free from its place in the list on, as no two may share one.
func numbered(volumes []volume) []volume {
	volumes = slices.Clone(volumes)
	for i := range volumes {
		for lun := i; volumes[i].LUN == nil; lun++ {
			if !slices.ContainsFunc(volumes, func(v volume) bool { return v.LUN != nil && *v.LUN == lun }) {
				volumes[i].LUN = new(lun)
			}
		}
	}
	return volumes
}

// provideInterface gives an interface that is there already this profile's settings, unless a machine uses it.
func (s *site) provideInterface(ctx context.Context, o machineOptions, name string, r driver.Request) error {
	if old, err := s.interfaces.Get(ctx, o.Group, name, nil); err != nil && !isMissing(err) {
		return err
	} else if user := driver.Of(old.Properties).VirtualMachine; user != nil {
		return fmt.Errorf("the interface %s belongs to %s", name, driver.Of(user.ID))
	}
	c := &armnetwork.InterfaceIPConfigurationPropertiesFormat{
		Subnet:                    &armnetwork.Subnet{ID: new(*s.id(cmp.Or(o.NetworkGroup, o.Group), "Microsoft.Network/virtualNetworks", o.Network) + "/subnets/" + o.Subnet)},
		PrivateIPAllocationMethod: new(armnetwork.IPAllocationMethodDynamic),
	}
	if o.PrivateAddress != "" {
		c.PrivateIPAddress, c.PrivateIPAllocationMethod = &o.PrivateAddress, new(armnetwork.IPAllocationMethodStatic)
	}
	if o.Public {
		if err := s.provideAddress(ctx, o, name+"-ip", r); err != nil {
			return err
		}
		c.PublicIPAddress = &armnetwork.PublicIPAddress{
			ID:         s.id(o.Group, "Microsoft.Network/publicIPAddresses", name+"-ip"),
			Properties: &armnetwork.PublicIPAddressPropertiesFormat{DeleteOption: deleteIf[armnetwork.DeleteOptions](s.CleanInterfaces)},
		}
	}
	properties := &armnetwork.InterfacePropertiesFormat{
		IPConfigurations: []*armnetwork.InterfaceIPConfiguration{{Name: new(name + "-ip"), Properties: c}},
	}
	if o.SecurityGroup != "" {
		properties.NetworkSecurityGroup = &armnetwork.SecurityGroup{ID: s.id(o.Group, "Microsoft.Network/networkSecurityGroups", o.SecurityGroup)}
	}
	operation, err := s.interfaces.BeginCreateOrUpdate(ctx, o.Group, name, armnetwork.Interface{Location: &o.Location, Properties: properties}, nil)
	if err == nil {
		r.Made(port + " " + name)
	}
	return finish(ctx, operation, err)
}

// provideAddress makes a standard one, the only kind that Azure still offers.
func (s *site) provideAddress(ctx context.Context, o machineOptions, name string, r driver.Request) error {
	if _, err := s.addresses.Get(ctx, o.Group, name, nil); err == nil {
		r.Made(address + " " + name)
		return nil
	} else if !isMissing(err) {
		return err
	}
	operation, err := s.addresses.BeginCreateOrUpdate(ctx, o.Group, name, armnetwork.PublicIPAddress{
		Location: &o.Location, SKU: &armnetwork.PublicIPAddressSKU{Name: new(armnetwork.PublicIPAddressSKUNameStandard)},
		Properties: &armnetwork.PublicIPAddressPropertiesFormat{PublicIPAllocationMethod: new(armnetwork.IPAllocationMethodStatic)},
	}, nil)
	if err == nil {
		r.Made(address + " " + name)
	}
	return finish(ctx, operation, err)
}
