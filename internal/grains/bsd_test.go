//go:build unix

package grains

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/brine-project/brine/internal/value"
)

// expectOf collects another system's grains from files, of which those in bin are scripts.
func expectOf(t *testing.T, system func(*collector, kernel), files map[string]string, names, want string) {
	t.Helper()
	c, tree := &collector{Dict: &value.Dict{}, root: t.TempDir()}, fstest.MapFS{}
	for name, text := range files {
		if strings.HasPrefix(name, "bin/") {
			text = "#!/bin/sh\n" + text
		}
		tree[name] = &fstest.MapFile{Data: []byte(text), Mode: 0o755}
	}
	if err := os.CopyFS(c.root, tree); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", c.root+"/bin")
	system(c, kernel{release: "14.2-RELEASE-p1", arch: "arm64"})
	var got []string
	for name := range strings.FieldsSeq(names) {
		got = append(got, value.Str(c.Get(name)))
	}
	if text := strings.Join(got, "|"); text != want {
		t.Errorf("%s = %s, want %s", names, text, want)
	}
}

func TestFreeBSD(t *testing.T) {
	expectOf(t, (*collector).freeBSD, map[string]string{
		"bin/freebsd-version": "echo 13.4-RELEASE-p3",
		"bin/sysctl":          "case $2 in hw.ncpu) echo 4;; hw.physmem) echo 2147483648;; kern.vm_guest) echo hv;; security.jail.jailed) echo 1;; *) exit 1;; esac",
		"bin/kenv":            `echo 'smbios.system.maker="Microsoft Corporation"'`,
		"var/run/dmesg.boot":  "CPU: Old\n  Features=0x1<OLD>\nCPU: Fast\n  Origin=\"X\"\n  Features=0x3<FPU,VME>\n  AMD Features2=0x1<LAHF>\nHypervisor: <no>\n",
	}, "os os_family osrelease osmajorrelease osfinger osarch num_cpus mem_total swap_total virtual virtual_subtype manufacturer cpu_flags",
		"FreeBSD|FreeBSD|13.4|13|FreeBSD-13|arm64|4|2048|0|VirtualPC|jail|Microsoft Corporation|['FPU', 'VME', 'LAHF']")
}

func TestMacOS(t *testing.T) {
	expectOf(t, (*collector).macOS, map[string]string{
		"System/Library/CoreServices/SystemVersion.plist": `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0"><dict>
	<key>ProductBuildVersion</key><string>23C71</string> <key>ProductName</key><string>macOS</string> <key>ProductVersion</key><string>14.2.1</string>
</dict></plist>`,
		"bin/sysctl":          "case $2 in hw.memsize) echo 17179869184;; hw.model) echo Mac14,3;; vm.swapusage) echo 'total = 2048.00M  used = 1.00M';; *) exit 1;; esac",
		"bin/system_profiler": "echo '      Model Name: Mac mini'; echo '      Chipset Model: Apple M2'",
	}, "os os_family osrelease osrelease_info osfullname osfinger osbuild init mem_total swap_total cpu_flags productname virtual model_name gpus",
		"MacOS|MacOS|14.2.1|(14, 2, 1)|macOS 14.2.1|macOS 14.2.1-14|23C71|launchd|16384|2048|[]|Mac14,3|physical|Mac mini|[{'vendor': 'apple', 'model': 'M2'}]")
}
