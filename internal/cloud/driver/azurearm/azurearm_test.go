package azurearm

import (
	"slices"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9/fake"

	"github.com/brine-project/brine/internal/cli/cloud/cloudtest"
)

const (
	image    = "Debian|debian-12|12|latest"
	profile  = "image: " + image + "\nsize: Standard_B1s\nnetwork: inner\nssh_username: ops\nssh_password: " + cloudtest.Secret
	provider = "subscription_id: sub\ntenant: tenant\nclient_id: client\nresource_group: lab\nlocation: westeurope\nimage_publishers: Debian\nsecret: " + cloudtest.Secret
)

func TestLifeCycle(t *testing.T) {
	site := cloudtest.New(t, kindOver(newAzure()), provider)
	site.LifeCycle(cloudtest.Contract{Profile: profile, Running: "running", Stopped: "deallocated", Image: image, Size: "Standard_B1s", Location: "westeurope"})
}

func TestNothingIsLeftUnreported(t *testing.T) {
	a := newAzure()
	site := cloudtest.New(t, kindOver(a), provider)
	site.Profile("front", profile+"\nallocate_public_ip: True")
	a.full = true
	site.Run("-p front web1", 1, "SkuNotAvailable", "left: address web1-iface0-ip; interface web1-iface0")
	a.full, a.servers["Microsoft.Compute"] = false, fake.NewServerFactoryTransport(a.compute()) // the SDK's fake never forgets a failed operation
	site.Run("-p front web1", 0, "203.0.113.1")
	site.Run("-p front WEB1", 1, "has a machine called web1")
	site.Run("-d -y web1", 0, `"disk web1_OsDisk"`, `"interface web1-iface0"`, `"address web1-iface0-ip"`)

	site.Profile("tidy", profile+"\nallocate_public_ip: True\ncleanup_disks: True\ncleanup_vhds: True\ncleanup_interfaces: True")
	site.Run("-p tidy web2", 0)
	kept := site.Run("-d -y web2", 0).Dict("lab").Dict("azurearm").Dict("web2").Get("kept")
	if kept != nil || len(a.disks)+len(a.interfaces)+len(a.addresses) != 3 {
		t.Errorf("want only the parts of web1: kept %v; there are %v, %v and %v", kept, a.disks, a.interfaces, a.addresses)
	}
}

func TestNothingIsMadeForAMachineThatAzureWouldRefuse(t *testing.T) {
	a := newAzure()
	site := cloudtest.New(t, kindOver(a), provider)
	site.Profile("front", profile+"\nallocate_public_ip: True")
	site.Run("-p front web_1", 1, "up to 64 letters")
	site.Profile("wordy", profile+"\nallocate_public_ip: True\nuserdata: "+strings.Repeat("x", 50000))
	site.Run("-p wordy web1", 1, "wordy.conf:9:", "azurearm takes 65535", "set deploy_method to ssh")
	if len(a.interfaces)+len(a.addresses) > 0 {
		t.Errorf("there are %v and %v", a.interfaces, a.addresses)
	}
}

func TestNoTwoVolumesShareALUN(t *testing.T) {
	a := newAzure()
	site := cloudtest.New(t, kindOver(a), provider)
	site.Profile("roomy", profile+"\nvolumes: [{name: a}, {name: b, lun: 0}, {name: c}]")
	site.Run("-p roomy db1.example.com", 0)
	var luns []int32
	for _, d := range a.machines["db1.example.com"].Properties.StorageProfile.DataDisks {
		luns = append(luns, *d.Lun)
	}
	if !slices.Equal(luns, []int32{1, 0, 2}) {
		t.Errorf("the LUNs are %v", luns)
	}
}
