//go:build unix

package grains

import (
	"cmp"
	"strconv"
	"strings"
	"sync"

	"github.com/brine-project/brine/internal/value"
)

func (c *collector) sysctl(name string) string { return c.run("sysctl", "-n", name) }

// setSysctl makes a grain of a kernel's number, divided by unit.
func (c *collector) setSysctl(grain, name string, unit int) {
	c.SetLazy(grain, func() value.Value {
		n, _ := strconv.Atoi(c.sysctl(name))
		return n / unit
	})
}

// bsd gives the grains that FreeBSD and macOS come by in the same way.
func (c *collector) bsd(d distro, k kernel) {
	c.release(d)
	c.Delete("oscodename")
	c.Set("osarch", k.arch)
	c.Set("ps", "ps auxwww")
	c.setSysctl("num_cpus", "hw.ncpu", 1)
}

func (c *collector) freeBSD(k kernel) {
	// In a jail, and between a kernel's updates, the userland has a version of its own.
	release, _, _ := strings.Cut(cmp.Or(c.run("freebsd-version", "-u"), k.release), "-")
	c.bsd(distro{os: "FreeBSD", family: "FreeBSD", fullName: "FreeBSD", release: release}, k)
	c.setSysctl("mem_total", "hw.physmem", 1<<20)
	c.setSysctl("swap_total", "vm.swap_total", 1<<20)
	c.SetLazy("cpu_model", func() value.Value { return c.sysctl("hw.model") })
	c.SetLazy("cpu_flags", func() value.Value { return value.Strings(bootFeatures(c.read("/var/run/dmesg.boot"))) })
	c.SetLazy("machine_id", func() value.Value { return c.read("/etc/machine-id") })
	c.Update(value.DictOf("gpus", value.NewList(), "num_gpus", 0))
	loader := sync.OnceValue(func() map[string]string { return fields(c.run("kenv"), "=") })
	for _, source := range [][2]string{
		{"biosversion", "bios.version"}, {"biosvendor", "bios.vendor"}, {"biosreleasedate", "bios.reldate"}, {"manufacturer", "system.maker"},
		{"productname", "system.product"}, {"serialnumber", "system.serial"}, {"uuid", "system.uuid"},
	} {
		c.SetLazy(source[0], func() value.Value { return loader()["smbios."+source[1]] })
	}
	c.SetLazy("virtual", func() value.Value { return guestOf(c.sysctl("kern.vm_guest"), loader()["smbios.system.maker"]) })
	if c.sysctl("security.jail.jailed") == "1" {
		c.Set("virtual_subtype", "jail")
	}
	c.pools(c.exists("/dev/zfs"))
}

// bootFeatures reads the indented lines under the last "CPU: " of the boot messages, such as "  Features2=0x1<SSE3,AVX>".
func bootFeatures(messages string) (flags []string) {
	at := strings.LastIndex("\n"+messages, "\nCPU: ")
	if at < 0 {
		return nil
	}
	_, details, _ := strings.Cut(messages[at:], "\n")
	for line := range strings.Lines(details) {
		if line[0] != ' ' {
			break
		}
		if name, list, ok := strings.Cut(strings.TrimSpace(line), "<"); ok && strings.Contains(name, "Features") {
			flags = append(flags, strings.Split(strings.TrimSuffix(list, ">"), ",")...)
		}
	}
	return flags
}

// guestOf gives Salt's name for what the kernel has found itself to run under.
func guestOf(hypervisor, maker string) string {
	switch {
	case hypervisor == "" || hypervisor == "none":
		return "physical"
	case strings.HasPrefix(maker, "Amazon EC2"):
		return "Nitro"
	case strings.HasPrefix(maker, "OpenStack"):
		return "OpenStack"
	}
	names := map[string]string{"generic": "virtual", "hv": "VirtualPC", "vmware": "VMware", "vbox": "VirtualBox", "parallels": "Parallels"}
	return cmp.Or(names[hypervisor], hypervisor)
}
