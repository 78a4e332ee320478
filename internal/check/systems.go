package check

import (
	"slices"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/version"
)

// A system has the grains that all its 64-bit x86 hosts share.
type system struct{ name, os, family, fullName, release, codename, arch string }

func systems() []system {
	return []system{
		{"debian-12", "Debian", "Debian", "Debian", "12", "bookworm", "amd64"},
		{"debian-13", "Debian", "Debian", "Debian", "13", "trixie", "amd64"},
		{"ubuntu-22.04", "Ubuntu", "Debian", "Ubuntu", "22.04", "jammy", "amd64"},
		{"ubuntu-24.04", "Ubuntu", "Debian", "Ubuntu", "24.04", "noble", "amd64"},
		{"rocky-9", "Rocky", "RedHat", "Rocky Linux", "9.4", "Blue Onyx", "x86_64"},
		{"almalinux-9", "AlmaLinux", "RedHat", "AlmaLinux", "9.4", "Seafoam Ocelot", "x86_64"},
		{"rhel-9", "RedHat", "RedHat", "Red Hat Enterprise Linux", "9.4", "Plow", "x86_64"},
		{"amazon-2023", "Amazon", "RedHat", "Amazon Linux", "2023", "Amazon Linux 2023", "x86_64"},
		{"opensuse-15", "SUSE", "Suse", "Leap", "15.6", "openSUSE Leap 15.6", "x86_64"},
	}
}

// Systems names the built-in sets of grains.
func Systems() (names []string) {
	for _, s := range systems() {
		names = append(names, s.name)
	}
	return names
}

// ownGrains differ from one host to the next. They are named so that a slip for one is noticed.
const ownGrains = `id host fqdn domain nodename localhost ipv4 ipv6 fqdn_ip4 fqdn_ip6 ip_interfaces ip4_interfaces ip6_interfaces
	hwaddr_interfaces num_cpus mem_total swap_total virtual kernelrelease machine_id server_id`

func (s system) grains(a *analyst) *value.Dict {
	release := numbers(s.release)
	finger := s.fullName + "-" + value.Str(release[0])
	if s.os == "Ubuntu" {
		finger = s.fullName + "-" + s.release
	}
	grains := value.DictOf(
		"os", s.os, "os_family", s.family, "osfullname", s.fullName, "osfinger", finger, "oscodename", s.codename,
		"osrelease", s.release, "osmajorrelease", release[0], "osrelease_info", value.NewList(release...), "osarch", s.arch,
		"lsb_distrib_codename", s.codename, "lsb_distrib_release", s.release,
		"kernel", "Linux", "cpuarch", "x86_64", "init", "systemd", "shell", "/bin/sh",
		"saltversion", version.Salt, "saltversioninfo", value.NewList(numbers(version.Salt)...), "brineversion", version.Brine,
	)
	for name := range strings.FieldsSeq(ownGrains) {
		grains.Set(name, a.unknown())
	}
	return leaveOpen(grains)
}

func numbers(dotted string) (all []value.Value) {
	for part := range strings.SplitSeq(dotted, ".") {
		n, _ := strconv.Atoi(part) // the versions are our own
		all = append(all, n)
	}
	return all
}

// areWhole reports whether grains describe a host by themselves.
func areWhole(grains *value.Dict) bool { return grains.Has("os_family") && grains.Has("kernel") }

func systemsOf(req Request) (chosen []system, err error) {
	if len(req.Systems) == 0 {
		return systems()[:1], nil
	}
	if areWhole(req.Grains) {
		return nil, diag.Errorf(diag.Argument, diag.Pos{}, "the grains already say what system this is").WithHint("name no system, or give only the grains to add")
	}
	for _, name := range req.Systems {
		if !slices.Contains(Systems(), name) {
			return nil, diag.Errorf(diag.Argument, diag.Pos{}, "there is no system '%s'", name).WithHint("there are %s", strings.Join(Systems(), ", "))
		}
	}
	return slices.DeleteFunc(systems(), func(s system) bool { return !slices.Contains(req.Systems, s.name) }), nil
}

func grainsOf(req Request, s system, a *analyst) *value.Dict {
	grains := s.grains(a)
	if areWhole(req.Grains) {
		grains = value.DictOf("id", grains.Get("id"))
	}
	if grains.Update(req.Grains); req.ID != "" {
		grains.Set("id", req.ID)
	}
	return grains
}

// foreignPart returns the start of an SLS name as far as a family other than that of grains, as in salt.pkgrepo.redhat, or "".
func foreignPart(sls string, grains *value.Dict) string {
	families := []string{"arch", "debian", "freebsd", "gentoo", "macos", "openbsd", "redhat", "suse", "windows"}
	parts := strings.Split(sls, ".")
	i := slices.IndexFunc(parts, func(part string) bool {
		return slices.Contains(families, part) && !strings.EqualFold(part, grains.Text("os_family"))
	})
	return strings.Join(parts[:i+1], ".")
}
