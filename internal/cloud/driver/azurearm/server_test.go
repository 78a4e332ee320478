package azurearm

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"

	azfake "github.com/Azure/azure-sdk-for-go/sdk/azcore/fake"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	computefake "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9/fake"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	networkfake "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8/fake"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armsubscriptions"
	subscriptionsfake "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armsubscriptions/fake"

	"github.com/brine-project/brine/internal/cli/cloud/cloudtest"
	"github.com/brine-project/brine/internal/cloud/driver"
)

// An azure keeps the state behind the SDK's fake servers. It is the driver's whole network, the login service included.
type azure struct {
	sync.Mutex
	machines   map[string]*armcompute.VirtualMachine
	interfaces map[string]armnetwork.Interface
	addresses  map[string]armnetwork.PublicIPAddress
	disks      map[string]bool
	servers    map[string]policy.Transporter // by a part of the path
	throttled  map[string]bool               // the kinds of request that have been refused once
	full       bool
}

const providers = "/subscriptions/sub/resourceGroups/lab/providers/"

func newAzure() *azure {
	a := &azure{
		machines: map[string]*armcompute.VirtualMachine{}, interfaces: map[string]armnetwork.Interface{}, addresses: map[string]armnetwork.PublicIPAddress{},
		disks: map[string]bool{}, throttled: map[string]bool{},
	}
	a.servers = map[string]policy.Transporter{
		"Microsoft.Compute": computefake.NewServerFactoryTransport(a.compute()),
		"networkInterfaces": networkfake.NewInterfacesServerTransport(a.interfacesServer()),
		"publicIPAddresses": networkfake.NewPublicIPAddressesServerTransport(a.addressesServer()),
		"sub/locations": subscriptionsfake.NewServerTransport(&subscriptionsfake.Server{
			NewListLocationsPager: func(string, *armsubscriptions.ClientListLocationsOptions) azfake.PagerResponder[armsubscriptions.ClientListLocationsResponse] {
				return pages(armsubscriptions.ClientListLocationsResponse{LocationListResult: armsubscriptions.LocationListResult{Value: []*armsubscriptions.Location{{Name: new("westeurope")}}}})
			},
		}),
	}
	return a
}

