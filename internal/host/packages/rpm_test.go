package packages

import (
	"cmp"
	"maps"
	"slices"
	"testing"
)

func checkAscending(t *testing.T, compare func(a, b string) int, versions ...string) {
	t.Helper()
	for i, a := range versions {
		for j, b := range versions {
			if got := compare(a, b); got != cmp.Compare(i, j) {
				t.Errorf("comparing %s with %s gave %d", a, b, got)
			}
		}
	}
}

func TestCompareRPM(t *testing.T) {
	checkAscending(t, CompareRPM, "1.0~~", "1.0~rc1", "1.0-2.el9", "1.0-10.el9", "1.0^git1", "1.0a", "1.0.1", "1.9", "1.10", "1.99999999999999999999", "1:0.1")
	for _, pair := range [][2]string{{"1.0", "0:1.0-3"}, {"1_01", "1.1"}} {
		if CompareRPM(pair[0], pair[1]) != 0 {
			t.Errorf("%s and %s differ", pair[0], pair[1])
		}
	}
}

func TestCompareAPK(t *testing.T) {
	checkAscending(t, CompareAPK, "1.01", "1.1_alpha", "1.1_beta2", "1.1_rc2", "1.1_rc10", "1.1-r2", "1.1-r10", "1.1_git2020", "1.1_p1", "1.1a", "1.1.0", "1.10", "2")
}

func TestRPMListKeepsEveryKernel(t *testing.T) {
	got := rpm{}.parseList("kernel.noarch 5.10-1\nkernel.noarch 5.9-1\ngpg-pubkey.(none) ab-cd\nlibc.ppc64 0:2-1\n")
	if want := (Listing{"kernel": {Version: "5.9-1,5.10-1"}, "libc.ppc64": {Version: "2-1"}}); !maps.Equal(got, want) || got.Newest("kernel") != "5.10-1" {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestYumTablesMayWrap(t *testing.T) {
	got := yum{}.parseTable("Installed Packages\npython3.11.noarch 3.9-1 @base\nAvailable Packages\npython3.11.noarch\n     3.11-1     updates\n")
	if offer := got["python3.11"]; len(got) != 1 || offer.Candidate != "3.11-1" || len(offer.Versions) != 2 {
		t.Errorf("got %v", got)
	}
}

func TestVersionLocks(t *testing.T) {
	got := parseVersionLocks("# Added lock on 2024-01-02\nhttpd-tools-0:2.4-1.el9.*\n1:vim-common-7.4-8.*\n!bad-0:1-1.*\n[[packages]]\nname = \"git\"\nvalue = \"2-1-1\"\n")
	if want := []string{"httpd-tools", "vim-common", "git"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
