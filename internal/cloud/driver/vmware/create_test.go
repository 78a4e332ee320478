package vmware

import (
	"slices"
	"testing"

	"github.com/vmware/govmomi/vim25/types"
)

func TestOnlyAProfilesOwnDomainIsSearched(t *testing.T) {
	for _, c := range []struct {
		given, domain string
		searched      []string
	}{{"", "local", nil}, {"example.com", "example.com", []string{"example.com"}}} {
		options := machineOptions{Customize: true, Domain: c.given}
		options.Devices.Adapters.labels = []string{"Network adapter 1"}
		spec := (&clone{machineOptions: options}).customization(t.Context(), "web1", nil)
		domain, searched := spec.Identity.(*types.CustomizationLinuxPrep).Domain, spec.GlobalIPSettings.DnsSuffixList
		if domain != c.domain || !slices.Equal(searched, c.searched) {
			t.Errorf("domain: %q gives the domain %q and the suffixes %q", c.given, domain, searched)
		}
	}
}
