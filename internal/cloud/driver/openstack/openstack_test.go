package openstack_test

import (
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/cli/cloud/cloudtest"
	"github.com/brine-project/brine/internal/cloud/driver/openstack"
)

const profile = "image: Debian 12\nsize: m1.small\nnetwork: inner"

func start(t *testing.T) (site *cloudtest.Site, s *stack, auth string) {
	s = newStack()
	server := httptest.NewServer(&s.mux)
	t.Cleanup(server.Close)
	auth = fmt.Sprintf("auth: {auth_url: '%s/identity/v3', username: demo, password: %s, project_name: demo, domain_name: default}", server.URL, cloudtest.Secret)
	return cloudtest.New(t, openstack.Kind(), "region_name: One\n"+auth), s, auth
}

func TestLifeCycle(t *testing.T) {
	site, _, _ := start(t)
	site.LifeCycle(cloudtest.Contract{Profile: profile, Running: "ACTIVE", Stopped: "SHUTOFF", Image: "Debian 12", Size: "m1.small", Location: "nova"})
}

func TestAFloatingAddressComesAndGoesWithItsMachine(t *testing.T) {
	site, s, _ := start(t)
	site.Profile("front", profile+"\nip_pool: public")
	s.addresses, s.noAddresses = []object{{"id": "another's", "floating_ip_address": "203.0.113.9"}}, true
	site.Run("-p front web1", 1, "OverQuota", "left: machine s1")
	s.noAddresses = false
	site.Run("-p front web1", 0, "203.0.113.1")
	if site.Run("-d -y web1", 0); s.made != 1 || len(s.addresses) != 1 || s.addresses[0]["id"] != "another's" {
		t.Errorf("%d servers were made, and the addresses are %v", s.made, s.addresses)
	}
}

func TestFailures(t *testing.T) {
	site, s, _ := start(t)
	site.Profile("twin", "image: Twin\nsize: m1.small")
	site.Run("-p twin web1", 1, "2 images called 'Twin'")
	site.Profile("small", profile)
	s.noHosts = true
	site.Run("-p small web1", 1, "No valid host was found.", "left: machine s1")
	site.Run("-p small web1", 1, "its state is ERROR: destroy it", "left: machine s1")
	site.Run("-d -y web1", 0)
	site.Write("cloud.providers.d/lab.conf", "lab: {driver: openstack}")
	site.Run("-Q", 1, "lab.conf:1:1: the option 'auth' or the option 'cloud' is missing")
}

func TestALoginFromCloudsYAML(t *testing.T) {
	site, _, auth := start(t)
	t.Setenv("OS_CLIENT_CONFIG_FILE", site.Write("clouds.yaml", "clouds: {demo: {region_name: One, "+auth+"}}"))
	site.Write("cloud.providers.d/lab.conf", "lab: {driver: openstack, cloud: demo}")
	site.Run("--list-sizes lab", 0, "m1.tiny")
}

func TestALoginThatNeedsADomainOnlyForItsProject(t *testing.T) {
	site, _, auth := start(t)
	for _, who := range []string{"user_id: u1, password:", "token:"} {
		site.Write("cloud.providers.d/lab.conf", "lab: {driver: openstack, "+strings.Replace(auth, "username: demo, password:", who, 1)+"}")
		site.Run("--list-sizes lab", 0, "m1.tiny")
	}
}

func TestAnImageThatIsNotListedIsFoundByItsID(t *testing.T) {
	site, s, _ := start(t)
	site.Profile("old", "size: m1.small\nimage: "+hiddenImage)
	if site.Run("-p old web1", 0); s.servers[0]["imageRef"] != hiddenImage {
		t.Errorf("the image is %v", s.servers[0]["imageRef"])
	}
	site.Profile("gone", "size: m1.small\nimage: 1"+hiddenImage[1:])
	site.Run("-p gone web2", 1, "0 images called")
}