func (a *azure) Do(r *http.Request) (*http.Response, error) {
	a.Lock()
	defer a.Unlock()
	w := httptest.NewRecorder()
	w.Header().Set("Content-Type", "application/json")
	for part, server := range a.servers {
		if !strings.Contains(r.URL.Path, part) {
			continue
		}
		switch {
		case !a.throttled[r.Method+part]:
			a.throttled[r.Method+part] = true
			w.Header().Set("Retry-After-Ms", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		case path.Base(r.URL.Path) == "virtualMachines":
			a.list(w, r)
		default:
			return server.Do(r)
		}
	}
	const authority = "https://login.microsoftonline.com/tenant"
	switch path.Base(r.URL.Path) {
	case "instance", "openid-configuration":
		fmt.Fprintf(w, `{"tenant_discovery_endpoint": "%s/v2.0/.well-known/openid-configuration", "issuer": "%[1]s/v2.0",
			"authorization_endpoint": "%[1]s/authorize", "token_endpoint": "%[1]s/token"}`, authority)
	case "token":
		if r.FormValue("client_secret") != cloudtest.Secret {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(w, `{"access_token": "dummy", "expires_in": 3600}`)
	}
	response := w.Result()
	response.Request = r
	return response, nil
}

// list gives a page of one machine. The SDK's fake has one pager for a path, on which two sites that list at once can loop for ever.
func (a *azure) list(w http.ResponseWriter, r *http.Request) {
	var page armcompute.VirtualMachineListResult
	names := slices.Sorted(maps.Keys(a.machines))
	if i := slices.IndexFunc(names, func(name string) bool { return name > r.FormValue("after") }); i >= 0 {
		page.Value, page.NextLink = append(page.Value, a.machines[names[i]]), new("https://"+r.URL.Host+r.URL.Path+"?after="+names[i])
	}
	_ = json.NewEncoder(w).Encode(page)
}

func pages[T any](all ...T) (pager azfake.PagerResponder[T]) {
	for _, page := range all {
		pager.AddPage(http.StatusOK, page, nil)
	}
	return pager
}

func answer[T any](body T, exists bool) (response azfake.Responder[T], refusal azfake.ErrorResponder) {
	if response.SetResponse(http.StatusOK, body, nil); !exists {
		refusal.SetResponseError(http.StatusNotFound, "ResourceNotFound")
	}
	return response, refusal
}

// operation runs on after its first answer, and then fails with a code, if that is given.
func operation[T any](first int, code string) (poller azfake.PollerResponder[T], _ azfake.ErrorResponder) {
	if poller.AddNonTerminalResponse(first, nil); code != "" {
		poller.SetTerminalError(http.StatusConflict, code)
	} else {
		poller.SetTerminalResponse(http.StatusOK, *new(T), nil)
	}
	return poller, azfake.ErrorResponder{}
}

func (a *azure) setPower(name, state string) {
	a.machines[name].Properties.InstanceView = &armcompute.VirtualMachineInstanceView{Statuses: []*armcompute.InstanceViewStatus{{Code: new("PowerState/" + state)}}}
}

func (a *azure) compute() *computefake.ServerFactory {
	f := &computefake.ServerFactory{}
	vms := &f.VirtualMachinesServer
	vms.Get = func(_ context.Context, _, name string, _ *armcompute.VirtualMachinesClientGetOptions) (azfake.Responder[armcompute.VirtualMachinesClientGetResponse], azfake.ErrorResponder) {
		vm := a.machines[strings.ToLower(name)]
		return answer(armcompute.VirtualMachinesClientGetResponse{VirtualMachine: driver.Of(vm)}, vm != nil)
	}
	vms.BeginCreateOrUpdate = func(_ context.Context, _, name string, vm armcompute.VirtualMachine, _ *armcompute.VirtualMachinesClientBeginCreateOrUpdateOptions) (azfake.PollerResponder[armcompute.VirtualMachinesClientCreateOrUpdateResponse], azfake.ErrorResponder) {
		if a.full {
			return operation[armcompute.VirtualMachinesClientCreateOrUpdateResponse](http.StatusCreated, "SkuNotAvailable")
		}
		vm.Name, vm.ID, vm.Properties.ProvisioningState = &name, new(providers+"Microsoft.Compute/virtualMachines/"+name), new("Succeeded")
		vm.Properties.StorageProfile.OSDisk.ManagedDisk = &armcompute.ManagedDiskParameters{ID: new(providers + "Microsoft.Compute/disks/" + name + "_OsDisk")}
		a.machines[name], a.disks[name+"_OsDisk"] = &vm, true
		a.setPower(name, "running")
		return operation[armcompute.VirtualMachinesClientCreateOrUpdateResponse](http.StatusCreated, "")
	}
	vms.BeginDelete = func(_ context.Context, _, name string, _ *armcompute.VirtualMachinesClientBeginDeleteOptions) (azfake.PollerResponder[armcompute.VirtualMachinesClientDeleteResponse], azfake.ErrorResponder) {
		delete(a.machines, name)
		return operation[armcompute.VirtualMachinesClientDeleteResponse](http.StatusAccepted, "")
	}
	vms.BeginStart = func(_ context.Context, _, name string, _ *armcompute.VirtualMachinesClientBeginStartOptions) (azfake.PollerResponder[armcompute.VirtualMachinesClientStartResponse], azfake.ErrorResponder) {
		a.setPower(name, "running")
		return operation[armcompute.VirtualMachinesClientStartResponse](http.StatusAccepted, "")
	}
	vms.BeginDeallocate = func(_ context.Context, _, name string, _ *armcompute.VirtualMachinesClientBeginDeallocateOptions) (azfake.PollerResponder[armcompute.VirtualMachinesClientDeallocateResponse], azfake.ErrorResponder) {
		a.setPower(name, "deallocated")
		return operation[armcompute.VirtualMachinesClientDeallocateResponse](http.StatusAccepted, "")
	}
	vms.BeginRestart = func(context.Context, string, string, *armcompute.VirtualMachinesClientBeginRestartOptions) (azfake.PollerResponder[armcompute.VirtualMachinesClientRestartResponse], azfake.ErrorResponder) {
		return operation[armcompute.VirtualMachinesClientRestartResponse](http.StatusAccepted, "")
	}
	f.DisksServer.BeginDelete = func(_ context.Context, _, name string, _ *armcompute.DisksClientBeginDeleteOptions) (azfake.PollerResponder[armcompute.DisksClientDeleteResponse], azfake.ErrorResponder) {
		delete(a.disks, name)
		return operation[armcompute.DisksClientDeleteResponse](http.StatusAccepted, "")
	}
	addOffers(f)
	return f
}

func addOffers(f *computefake.ServerFactory) {
	f.VirtualMachineSizesServer.NewListPager = func(string, *armcompute.VirtualMachineSizesClientListOptions) azfake.PagerResponder[armcompute.VirtualMachineSizesClientListResponse] {
		var page armcompute.VirtualMachineSizesClientListResponse
		page.Value = []*armcompute.VirtualMachineSize{{Name: new("Standard_B1s")}}
		return pages(page)
	}
	f.ImagesServer.NewListPager = func(*armcompute.ImagesClientListOptions) azfake.PagerResponder[armcompute.ImagesClientListResponse] {
		return pages(armcompute.ImagesClientListResponse{})
	}
	f.VirtualMachineImagesServer.ListOffers = func(context.Context, string, string, *armcompute.VirtualMachineImagesClientListOffersOptions) (azfake.Responder[armcompute.VirtualMachineImagesClientListOffersResponse], azfake.ErrorResponder) {
		return answer(armcompute.VirtualMachineImagesClientListOffersResponse{VirtualMachineImageResourceArray: []*armcompute.VirtualMachineImageResource{{Name: new("debian-12")}}}, true)
	}
	f.VirtualMachineImagesServer.ListSKUs = func(context.Context, string, string, string, *armcompute.VirtualMachineImagesClientListSKUsOptions) (azfake.Responder[armcompute.VirtualMachineImagesClientListSKUsResponse], azfake.ErrorResponder) {
		return answer(armcompute.VirtualMachineImagesClientListSKUsResponse{VirtualMachineImageResourceArray: []*armcompute.VirtualMachineImageResource{{Name: new("12")}}}, true)
	}
}

func (a *azure) interfacesServer() *networkfake.InterfacesServer {
	return &networkfake.InterfacesServer{
		Get: func(_ context.Context, _, name string, _ *armnetwork.InterfacesClientGetOptions) (azfake.Responder[armnetwork.InterfacesClientGetResponse], azfake.ErrorResponder) {
			nic, exists := a.interfaces[name]
			return answer(armnetwork.InterfacesClientGetResponse{Interface: nic}, exists)
		},
		BeginCreateOrUpdate: func(_ context.Context, _, name string, nic armnetwork.Interface, _ *armnetwork.InterfacesClientBeginCreateOrUpdateOptions) (azfake.PollerResponder[armnetwork.InterfacesClientCreateOrUpdateResponse], azfake.ErrorResponder) {
			nic.Properties.IPConfigurations[0].Properties.PrivateIPAddress = new("10.0.0.4")
			a.interfaces[name] = nic
			return operation[armnetwork.InterfacesClientCreateOrUpdateResponse](http.StatusCreated, "")
		},
		BeginDelete: func(_ context.Context, _, name string, _ *armnetwork.InterfacesClientBeginDeleteOptions) (azfake.PollerResponder[armnetwork.InterfacesClientDeleteResponse], azfake.ErrorResponder) {
			delete(a.interfaces, name)
			return operation[armnetwork.InterfacesClientDeleteResponse](http.StatusAccepted, "")
		},
	}
}

func (a *azure) addressesServer() *networkfake.PublicIPAddressesServer {
	return &networkfake.PublicIPAddressesServer{
		Get: func(_ context.Context, _, name string, _ *armnetwork.PublicIPAddressesClientGetOptions) (azfake.Responder[armnetwork.PublicIPAddressesClientGetResponse], azfake.ErrorResponder) {
			public, exists := a.addresses[name]
			return answer(armnetwork.PublicIPAddressesClientGetResponse{PublicIPAddress: public}, exists)
		},
		BeginCreateOrUpdate: func(_ context.Context, _, name string, public armnetwork.PublicIPAddress, _ *armnetwork.PublicIPAddressesClientBeginCreateOrUpdateOptions) (azfake.PollerResponder[armnetwork.PublicIPAddressesClientCreateOrUpdateResponse], azfake.ErrorResponder) {
			public.ID, public.Properties.IPAddress = new(providers+"Microsoft.Network/publicIPAddresses/"+name), new("203.0.113.1")
			a.addresses[name] = public
			return operation[armnetwork.PublicIPAddressesClientCreateOrUpdateResponse](http.StatusCreated, "")
		},
		BeginDelete: func(_ context.Context, _, name string, _ *armnetwork.PublicIPAddressesClientBeginDeleteOptions) (azfake.PollerResponder[armnetwork.PublicIPAddressesClientDeleteResponse], azfake.ErrorResponder) {
			delete(a.addresses, name)
			return operation[armnetwork.PublicIPAddressesClientDeleteResponse](http.StatusAccepted, "")
		},
	}
}
