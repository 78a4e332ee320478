package grains

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/value"
)

// virtualisation reads the marks that containers and hypervisors leave in files,
// where Salt asks up to four programs. Whether there is a subtype must be known at once.
func (c *collector) virtualisation() {
	kind, subtype := c.container()
	if kind == "" {
		kind, subtype = c.hypervisor()
	}
	c.setText("virtual_subtype", subtype)
	if kind == "" {
		c.SetLazy("virtual", c.unmarkedHypervisor)
		return
	}
	c.Set("virtual", kind)
	if kind == "xen" {
		c.xenVersion()
	}
}

func (c *collector) container() (kind, subtype string) {
	if c.exists("/.dockerenv") {
		return "container", "Docker"
	}
	if c.exists("/run/.containerenv") {
		return "container", "Podman"
	}
	if c.exists("/proc/vz") {
		if c.exists("/proc/vz/version") {
			return "openvzhn", ""
		}
		return "openvzve", ""
	}
	_, declared, _ := strings.Cut("\x00"+c.read("/proc/1/environ"), "\x00container=")
	declared, _, _ = strings.Cut(declared, "\x00")
	switch manager, groups := cmp.Or(declared, c.read("/run/systemd/container")), c.read("/proc/1/cgroup"); {
	case strings.HasPrefix(manager, "lxc") || strings.Contains(groups, ":/lxc/"):
		return "container", "LXC"
	case manager == "docker" || containsAny(groups, ":/docker/", ":/docker-ce/", ":/system.slice/docker"):
		return "container", "Docker"
	case manager == "podman":
		return "container", "Podman"
	case manager == "systemd-nspawn":
		return manager, ""
	case strings.Contains(groups, ":/kubepods/"):
		return "container", "kubernetes"
	}
	return "", ""
}

func (c *collector) hypervisor() (kind, subtype string) {
	product := c.read(dmi + "product_name")
	if c.read("/sys/hypervisor/type") == "xen" {
		return "xen", c.xenSubtype(product)
	}
	switch marks := product + " " + c.read(dmi+"sys_vendor") + " " + c.read(dmi+"bios_vendor"); {
	case strings.Contains(marks, "Amazon EC2") && !strings.HasSuffix(product, ".metal"):
		return "Nitro", "Amazon EC2 (" + product + ")"
	case strings.Contains(product, "Google Compute"):
		return "gce", ""
	case strings.Contains(marks, "RHEV"):
		return "kvm", "rhev"
	case strings.Contains(marks, "oVirt"):
		return "kvm", "ovirt"
	case strings.Contains(marks, "VirtualBox"):
		return "VirtualBox", ""
	case strings.Contains(marks, "VMware"):
		return "VMware", ""
	case strings.Contains(marks, "Parallels"):
		return "Parallels", ""
	case strings.Contains(marks, "BHYVE"):
		return "bhyve", ""
	case strings.Contains(marks, "Microsoft") && product == "Virtual Machine":
		return "VirtualPC", ""
	case containsAny(marks, "QEMU", "KVM", "Bochs", "OpenStack"):
		return "kvm", ""
	}
	return "", ""
}

// unmarkedHypervisor asks the processor, for machines whose firmware does not tell.
func (c *collector) unmarkedHypervisor() value.Value {
	if !strings.Contains(c.read("/proc/cpuinfo"), " hypervisor") {
		return "physical"
	}
	switch found := c.run("systemd-detect-virt", "--vm"); found {
	case "vmware":
		return "VMware"
	case "microsoft":
		return "VirtualPC"
	case "":
		if strings.Contains(c.read("/sys/devices/system/clocksource/clocksource0/available_clocksource"), "kvm") {
			return "kvm"
		}
		return "virtual"
	default:
		return found
	}
}

func (c *collector) xenSubtype(product string) string {
	switch {
	case strings.HasSuffix(c.read(dmi+"product_version"), ".amazon"):
		return "Amazon EC2"
	case strings.Contains(c.read("/proc/xen/capabilities"), "control_d"):
		return "Xen Dom0"
	case product == "HVM domU":
		return "Xen HVM DomU"
	}
	return "Xen PV DomU"
}

func (c *collector) xenVersion() {
	const dir = "/sys/hypervisor/"
	if major := c.read(dir + "version/major"); major != "" {
		minor, extra := c.read(dir+"version/minor"), c.read(dir+"version/extra")
		c.Set("virtual_hv_version", major+"."+minor+extra)
		c.Set("virtual_hv_version_info", value.NewList(major, minor, extra))
	}
	mask := c.read(dir + "properties/features")
	bits, err := strconv.ParseUint(mask, 16, 64)
	if err != nil {
		return
	}
	features := value.NewList()
	for bit, name := range []string{ // Xen's XENFEAT numbers
		"writable_page_tables", "writable_descriptor_tables", "auto_translated_physmap", "supervisor_mode_kernel",
		"pae_pgdir_above_4gb", "mmu_pt_update_preserve_ad", "", "gnttab_map_avail_bits", "hvm_callback_vector",
		"hvm_safe_pvclock", "hvm_pirqs", "dom0", "grant_map_identity", "memory_op_vnode_supported", "ARM_SMCCC_supported",
	} {
		if name != "" && bits>>bit&1 == 1 {
			features.Append(name)
		}
	}
	c.Set("virtual_hv_features", mask)
	c.Set("virtual_hv_features_list", features)
}
