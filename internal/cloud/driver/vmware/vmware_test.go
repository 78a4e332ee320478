package vmware_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/brine-project/brine/internal/cli/cloud/cloudtest"
	"github.com/brine-project/brine/internal/cloud/driver/vmware"
)

const profile = "clonefrom: DC0_H0_VM0\ndatacenter: DC0\ncluster: DC0_C0\nnum_cpus: 2\nmemory: 1.5GB"

// vCenter turns its fifth request away, as a busy one does.
func vCenter(t *testing.T) (*cloudtest.Site, *simulator.Model) {
	model := simulator.VPX()
	t.Cleanup(model.Remove)
	if err := model.Create(); err != nil {
		t.Fatal(err)
	}
	model.Service.Listen = &url.URL{User: url.UserPassword("admin", cloudtest.Secret)}
	inner := model.Service.NewServer()
	t.Cleanup(inner.Close)
	var requests atomic.Int32
	front := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) == 5 {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		inner.Config.Handler.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	port := front.URL[strings.LastIndexByte(front.URL, ':')+1:]
	return cloudtest.New(t, vmware.Kind(), fmt.Sprintf("url: 127.0.0.1\nport: %s\nverify_ssl: False\nuser: admin\npassword: %s", port, cloudtest.Secret)), model
}

func TestLifeCycle(t *testing.T) {
	site, _ := vCenter(t)
	site.LifeCycle(cloudtest.Contract{Profile: profile, Running: "poweredOn", Stopped: "poweredOff", Location: "DC0"})
}

func TestACloneHasItsProfilesHardware(t *testing.T) {
	site, model := vCenter(t)
	site.Profile("big", profile+`
password: the guest's
devices:
  disk: {Hard disk 9: {size: 2, thin_provision: True}}
  network: {Network adapter 9: {name: VM Network, ip: 10.0.0.7, subnet_mask: 255.255.255.0}}`)
	site.Run("-p big db1", 0, "cpu: 2, ram: 1536 MB", "10.0.0.7")
	id := site.Run("-F", 0).Dict("lab").Dict("vmware").Dict("db1").Text("moid")
	vm := model.Map().Get(types.ManagedObjectReference{Type: "VirtualMachine", Value: id}).(*simulator.VirtualMachine)
	hardware := object.VirtualDeviceList(vm.Config.Hardware.Device)
	disks := hardware.SelectByType((*types.VirtualDisk)(nil))
	if len(disks) != 2 || disks[1].(*types.VirtualDisk).CapacityInKB != 2<<20 || len(hardware.SelectByType((*types.VirtualEthernetCard)(nil))) != 2 {
		t.Errorf("the clone has %d disks, among %d devices", len(disks), len(hardware))
	}
	if data, _ := object.OptionValueList(vm.Config.ExtraConfig).GetString("guestinfo.userdata"); data == "" {
		t.Error("the clone has no user data")
	}
}

func TestMistakes(t *testing.T) {
	site, _ := vCenter(t)
	site.Profile("cold", profile+"\npower_on: False")
	site.Run("-p cold idle", 0, "poweredOff")
	site.ExpectKeys("")
	site.Profile("lost", profile+"\ndatastore: nowhere")
	site.Run("-p lost db1", 1, "0 of the kind Datastore called 'nowhere'")
	site.Profile("odd", profile+"\ndevices:\n  cd: {}")
	site.Run("-p odd db1", 1, "odd.conf:9:5: the option 'devices' has the key 'cd'")
}

func TestANameWithASlashIsFound(t *testing.T) {
	site, model := vCenter(t)
	model.Map().Any("DistributedVirtualPortgroup").(*simulator.DistributedVirtualPortgroup).Name = "10.0.0.0%2f24"
	for machine, network := range map[string]string{"shown": "10.0.0.0/24", "listed": "10.0.0.0%2f24"} {
		site.Profile("wired", profile+"\ndevices: {network: {Network adapter 9: {switch_type: distributed, name: "+network+"}}}")
		site.Run("-p wired "+machine, 0)
	}
}
