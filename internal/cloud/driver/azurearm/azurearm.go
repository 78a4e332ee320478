// Package azurearm is the driver for Microsoft Azure.
package azurearm

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armsubscriptions"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/cloud/driver"
	"github.com/brine-project/brine/internal/value"
)

type siteOptions struct {
	Subscription string   `arg:"subscription_id,required"`
	Tenant       string   `arg:"tenant"`
	ClientID     string   `arg:"client_id"`
	Secret       string   `arg:"secret"`
	Environment  string   `arg:"cloud_environment" default:"AZURE_PUBLIC_CLOUD"`
	Group        string   `arg:"resource_group"`
	Location     string   `arg:"location"`
	Publishers   []string `arg:"image_publishers"`
	Username     string   `arg:"username,unsupported"`

	CleanDisks      bool `arg:"cleanup_disks"`
	CleanOSDisk     bool `arg:"cleanup_vhds"`
	CleanDataDisks  bool `arg:"cleanup_data_disks"`
	CleanInterfaces bool `arg:"cleanup_interfaces"`
}

func environments() map[string]cloud.Configuration {
	return map[string]cloud.Configuration{"AZURE_PUBLIC_CLOUD": cloud.AzurePublic, "AZURE_CHINA_CLOUD": cloud.AzureChina, "AZURE_US_GOV_CLOUD": cloud.AzureGovernment}
}

func (o *siteOptions) Check(settings *value.Dict) error {
	if _, known := environments()[o.Environment]; !known {
		return driver.Wrong(settings, "cloud_environment", "must be AZURE_PUBLIC_CLOUD, AZURE_CHINA_CLOUD or AZURE_US_GOV_CLOUD")
	} else if o.Tenant != "" && o.Secret == "" {
		return driver.Wrong(settings, "tenant", "needs client_id and secret")
	}
	return nil
}

type site struct {
	siteOptions
	machines      *armcompute.VirtualMachinesClient
	compute       *armcompute.ClientFactory
	interfaces    *armnetwork.InterfacesClient
	addresses     *armnetwork.PublicIPAddressesClient
	subscriptions *armsubscriptions.Client
}

// Kind returns the driver.
func Kind() driver.Kind { return kindOver(nil) }

// kindOver sends every request through a transport, unless that is nil.
func kindOver(transport policy.Transporter) driver.Kind {
	return driver.Kind{
		Name: "azurearm", Site: bind.SignatureOf[siteOptions](), Machine: bind.SignatureOf[machineOptions](), UserDataLimit: 65535,
		Open: func(_ context.Context, settings *value.Dict, _ driver.Minions) (driver.Driver, error) {
			return open(settings, transport)
		},
	}
}

func open(settings *value.Dict, transport policy.Transporter) (driver.Driver, error) {
	s := &site{}
	if err := bind.Decode(settings, &s.siteOptions); err != nil {
		return nil, err
	}
	// The SDK gives up at a Retry-After that is longer than MaxRetryDelay, which is a minute unless set.
	retry := policy.RetryOptions{MaxRetries: 6, MaxRetryDelay: 15 * time.Minute}
	options := &arm.ClientOptions{ClientOptions: policy.ClientOptions{Cloud: environments()[s.Environment], Transport: transport, Retry: retry}}
	login, err := s.login(options.ClientOptions)
	if err != nil {
		return nil, err
	}
	var errs [5]error
	s.machines, errs[0] = armcompute.NewVirtualMachinesClient(s.Subscription, login, options)
	s.compute, errs[1] = armcompute.NewClientFactory(s.Subscription, login, options)
	s.interfaces, errs[2] = armnetwork.NewInterfacesClient(s.Subscription, login, options)
	s.addresses, errs[3] = armnetwork.NewPublicIPAddressesClient(s.Subscription, login, options)
	s.subscriptions, errs[4] = armsubscriptions.NewClient(login, options)
	return s, cmp.Or(errs[:]...)
}

// login is that of a service principal or, without a secret, this machine's managed identity.
func (o siteOptions) login(options policy.ClientOptions) (azcore.TokenCredential, error) {
	if o.Secret != "" {
		return azidentity.NewClientSecretCredential(o.Tenant, o.ClientID, o.Secret, &azidentity.ClientSecretCredentialOptions{ClientOptions: options})
	}
	identity := &azidentity.ManagedIdentityCredentialOptions{ClientOptions: options}
	if o.ClientID != "" {
		identity.ID = azidentity.ClientID(o.ClientID)
	}
	return azidentity.NewManagedIdentityCredential(identity)
}

func isMissing(err error) bool {
	refusal, ok := errors.AsType[*azcore.ResponseError](err)
	return ok && refusal.StatusCode == http.StatusNotFound
}

// finish waits for an operation that has been started, unless err says that it has not.
func finish[T any](ctx context.Context, operation *runtime.Poller[T], err error) error {
	if err == nil {
		_, err = operation.PollUntilDone(ctx, &runtime.PollUntilDoneOptions{Frequency: 2 * time.Second}) // unless Azure says how long to wait
	}
	return err
}

