// Package vmware is the driver for vSphere.
package vmware

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/vmware/govmomi"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/session"
	"github.com/vmware/govmomi/session/keepalive"
	"github.com/vmware/govmomi/view"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/cloud/driver"
	"github.com/brine-project/brine/internal/value"
)

type siteOptions struct {
	Host     string `arg:"url,required"`
	User     string `arg:"user,required"`
	Password string `arg:"password,required"`
	Protocol string `arg:"protocol" default:"https"`
	Port     string `arg:"port" default:"443"`
	Verify   bool   `arg:"verify_ssl" default:"true"`
}

func (o *siteOptions) Check(settings *value.Dict) error {
	if strings.Contains(o.Host, "/") {
		return driver.Wrong(settings, "url", "must be only a host's name").WithHint("the options protocol and port give the rest")
	}
	return nil
}

type site struct {
	client   *vim25.Client
	sessions *session.Manager
}

// Kind returns the driver. In a profile, password is the guest's.
func Kind() driver.Kind {
	return driver.Kind{Name: "vmware", Site: bind.SignatureOf[siteOptions](), Machine: bind.SignatureOf[machineOptions](), ProviderOnly: []string{"password"}, Open: open}
}

func open(ctx context.Context, settings *value.Dict, _ driver.Minions) (driver.Driver, error) {
	return signIn(ctx, settings, 5*time.Minute)
}

// signIn keeps the session in use at an interval, as vCenter ends one that is idle while a minion is installed or a question waits.
func signIn(ctx context.Context, settings *value.Dict, interval time.Duration) (driver.Driver, error) {
	var o siteOptions
	if err := bind.Decode(settings, &o); err != nil {
		return nil, err
	}
	// The login is apart from the address, which errors quote.
	client, err := govmomi.NewClient(ctx, &url.URL{Scheme: o.Protocol, Host: net.JoinHostPort(o.Host, o.Port), Path: vim25.Path}, !o.Verify)
	if err != nil && soap.IsCertificateUntrusted(err) {
		return nil, errors.Join(err, errors.New("add vCenter's authority to this host's, or set verify_ssl to False"))
	} else if err != nil {
		return nil, err
	}
	client.RoundTripper = keepalive.NewHandlerSOAP(vim25.Retry(client.RoundTripper, whenBusy, 8), interval, nil)
	return &site{client.Client, client.SessionManager}, client.Login(ctx, url.UserPassword(o.User, o.Password))
}

// whenBusy repeats a request that vCenter's proxy has turned away unread. The SDK gives the status only as text.
func whenBusy(err error) (retry bool, after time.Duration) {
	return strings.Contains(err.Error(), "503 Service Unavailable"), 2 * time.Second
}

// Close logs out, as vCenter keeps only so many sessions.
func (s *site) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	return s.sessions.Logout(ctx)
}

func (s *site) retrieve(ctx context.Context, kind string, into any, properties ...string) error {
	return s.retrieveUnder(ctx, s.client.ServiceContent.RootFolder, kind, into, properties...)
}

// retrieveUnder reads some properties of every object of a kind. The property collector follows the pages.
func (s *site) retrieveUnder(ctx context.Context, root types.ManagedObjectReference, kind string, into any, properties ...string) error {
	everything, err := view.NewManager(s.client).CreateContainerView(ctx, root, []string{kind}, true)
	if err != nil {
		return err
	}
	return errors.Join(everything.Retrieve(ctx, []string{kind}, properties, into), everything.Destroy(ctx))
}

// summaries returns the templates, or the other machines.
func (s *site) summaries(ctx context.Context, templates bool) (all []mo.VirtualMachine, _ error) {
	err := s.retrieve(ctx, "VirtualMachine", &all, "name", "summary", "guest.net", "layout.disk")
	return slices.DeleteFunc(all, func(vm mo.VirtualMachine) bool { return vm.Summary.Config.Template != templates }), err
}

func (s *site) Machines(ctx context.Context, _ string) (machines []driver.Machine, _ error) {
	all, err := s.summaries(ctx, false)
	for _, vm := range all {
		machines = append(machines, machine(vm))
	}
	return machines, err
}

func machine(vm mo.VirtualMachine) driver.Machine {
	config, power := vm.Summary.Config, vm.Summary.Runtime.PowerState
	m := driver.Machine{
		Name: vm.Name, ID: cmp.Or(config.InstanceUuid, vm.Self.Value), Image: config.GuestFullName, Size: fmt.Sprintf("cpu: %d, ram: %d MB", config.NumCpu, config.MemorySizeMB),
		State: string(power), Phase: map[types.VirtualMachinePowerState]driver.Phase{"poweredOn": driver.Running, "poweredOff": driver.Stopped}[power],
		Details: value.DictOf("moid", vm.Self.Value, "uuid", config.Uuid, "path", config.VmPathName, "guest_id", config.GuestId, "annotation", config.Annotation),
	}
	addresses := []string{driver.Of(vm.Summary.Guest).IpAddress}
	for _, port := range driver.Of(vm.Guest).Net {
		addresses = append(addresses, port.IpAddress...)
	}
	for i, address := range addresses {
		if !slices.Contains(addresses[:i], address) {
			m.AddAddress(address)
		}
	}
	for _, disk := range driver.Of(vm.Layout).Disk {
		for _, file := range disk.DiskFile {
			m.Parts = append(m.Parts, "disk "+file)
		}
	}
	return m
}

func (s *site) object(m driver.Machine) *object.VirtualMachine {
	return object.NewVirtualMachine(s.client, types.ManagedObjectReference{Type: "VirtualMachine", Value: m.Details.Text("moid")})
}

// finish starts a task, and waits for it.
func finish(ctx context.Context, start func(context.Context) (*object.Task, error)) error {
	task, err := start(ctx)
	if err != nil {
		return err
	}
	return task.Wait(ctx)
}

func (s *site) Destroy(ctx context.Context, m driver.Machine) ([]string, error) {
	vm := s.object(m)
	if m.Phase != driver.Stopped {
		if err := finish(ctx, vm.PowerOff); err != nil {
			return nil, err
		}
	}
	return nil, finish(ctx, vm.Destroy)
}

// Power works the switches, as Salt's start, stop and reset do, and so needs no tools in the guest.
func (s *site) Power(ctx context.Context, m driver.Machine, action driver.Action) error {
	switch vm := s.object(m); action {
	case driver.Start:
		return finish(ctx, vm.PowerOn)
	case driver.Stop:
		return finish(ctx, vm.PowerOff)
	default:
		return finish(ctx, vm.Reset)
	}
}

// Images returns the templates.
func (s *site) Images(ctx context.Context) (*value.Dict, error) {
	templates, err := s.summaries(ctx, true)
	all := &value.Dict{}
	for _, vm := range templates {
		config := vm.Summary.Config
		all.Set(vm.Name, value.DictOf("name", vm.Name, "guest_fullname", config.GuestFullName, "cpus", int(config.NumCpu), "ram", int(config.MemorySizeMB)))
	}
	return all, err
}

// Sizes returns none: a profile gives num_cpus and memory.
func (*site) Sizes(context.Context) (*value.Dict, error) { return &value.Dict{}, nil }

// Locations returns the datacenters.
func (s *site) Locations(ctx context.Context) (*value.Dict, error) {
	var centers []mo.Datacenter
	err := s.retrieve(ctx, "Datacenter", &centers, "name")
	all := &value.Dict{}
	for _, center := range centers {
		all.Set(center.Name, value.DictOf("name", center.Name))
	}
	return all, err
}
