//go:build unix

package grains

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"sync"

	"github.com/brine-project/brine/internal/host/plist"
	"github.com/brine-project/brine/internal/value"
)

func (c *collector) macOS(k kernel) {
	product, _ := plist.Dict(context.Background(), c.read("/System/Library/CoreServices/SystemVersion.plist")) // what sw_vers prints
	release := product.Text("ProductVersion")
	c.bsd(distro{os: "MacOS", family: "MacOS", fullName: product.Text("ProductName") + " " + release, release: release}, k)
	c.Update(value.DictOf("osbuild", product.Text("ProductBuildVersion"), "init", "launchd", "manufacturer", "Apple Inc."))
	c.setSysctl("mem_total", "hw.memsize", 1<<20)
	c.SetLazy("swap_total", func() value.Value { // such as "total = 2048.00M  used = ..."
		whole, _, _ := strings.Cut(strings.TrimPrefix(c.sysctl("vm.swapusage"), "total = "), ".")
		megabytes, _ := strconv.Atoi(whole)
		return megabytes
	})
	c.SetLazy("cpu_model", func() value.Value { return c.sysctl("machdep.cpu.brand_string") })
	c.SetLazy("cpu_flags", func() value.Value { return value.Strings(strings.Fields(c.sysctl("machdep.cpu.features"))) })
	c.SetLazy("productname", func() value.Value { return c.sysctl("hw.model") })
	c.SetLazy("virtual", c.macHypervisor)
	hardware := sync.OnceValue(func() map[string]string { return fields(c.run("system_profiler", "SPHardwareDataType"), ":") })
	c.SetLazy("model_name", func() value.Value { return hardware()["Model Name"] })
	c.SetLazy("system_serialnumber", func() value.Value { return hardware()["Serial Number (system)"] })
	c.SetLazy("boot_rom_version", func() value.Value {
		return cmp.Or(hardware()["Boot ROM Version"], hardware()["System Firmware Version"])
	})
	c.setGPUs(c.macGPUs)
	c.pools(false)
}

func (c *collector) macHypervisor() value.Value {
	model := c.sysctl("hw.model")
	for _, name := range []string{"VMware", "Parallels", "VirtualBox"} {
		if strings.Contains(model, name) {
			return name
		}
	}
	if c.sysctl("kern.hv_vmm_present") == "1" {
		return "virtual"
	}
	return "physical"
}

func (c *collector) macGPUs() *value.List {
	gpus := value.NewList()
	for _, chipset := range linesAfter(c.run("system_profiler", "SPDisplaysDataType"), "Chipset Model: ").Items {
		vendor, model, _ := strings.Cut(value.Str(chipset), " ")
		gpus.Append(value.DictOf("vendor", strings.ToLower(vendor), "model", model))
	}
	return gpus
}
