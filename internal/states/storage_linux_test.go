//go:build integration

package states_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/modules/disk"
	"github.com/brine-project/brine/internal/modules/lvm"
)

// loopDevice attaches a new, empty image until the test ends.
func loopDevice(t *testing.T) string {
	out, err := exec.Command("sh", "-ec", `truncate -s 64M "$0"; losetup --find --show "$0"`, t.TempDir()+"/image").CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	device := strings.TrimSpace(string(out))
	t.Cleanup(func() {
		if out, err := exec.Command("losetup", "--detach", device).CombinedOutput(); err != nil {
			t.Errorf("%v\n%s", err, out)
		}
	})
	return device
}

// LVM sees only the test's own devices, and activates nothing, as the device mapper is the whole machine's.
func TestLVM(t *testing.T) {
	if !sandboxed(t) {
		return
	}
	a, b := loopDevice(t), loopDevice(t)
	confine := `cat > /etc/lvm/lvm.conf <<END
devices { global_filter = ["a|^` + a + `$|", "a|^` + b + `$|", "r|.*|"] obtain_device_list_from_udev = 0 use_devicesfile = 0 }
global { activation = 0 }
END`
	const logs = "name: logs, vgname: brinetest, zero: false"
	runInOrder(t, []example{
		{name: "physical", setup: confine, state: "lvm.pv_present {name: " + a + "}", changes: "{created: true}"},
		{name: "group", state: "lvm.vg_present {name: brinetest, devices: " + a + ", physicalextentsize: 2M}", check: "vgs -o vg_extent_size brinetest | grep 2.00m"},
		{name: "stranger", state: "lvm.vg_present {name: brinetest, devices: [" + b + "]}", refusal: "not a physical volume"},
		{name: "extended", setup: "pvcreate " + b, state: "lvm.vg_present {name: brinetest, devices: '" + a + "," + b + "'}", changes: "{" + b + ": added to brinetest}"},
		{name: "rounded up", state: "lvm.lv_present {" + logs + ", size: 9M}", check: "lvs brinetest/logs | grep 10.00m"},
		{name: "grown", state: "lvm.lv_present {" + logs + ", extents: 8}", changes: `{resized: {Output from lvresize: 'Logical volume "/dev/brinetest/logs" successfully resized.'}}`},
		{name: "shrunk", state: "lvm.lv_present {" + logs + ", size: 4}", refusal: "takes force"},
		{name: "relative", state: "lvm.lv_present {" + logs + ", size: +4M}", refusal: "not a size"},
	})
	newTestHost(t, true).calls(lvm.New(), [][2]string{
		{"version {}", `^'2\.`},
		{"lvextend {lvpath: /dev/brinetest/logs, size: +2M}", "successfully extended"},
		{"lvdisplay {}", `^\{'/dev/brinetest/logs': .*'Current Logical Extents Associated': '9'`},
		{"pvdisplay {pvname: " + b + ", real: true}", `'Volume Group Name': 'brinetest'.*'Real Physical`},
		{"vgdisplay {vgname: other}", `^\{\}$`},
	})
	runInOrder(t, []example{
		{name: "no volume", state: "lvm.lv_absent {name: logs, vgname: brinetest}", changes: `{removed: 'Logical volume "logs" successfully removed'}`},
		{name: "no group", state: "lvm.vg_absent {name: brinetest}"},
		{name: "no physical", state: "lvm.pv_absent {name: " + a + "}", changes: "{removed: true}"},
	})
}

func TestBlockDevices(t *testing.T) {
	if !sandboxed(t) {
		return
	}
	device := loopDevice(t)
	const table = `head -c 510 /dev/zero > image; printf '\125\252' >> image; truncate -s 4M image`
	runInOrder(t, []example{
		{name: "empty", state: "blockdev.formatted {name: " + device + ", fs_type: ext2, lazy_itable_init: true}", changes: "{new: ext2, old: ''}"},
		{name: "occupied", state: "blockdev.formatted {name: " + device + "}", refusal: "holds ext2"},
		{name: "partitioned", setup: table, state: "blockdev.formatted {name: '@/image'}", refusal: "holds dos"},
		{name: "forced", state: "blockdev.formatted {name: " + device + ", force: true}", changes: "{new: ext4, old: ext2}"},
		{name: "absent", state: "blockdev.formatted {name: '@/none'}", refusal: "does not exist"},
		{name: "locked", state: "blockdev.tuned {name: " + device + ", read-only: true}", changes: "{read-only: Changed from False to True}"},
		{name: "unlocked", state: "blockdev.tuned {name: " + device + ", read-write: true}", changes: "{read-write: Changed from False to True}"},
	})
	newTestHost(t, true).calls(disk.New(), [][2]string{
		{"blkid {device: " + device + "}", `'TYPE': 'ext4'`},
		{"dump {device: " + device + "}", `^\{'getro': '0', 'getsz': '131072'`},
		{"get_fstype_from_path {path: /run}", `^'tmpfs'$`},
		{"wipe {device: " + device + "}", "True"},
		{"fstype {device: " + device + "}", `^''$`},
	})
}
