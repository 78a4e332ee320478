package grains

import (
	"cmp"
	"encoding/binary"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/value"
)

// distro is an operating system under the names that formulas key their settings by.
type distro struct{ os, family, fullName, release, codename string }

func (c *collector) distribution(cpuArch string) {
	info := fields(cmp.Or(c.read("/etc/os-release"), c.read("/usr/lib/os-release")), "=")
	lsb := fields(c.read("/etc/lsb-release"), "=")
	if lsb["DISTRIB_ID"] == "" {
		lsb["DISTRIB_ID"], lsb["DISTRIB_RELEASE"] = info["NAME"], info["VERSION_ID"]
		lsb["DISTRIB_CODENAME"] = codenameOf(info)
	}
	for _, part := range []string{"id", "release", "codename", "description"} {
		c.setText("lsb_distrib_"+part, lsb["DISTRIB_"+strings.ToUpper(part)])
	}
	d := distro{
		fullName: cmp.Or(info["NAME"], lsb["DISTRIB_ID"], "Linux"),
		release:  cmp.Or(lsb["DISTRIB_RELEASE"], info["VERSION_ID"], info["BUILD_ID"]),
		codename: lsb["DISTRIB_CODENAME"],
	}
	d.os = osName(d.fullName)
	c.applyQuirks(&d, info)
	d.family = family(d.os, strings.Fields(info["ID_LIKE"]))
	c.release(d)
	c.SetLazy("osarch", func() value.Value {
		if d.family == "Debian" {
			return cmp.Or(c.debianArch(), cpuArch)
		}
		return cpuArch
	})
}

// codenameOf falls back, as Salt does, on the pretty name of a release that has no codename.
func codenameOf(info map[string]string) string {
	if codename, ok := info["VERSION_CODENAME"]; ok {
		return codename
	}
	if id := info["ID"]; id == "rocky" || id == "almalinux" {
		return inBrackets(info["PRETTY_NAME"])
	}
	return info["PRETTY_NAME"]
}

func (c *collector) applyQuirks(d *distro, info map[string]string) {
	switch {
	case containsAny(info["CPE_NAME"], ":suse:", ":opensuse:"):
		d.os = "SUSE"
		if d.fullName == "openSUSE Leap" {
			d.fullName = "Leap"
		}
	case strings.Contains(d.codename, "Red Hat"):
		d.codename = inBrackets(info["VERSION"])
	case containsAny(d.codename, "CentOS Linux 7", "CentOS Linux 8"):
		// Only this file has the minor version: "CentOS Linux release 7.9.2009 (Core)".
		if _, rest, ok := strings.Cut(c.read("/etc/centos-release"), "release "); ok {
			d.release, _, _ = strings.Cut(rest, " ")
		}
	case d.release == "" && d.os == "Debian": // testing and unstable have no number
		d.release = c.read("/etc/debian_version")
	}
}

func (c *collector) release(d distro) {
	c.Set("os", d.os)
	c.Set("os_family", d.family)
	c.Set("osfullname", d.fullName)
	c.Set("oscodename", d.codename)
	c.Set("osrelease", d.release)
	if d.release == "" {
		return
	}
	var parts value.Tuple
	for part := range strings.SplitSeq(d.release, ".") {
		if n, err := strconv.Atoi(part); err == nil {
			parts = append(parts, n)
		} else {
			parts = append(parts, part)
		}
	}
	c.Set("osrelease_info", parts)
	if major, ok := parts[0].(int); ok {
		c.Set("osmajorrelease", major)
	}
	switch d.os {
	case "Debian", "Raspbian":
		c.Set("osfinger", d.os+"-"+value.Str(parts[0]))
	case "Ubuntu", "Pop":
		c.Set("osfinger", d.fullName+"-"+d.release)
	default:
		c.Set("osfinger", d.fullName+"-"+value.Str(parts[0]))
	}
}

// osName shortens a distribution's full name to its `os` grain.
func osName(fullName string) string {
	for _, known := range [][2]string{
		{"Red Hat Enterprise", "RedHat"}, {"Oracle Linux", "OEL"}, {"Enterprise Linux", "OEL"}, {"Amazon", "Amazon"},
		{"Rocky", "Rocky"}, {"AlmaLinux", "AlmaLinux"}, {"CloudLinux", "CloudLinux"}, {"Scientific", "ScientificLinux"},
		{"Alibaba Cloud", "Alinux"}, {"Fedora Remix", "Fedora"}, {"SLES Expanded", "RES"}, {"SLES", "SUSE"},
		{"Linux Mint", "Mint"}, {"Pop!_OS", "Pop"}, {"Univention", "Univention"}, {"Gentoo", "Gentoo"}, {"void", "Void"},
		{"Astra Linux (Orel)", "AstraLinuxCE"}, {"Astra Linux (Smolensk)", "AstraLinuxSE"},
	} {
		if strings.HasPrefix(fullName, known[0]) {
			return known[1]
		}
	}
	return strings.ReplaceAll(strings.ReplaceAll(fullName, " GNU/Linux", ""), " Linux", "")
}

// family knows the distributions whose os-release does not say what they are like.
func family(os string, like []string) string {
	isLike := func(ids ...string) bool {
		return slices.ContainsFunc(like, func(id string) bool { return slices.Contains(ids, id) })
	}
	among := func(names ...string) bool { return slices.Contains(names, os) }
	switch {
	case isLike("debian", "ubuntu") || among("Ubuntu", "Mint", "Raspbian", "Devuan", "Kali", "Deepin", "Univention", "Cumulus"):
		return "Debian"
	case isLike("rhel", "fedora", "centos") ||
		among("Fedora", "CentOS", "Amazon", "OEL", "ScientificLinux", "RES", "XCP-ng", "XenServer", "ALT", "VMware Photon OS"):
		return "RedHat"
	case isLike("suse", "opensuse") || among("SUSE", "SLED", "openSUSE"):
		return "Suse"
	case isLike("arch") || among("Manjaro", "Arch ARM"):
		return "Arch"
	case among("Funtoo"):
		return "Gentoo"
	}
	return os
}

func inBrackets(text string) string {
	_, text, _ = strings.Cut(text, "(")
	text, _, _ = strings.Cut(text, ")")
	return text
}

// debianArch takes the common answers from dpkg's ELF header, which saves starting it.
func (c *collector) debianArch() string {
	const machineAt, amd64, arm64 = 18, 62, 183
	if dpkg, err := os.Open(c.root + "/usr/bin/dpkg"); err == nil {
		defer dpkg.Close()
		var header [machineAt + 2]byte
		if _, err := io.ReadFull(dpkg, header[:]); err == nil && string(header[:5]) == "\x7fELF\x02" {
			switch binary.LittleEndian.Uint16(header[machineAt:]) {
			case amd64:
				return "amd64"
			case arm64:
				return "arm64"
			}
		}
	}
	return c.run("dpkg", "--print-architecture")
}
