package gce_test

import (
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/cli/cloud/cloudtest"
	"github.com/brine-project/brine/internal/cloud/driver/gce"
	"github.com/brine-project/brine/internal/pki"
)

const profile = "image: debian-12\nsize: e2-small\nlocation: europe-west1-b"

func start(t *testing.T) (*cloudtest.Site, *engine) {
	e, dir := newEngine(), t.TempDir()
	server := httptest.NewServer(&e.mux)
	t.Cleanup(server.Close)
	if err := pki.CreatePair(dir, "account", pki.MinBits); err != nil {
		t.Fatal(err)
	}
	key, _ := os.ReadFile(filepath.Join(dir, "account.pem"))
	account := fmt.Sprintf(`{"type": "service_account", "client_email": "a@example.com", "private_key": %q, "token_uri": "%s/token"}`, key, server.URL)
	if err := os.WriteFile(dir+"/account.json", []byte(account), 0o600); err != nil {
		t.Fatal(err)
	}
	return cloudtest.New(t, gce.Kind(), "project: lab\nservice_account_private_key: "+dir+"/account.json\nendpoint: "+server.URL), e
}

func TestLifeCycle(t *testing.T) {
	site, _ := start(t)
	site.LifeCycle(cloudtest.Contract{Profile: profile, Running: "RUNNING", Stopped: "TERMINATED", Image: "of-debian-cloud", Size: "e2-small", Location: "europe-west1-b"})
}

func TestAFailedOperationReportsTheAddressThatItLeft(t *testing.T) {
	site, e := start(t)
	site.Profile("fixed", profile+"\nexternal_ip: front\nex_disk_auto_delete: False\ntags: '[\"web\"]'\nmetadata: '{\"team\": \"db\"}'")
	e.exhausted = true
	site.Run("-p fixed web1", 1, "ZONE_RESOURCE_POOL_EXHAUSTED: No.", "left: address front")
	e.exhausted = false
	site.Run("-p fixed web1", 0, `"203.0.113.1"`)
	made := e.instances["web1"]
	if items := made.Metadata.Items; len(items) != 3 || items[1].GetValue() != "db" || !strings.HasPrefix(items[2].GetValue(), "#!/bin/sh") || made.Tags.Items[0] != "web" {
		t.Errorf("the instance lacks its metadata or tags: %.500v", made)
	}
	site.Run("-d -y web1", 0, `"disk web1"`, `"address front"`)
	site.Run("-p fixed Web_1", 1, "small letters")
}

func TestNoPublicAddress(t *testing.T) {
	site, e := start(t)
	for name, spelling := range map[string]string{"word": "None", "null": "null"} {
		site.Profile("inner", profile+"\nexternal_ip: "+spelling)
		if site.Run("-p inner "+name, 0); len(e.instances[name].NetworkInterfaces[0].AccessConfigs) > 0 {
			t.Errorf("external_ip: %s gives a public address", spelling)
		}
	}
}

func TestWhatAProfileLeavesOutIsLeftToComputeEngine(t *testing.T) {
	site, e := start(t)
	site.Profile("spare", profile+"\nsubnetwork: shop\npreemptible: True")
	site.Run("-p spare web1", 0)
	made := e.instances["web1"]
	if port := made.NetworkInterfaces[0]; port.Network != nil || port.GetSubnetwork() != "regions/europe-west1/subnetworks/shop" {
		t.Errorf("want only the subnetwork, which may be of any network: %v", port)
	}
	if disk := made.Disks[0].InitializeParams; disk.DiskType != nil {
		t.Errorf("want no type of disk, as none suits every size: %v", disk)
	}
	if restart := made.Scheduling.AutomaticRestart; restart == nil || *restart {
		t.Errorf("a preemptible machine is to be restarted: %v", made.Scheduling)
	}
}