// each calls use with every page.
func each[T any](ctx context.Context, pages *runtime.Pager[T], use func(T)) error {
	for pages.More() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return err
		}
		use(page)
	}
	return nil
}

// locate returns the resource group and the name in an id.
func locate(id *string) (group, name string) {
	parsed, err := arm.ParseResourceID(driver.Of(id))
	if err != nil {
		return "", ""
	}
	return parsed.ResourceGroupName, parsed.Name
}

// Machines returns those of the resource group or, without one, of the subscription.
func (s *site) Machines(ctx context.Context, name string) (machines []driver.Machine, _ error) {
	ids, err := s.machineIDs(ctx, name)
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		m, err := s.machine(ctx, id)
		if isMissing(err) {
			continue
		} else if err != nil {
			return nil, err
		}
		machines = append(machines, m)
	}
	return machines, nil
}

func (s *site) machineIDs(ctx context.Context, name string) (ids []*string, err error) {
	add := func(page []*armcompute.VirtualMachine) {
		for _, vm := range page {
			if name == "" || driver.Of(vm.Name) == name {
				ids = append(ids, vm.ID)
			}
		}
	}
	switch {
	case s.Group == "":
		err = each(ctx, s.machines.NewListAllPager(nil), func(page armcompute.VirtualMachinesClientListAllResponse) { add(page.Value) })
	case name == "":
		err = each(ctx, s.machines.NewListPager(s.Group, nil), func(page armcompute.VirtualMachinesClientListResponse) { add(page.Value) })
	default:
		ids = append(ids, s.id(s.Group, "Microsoft.Compute/virtualMachines", name))
	}
	return ids, err
}

func (s *site) id(group, kind, name string) *string {
	if name == "" || strings.HasPrefix(name, "/") {
		return driver.Optional(name)
	}
	return new(path.Join("/subscriptions", s.Subscription, "resourceGroups", group, "providers", kind, name))
}

func (s *site) get(ctx context.Context, id *string) (armcompute.VirtualMachine, error) {
	group, name := locate(id)
	answer, err := s.machines.Get(ctx, group, name, &armcompute.VirtualMachinesClientGetOptions{Expand: new(armcompute.InstanceViewTypesInstanceView)})
	return answer.VirtualMachine, err
}

func (s *site) machine(ctx context.Context, id *string) (driver.Machine, error) {
	vm, err := s.get(ctx, id)
	if err != nil {
		return driver.Machine{}, err
	}
	p, tags := driver.Of(vm.Properties), map[string]string{}
	for key, text := range vm.Tags {
		tags[key] = driver.Of(text)
	}
	group, _ := locate(vm.ID)
	m := driver.Machine{
		Name: driver.Of(vm.Name), ID: driver.Of(vm.ID), Size: string(driver.Of(driver.Of(p.HardwareProfile).VMSize)),
		Image:   imageName(driver.Of(driver.Of(p.StorageProfile).ImageReference)),
		Details: value.DictOf("resource_group", group, "location", driver.Of(vm.Location), "tags", value.From(tags), "provisioning_state", driver.Of(p.ProvisioningState)),
	}
	m.State, m.Phase = state(p)
	parts, err := s.parts(ctx, p, &m)
	for _, part := range parts {
		m.Parts = append(m.Parts, part.String())
	}
	return m, err
}

func imageName(i armcompute.ImageReference) string {
	if i.Publisher == nil {
		return driver.Of(i.ID)
	}
	return strings.Join([]string{*i.Publisher, driver.Of(i.Offer), driver.Of(i.SKU), driver.Of(i.Version)}, "|")
}

func state(p armcompute.VirtualMachineProperties) (string, driver.Phase) {
	provisioning := driver.Of(p.ProvisioningState)
	if provisioning == "Failed" {
		return provisioning, driver.Broken
	}
	for _, status := range driver.Of(p.InstanceView).Statuses {
		if power, ok := strings.CutPrefix(driver.Of(status.Code), "PowerState/"); ok && provisioning == "Succeeded" {
			return power, map[string]driver.Phase{"running": driver.Running, "deallocated": driver.Stopped}[power]
		}
	}
	return provisioning, driver.Changing
}

// Power deallocates a machine to stop it, which ends the charge for it.
func (s *site) Power(ctx context.Context, m driver.Machine, action driver.Action) error {
	switch group, name := locate(&m.ID); action {
	case driver.Start:
		operation, err := s.machines.BeginStart(ctx, group, name, nil)
		return finish(ctx, operation, err)
	case driver.Stop:
		operation, err := s.machines.BeginDeallocate(ctx, group, name, nil)
		return finish(ctx, operation, err)
	default:
		operation, err := s.machines.BeginRestart(ctx, group, name, nil)
		return finish(ctx, operation, err)
	}
}
