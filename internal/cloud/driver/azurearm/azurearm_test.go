package azurearm

import (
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
