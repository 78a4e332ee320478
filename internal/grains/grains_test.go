//go:build unix

package grains

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/brine-project/brine/internal/value"
)

// host lays files out in a folder, and collects grains as if that were the root.
func host(t *testing.T, files map[string]string, options ...value.Value) (*value.Dict, error) {
	t.Helper()
	root := t.TempDir()
	for name, text := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	opts := value.DictOf(options...)
	opts.Set("conf_file", filepath.Join(root, "etc/salt/minion"))
	return collect(opts, root, nil)
}

func expect(t *testing.T, files map[string]string, names, want string, options ...value.Value) {
	t.Helper()
	grains, err := host(t, files, options...)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for name := range strings.FieldsSeq(names) {
		v, _ := value.Traverse(grains, name, ":")
		got = append(got, value.Str(v))
	}
	if text := strings.Join(got, "|"); text != want {
		t.Errorf("%s = %s, want %s", names, text, want)
	}
}

func TestDistributions(t *testing.T) {
	for release, want := range map[string]string{
		`NAME="Debian GNU/Linux";ID=debian;VERSION_ID="12";VERSION_CODENAME=bookworm`:                                  "Debian|Debian|Debian-12|12|bookworm",
		`NAME="Ubuntu";ID=ubuntu;ID_LIKE=debian;VERSION_ID="24.04";VERSION_CODENAME=noble`:                             "Ubuntu|Debian|Ubuntu-24.04|24|noble",
		`NAME="Rocky Linux";ID=rocky;ID_LIKE="rhel fedora";VERSION_ID=9.3;PRETTY_NAME="Rocky Linux 9.3 (Blue Onyx)"`:   "Rocky|RedHat|Rocky Linux-9|9|Blue Onyx",
		`NAME="Red Hat Enterprise Linux";VERSION="9.2 (Plow)";VERSION_ID=9.2;PRETTY_NAME="Red Hat Enterprise Linux 9"`: "RedHat|RedHat|Red Hat Enterprise Linux-9|9|Plow",
		`NAME="Amazon Linux";ID=amzn;VERSION_ID="2023";PRETTY_NAME="Amazon Linux 2023"`:                                "Amazon|RedHat|Amazon Linux-2023|2023|Amazon Linux 2023",
		`NAME="openSUSE Leap";VERSION_ID="15.5";CPE_NAME="cpe:/o:opensuse:leap:15.5";PRETTY_NAME="openSUSE Leap 15.5"`: "SUSE|Suse|Leap-15|15|openSUSE Leap 15.5",
		`NAME="Arch Linux";ID=arch;BUILD_ID=rolling`:                                                                   "Arch|Arch|Arch Linux-rolling|None|",
		`NAME="Alpine Linux";ID=alpine;VERSION_ID=3.19.1`:                                                              "Alpine|Alpine|Alpine Linux-3|3|",
	} {
		expect(t, map[string]string{"etc/os-release": strings.ReplaceAll(release, ";", "\n")}, "os os_family osfinger osmajorrelease oscodename", want)
	}
}

func TestVirtualisation(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"physical|None":                {dmi + "sys_vendor": "Dell Inc.\n"},
		"kvm|None":                     {dmi + "sys_vendor": "QEMU\n"},
		"Nitro|Amazon EC2 (m7g.large)": {dmi + "sys_vendor": "Amazon EC2\n", dmi + "product_name": "m7g.large\n"},
		"xen|Xen HVM DomU":             {"sys/hypervisor/type": "xen\n", dmi + "product_name": "HVM domU\n"},
		"container|LXC":                {"proc/1/environ": "TERM=x\x00container=lxc\x00", dmi + "sys_vendor": "QEMU\n"},
	} {
		expect(t, files, "virtual virtual_subtype", want)
	}
}

func TestHardwareAndNetwork(t *testing.T) {
	expect(t, map[string]string{
		"proc/cpuinfo":                   "processor\t: 0\nmodel name\t: Fast\nflags\t: a b\n\nprocessor\t: 1\n",
		"proc/meminfo":                   "MemTotal:  2097152 kB\n",
		"proc/cmdline":                   "ro root=/dev/sda1\n",
		"proc/net/route":                 "Iface Destination Gateway Flags RefCnt Use Metric Mask\neth0 00000000 0A00000A 0003 0 0 0 00000000\n",
		"sys/block/sda/queue/rotational": "0\n",
		"etc/resolv.conf":                "nameserver ::1 # local\nsearch a.test b.test\n",
	}, "num_cpus cpu_model cpu_flags mem_total kernelparams ssds ip4_gw ip6_gw dns:ip6_nameservers dns:search",
		"2|Fast|['a', 'b']|2048|[('ro', None), ('root', '/dev/sda1')]|['sda']|10.0.0.10|False|['::1']|['a.test', 'b.test']")
	gpus := parseGPUs("Class:\tHost bridge\nVendor:\tIntel\n\nClass:\t3D controller\nVendor:\tNVIDIA Corporation\nDevice:\tT4")
	if got := value.Repr(gpus); got != "[{'vendor': 'nvidia', 'model': 'T4'}]" {
		t.Errorf("gpus = %s", got)
	}
}

func TestLayers(t *testing.T) {
	files := map[string]string{"etc/salt/grains": "os: Mine\nsite: {rack: 1}\nsecret: x\n"}
	configured := value.DictOf("site", value.DictOf("row", 2))
	expect(t, files, "id os site", "web1|Mine|{'row': 2}", "id", "web1", "grains", configured)
	expect(t, files, "site", "{'rack': 1, 'row': 2}", "grains", configured, "grains_deep_merge", true)
	expect(t, files, "secret fqdn os", "None|None|Mine", "grains_blacklist", value.NewList("sec*", "fqdn.*"))
	if _, err := host(t, map[string]string{"etc/salt/grains": "a: 1\nb: [\n"}); err == nil || !strings.Contains(err.Error(), "grains:") {
		t.Errorf("a broken grains file gave %v", err)
	}
}

func TestNothingCostlyIsReadEarly(t *testing.T) {
	root := t.TempDir()
	grains, err := collect(&value.Dict{}, root, nil)
	if err != nil {
		t.Fatal(err)
	}
	if err := os.CopyFS(root, fstest.MapFS{"proc/meminfo": {Data: []byte("MemTotal: 1024 kB\n")}}); err != nil {
		t.Fatal(err)
	}
	if got := grains.Copy().Get("mem_total"); got != 1 {
		t.Errorf("mem_total = %v, so it was read before it was asked for", got)
	}
}

func BenchmarkCollect(b *testing.B) {
	for b.Loop() {
		if _, err := Collect(&value.Dict{}, nil); err != nil {
			b.Fatal(err)
		}
	}
}
