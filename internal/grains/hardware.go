package grains

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/brine-project/brine/internal/value"
)

const dmi = "/sys/class/dmi/id/"

func (c *collector) hardware() {
	c.processors()
	memory := sync.OnceValue(func() map[string]string { return fields(c.read("/proc/meminfo"), ":") })
	megabytes := func(key string) func() value.Value {
		return func() value.Value {
			kilobytes, _ := strconv.Atoi(strings.TrimSuffix(memory()[key], " kB"))
			return kilobytes / 1024
		}
	}
	c.SetLazy("mem_total", megabytes("MemTotal"))
	c.SetLazy("swap_total", megabytes("SwapTotal"))
	c.setGPUs(c.gpus)
	c.SetLazy("efi", func() value.Value { return c.exists("/sys/firmware/efi/efivars") || c.exists("/sys/firmware/efi/vars") })
	c.SetLazy("efi-secure-boot", func() value.Value {
		variables := append(c.glob("/sys/firmware/efi/efivars/SecureBoot-*"), c.glob("/sys/firmware/efi/vars/SecureBoot-*/data")...)
		return len(variables) > 0 && strings.HasSuffix(c.read(variables[0]), "\x01")
	})
	c.firmware()
}

func (c *collector) processors() {
	text := sync.OnceValue(func() string { return c.read("/proc/cpuinfo") })
	cpu := sync.OnceValue(func() map[string]string { return fields(text(), ":") })
	c.SetLazy("num_cpus", func() value.Value {
		if n, err := strconv.Atoi(cpu()["# processors"]); err == nil { // s390
			return n
		}
		return strings.Count("\n"+text(), "\nprocessor")
	})
	c.SetLazy("cpu_model", func() value.Value {
		return cmp.Or(cpu()["model name"], cpu()["cpu"], cpu()["Processor"], cpu()["vendor_id"], "Unknown")
	})
	c.SetLazy("cpu_flags", func() value.Value {
		return value.Strings(strings.Fields(cmp.Or(cpu()["flags"], cpu()["Features"])))
	})
}

func (c *collector) firmware() {
	if c.exists(dmi) {
		for _, source := range [][2]string{
			{"biosversion", "bios_version"}, {"biosvendor", "bios_vendor"}, {"biosreleasedate", "bios_date"},
			{"boardname", "board_name"}, {"productname", "product_name"}, {"manufacturer", "sys_vendor"},
			{"serialnumber", "product_serial"},
		} {
			c.SetLazy(source[0], func() value.Value { return c.read(dmi + source[1]) })
		}
		c.SetLazy("uuid", func() value.Value { return strings.ToLower(c.read(dmi + "product_uuid")) })
		return
	}
	const tree = "/proc/device-tree/"
	if model := c.read(tree + "model"); model != "" {
		if maker, product, ok := strings.Cut(model, ","); ok {
			c.Set("manufacturer", maker)
			model = product
		}
		c.Set("productname", model)
		c.setText("serialnumber", cmp.Or(c.read(tree+"serial-number"), c.read(tree+"system-id")))
	}
}

func (c *collector) setGPUs(find func() *value.List) {
	gpus := sync.OnceValue(find)
	c.SetLazy("gpus", func() value.Value { return gpus() })
	c.SetLazy("num_gpus", func() value.Value { return len(gpus().Items) })
}

func (c *collector) gpus() *value.List {
	if !c.enabled("enable_lspci", true) || !c.enabled("enable_gpu_grains", true) {
		return value.NewList()
	}
	return parseGPUs(c.run("lspci", "-vmm"))
}

func parseGPUs(listing string) *value.List {
	classes := []string{"vga compatible controller", "3d controller", "display controller", "processing accelerators"}
	gpus := value.NewList()
	for record := range strings.SplitSeq(listing, "\n\n") {
		if device := fields(record, ":"); slices.Contains(classes, strings.ToLower(device["Class"])) {
			gpus.Append(value.DictOf("vendor", gpuVendor(device["Vendor"]), "model", device["Device"]))
		}
	}
	return gpus
}

func gpuVendor(company string) string {
	words := strings.FieldsFunc(strings.ToLower(company), func(r rune) bool { return !unicode.IsLetter(r) })
	for _, vendor := range []string{"nvidia", "amd", "ati", "intel", "vmware", "matrox", "aspeed"} {
		if slices.Contains(words, vendor) {
			return vendor
		}
	}
	return "unknown"
}

func (c *collector) storage() {
	c.SetLazy("disks", func() value.Value { return c.blockDevices("1") })
	c.SetLazy("ssds", func() value.Value { return c.blockDevices("0") })
	if c.exists("/proc/mdstat") {
		c.SetLazy("mdadm", c.raidDevices)
	}
	if c.installed("lvm") {
		c.SetLazy("lvm", c.logicalVolumes)
	}
	c.pools(c.exists("/sys/module/zfs") && c.installed("zpool"))
	if c.enabled("iscsi_grains", false) {
		c.Set("iscsi_iqn", linesAfter(c.read("/etc/iscsi/initiatorname.iscsi"), "InitiatorName="))
	}
	if c.enabled("nvme_grains", false) {
		c.Set("nvme_nqn", value.Strings(strings.Fields(c.read("/etc/nvme/hostnqn"))))
	}
	if c.enabled("fibre_channel_grains", false) {
		names := value.NewList()
		for _, file := range c.glob("/sys/class/fc_host/*/port_name") {
			names.Append(strings.TrimPrefix(c.read(file), "0x"))
		}
		c.Set("fc_wwn", names)
	}
}

func (c *collector) pools(zfs bool) {
	c.Set("zfs_support", zfs)
	c.Set("zfs_feature_flags", zfs) // every OpenZFS has them
	if zfs {
		c.SetLazy("zpool", func() value.Value { return value.From(fields(c.run("zpool", "list", "-H", "-o", "name,size"), "\t")) })
	}
}

// blockDevices leaves out loop and mapped devices, which have no hardware behind them.
func (c *collector) blockDevices(rotational string) *value.List {
	names := value.NewList()
	for _, dir := range c.glob("/sys/block/*") {
		if name := path.Base(dir); !c.exists("/sys/devices/virtual/block/"+name) && c.read(dir+"/queue/rotational") == rotational {
			names.Append(name)
		}
	}
	return names
}

func (c *collector) raidDevices() value.Value {
	var names []string
	for name := range fields(c.read("/proc/mdstat"), " : ") {
		if name != "Personalities" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return value.Strings(names)
}

func (c *collector) logicalVolumes() value.Value {
	groups := &value.Dict{}
	for group := range strings.FieldsSeq(c.run("lvm", "vgs", "-o", "vg_name", "--noheadings")) {
		groups.Set(group, value.Strings(strings.Fields(c.run("lvm", "lvs", "-o", "lv_name", "--noheadings", group))))
	}
	return groups
}

func linesAfter(text, prefix string) *value.List {
	found := value.NewList()
	for line := range strings.Lines(text) {
		if rest, ok := strings.CutPrefix(strings.TrimSpace(line), prefix); ok {
			found.Append(rest)
		}
	}
	return found
}
