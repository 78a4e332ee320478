package grains

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/value"
)

// kernel is what uname reports.
type kernel struct{ name, node, release, version, arch string }

func (c *collector) system() {
	k := currentKernel()
	c.Set("kernel", k.name)
	c.Set("nodename", k.node)
	c.Set("kernelrelease", k.release)
	c.Set("kernelversion", k.version)
	c.Set("cpuarch", k.arch)
	if k.name != "Linux" && c.root == "" {
		c.otherSystem(k)
		return
	}
	c.distribution(k.arch)
	c.SetLazy("kernelparams", c.kernelParams)
	c.SetLazy("init", func() value.Value { return c.initSystem() })
	c.SetLazy("machine_id", func() value.Value { return cmp.Or(c.read("/etc/machine-id"), c.read("/var/lib/dbus/machine-id")) })
	c.SetLazy("transactional", func() value.Value { return c.installed("transactional-update") })
	if c.installed("systemctl") && c.installed("localectl") {
		c.SetLazy("systemd", c.systemd)
	}
	if c.installed("selinuxenabled") {
		c.SetLazy("selinux", c.selinux)
	}
	c.Set("ps", "ps -efHww")
	c.hardware()
	c.virtualisation()
	c.storage()
}

// proxy keeps a top file from taking a device for the host that its proxy runs on.
func (c *collector) proxy() {
	for _, name := range []string{"kernel", "kernelrelease", "kernelversion", "os", "os_family", "osfullname", "osrelease"} {
		c.Set(name, "proxy")
	}
	k := currentKernel()
	c.Set("nodename", k.node)
	c.Set("cpuarch", k.arch)
}

func (c *collector) kernelParams() value.Value {
	words, _ := proc.Split(c.read("/proc/cmdline"))
	params := value.NewList()
	for _, word := range words {
		if parts := strings.Split(word, "="); len(parts) == 2 {
			params.Append(value.Tuple{parts[0], parts[1]})
		} else {
			params.Append(value.Tuple{parts[0], nil})
		}
	}
	return params
}

func (c *collector) initSystem() string {
	if c.exists("/run/systemd/system") {
		return "systemd"
	}
	words := strings.Fields(strings.ReplaceAll(c.read("/proc/1/cmdline"), "\x00", " "))
	if len(words) > 0 && (words[0] == "init" || strings.HasSuffix(words[0], "bin/init")) {
		program := strings.ToLower(cmp.Or(c.read(words[0]), c.read("/sbin/init")))
		for _, name := range []string{"systemd", "sysvinit", "upstart"} {
			if strings.Contains(program, name) {
				return name
			}
		}
	}
	for _, word := range words {
		if name := path.Base(word); slices.Contains([]string{"supervisord", "dumb-init", "tini", "runit"}, name) {
			return name
		} else if name == "my_init" {
			return "runit"
		}
	}
	return "unknown"
}

func (c *collector) systemd() value.Value {
	heading, features, _ := strings.Cut(c.run("systemctl", "--version"), "\n")
	release := "UNDEFINED"
	if words := strings.Fields(heading); len(words) > 1 {
		release = words[1]
	}
	return value.DictOf("version", release, "features", features)
}

func (c *collector) selinux() value.Value {
	switch c.read("/sys/fs/selinux/enforce") {
	case "1":
		return value.DictOf("enabled", true, "enforced", "Enforcing")
	case "0":
		return value.DictOf("enabled", true, "enforced", "Permissive")
	}
	return value.DictOf("enabled", false, "enforced", "Disabled")
}
