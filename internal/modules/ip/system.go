package ip

import (
	"cmp"
	"context"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/host/services"
	"github.com/brine-project/brine/internal/value"
)

const redHatFile = "/etc/sysconfig/network"

// Applying says how settings come into effect.
type Applying struct {
	ApplyHostname bool `arg:"apply_hostname,keyword" doc:"Also give the running host the name in hostname."`
	RequireReboot bool `arg:"require_reboot,keyword" doc:"Leave the network running as it is until the next boot."`
}

// Restart returns what it takes to put the files into effect.
func (h Host) Restart(a Applying) machine.Effects {
	unit := "network"
	if major, _ := h.grains.Get("osmajorrelease").(int); h.debian() {
		unit = "networking"
	} else if major >= 8 {
		unit = "NetworkManager"
	}
	if a.RequireReboot {
		return nil
	}
	return machine.Effects{services.Action{Manager: h.Services, Verb: services.Restart, Name: unit}}
}

func hostName() form {
	return form{"a host's name", regexp.MustCompile(`^["']?\w[\w.-]*["']?$`).MatchString}
}

// System revises the settings that are not of one interface.
func (h Host) System(given *value.Dict, a Applying) (Revision, error) {
	s := newSettings(nil)
	for _, key := range given.Names() {
		s.given.Set(strings.ToLower(key), given.Get(key))
	}
	revise := h.redHatSystem
	if h.debian() {
		revise = h.debianSystem
	}
	r, err := revise(s, a)
	if name := strings.Trim(s.checked(hostName(), "hostname"), `"'`); a.ApplyHostname && name != "" && len(r.Effects) > 0 {
		r.Effects = append(r.Effects, machine.Do(func(ctx context.Context) error { return Rename(ctx, h.View, name) }))
	}
	r.Unused = append(r.Unused, s.unread()...)
	return r, cmp.Or(s.err, err)
}

func (h Host) redHatSystem(s *settings, _ Applying) (Revision, error) {
	file, err := h.View.Read(h.View.Path(redHatFile))
	retain, quote := s.isSet("retain_settings"), ""
	if !s.given.Has("enabled") && slices.ContainsFunc(file.Lines, func(line string) bool { return strings.HasPrefix(line, `NETWORKING="`) }) {
		quote = `"`
	}
	edited := *file
	if edited.Lines = slices.Clone(file.Lines); !retain {
		edited.Lines = nil
	}
	set := func(variable, text, quote string) {
		if text = strings.Trim(text, `"'`); text != "" {
			edited.SetVariable(variable, quote+text+quote)
		}
	}
	networking, _ := file.Variable("NETWORKING")
	name, _ := file.Variable("HOSTNAME")
	plain := form{"one plain word", regexp.MustCompile(`^["']?[\w.:%-]+["']?$`).MatchString}
	set("NETWORKING", cmp.Or(s.yesNo("enabled"), networking, "yes"), quote)
	set("NETWORKING_IPV6", s.checked(plain, "networking_ipv6"), quote)
	set("HOSTNAME", cmp.Or(s.text("hostname"), name), quote)
	for key := range strings.FieldsSeq("gateway gatewaydev nisdomain networkdelay devtimeout") {
		set(strings.ToUpper(key), s.checked(plain, key), quote)
	}
	set("NOZEROCONF", s.yesNo("nozeroconf"), quote)
	set("IPV6INIT", s.flag("enable_ipv6", "yes", ""), `"`)
	set("IPV6_DEFAULTGW", s.checked(plain, "ipv6gateway"), `"`)
	r, replaceErr := h.replace(redHatFile, 0o644, edited.Lines)
	return r, cmp.Or(err, replaceErr)
}

// debianSystem lists settings as Red Hat's one file would, though three files hold them.
func (h Host) debianSystem(s *settings, a Applying) (r Revision, _ error) {
	defaults, defaultsErr := h.View.Read(h.View.Path("/etc/default/networking"))
	named, nameErr := h.View.Read(h.View.Path("/etc/hostname"))
	resolver, resolverErr := h.View.Read(h.View.Path("/etc/resolv.conf"))
	describe := func() []string {
		var o options
		networking, _ := defaults.Variable("CONFIGURE_INTERFACES")
		o.add("NETWORKING", networking)
		o.add("HOSTNAME", strings.Join(named.Lines, " "))
		o.add("DOMAIN", directive(resolver, "domain", ""))
		o.add("SEARCH", directive(resolver, "search", ""))
		return o.each("%s=%s")
	}
	r.Old = describe()
	if current, _ := defaults.Variable("CONFIGURE_INTERFACES"); cmp.Or(s.yesNo("enabled"), current) != current {
		defaults.SetVariable("CONFIGURE_INTERFACES", s.yesNo("enabled"))
	}
	name := s.text("hostname")
	short, domain, _ := strings.Cut(name, ".")
	if current := strings.Join(named.Lines, " "); a.ApplyHostname && name != "" {
		named.Lines = []string{name}
	} else if name != "" && current != name && current != short {
		r.Unused = []string{"hostname, without apply_hostname,"}
	}
	directive(resolver, "domain", domain)
	directive(resolver, "search", s.text("search"))
	r.New, r.Effects = describe(), slices.Concat(defaults.Save(), named.Save(), resolver.Save())
	return r, cmp.Or(defaultsErr, nameErr, resolverErr)
}

// directive returns what a line of resolv.conf says, and then makes it say wanted, unless that is "".
func directive(file *machine.File, name, wanted string) (current string) {
	is := func(line string) bool {
		words := strings.Fields(line)
		return len(words) > 1 && words[0] == name
	}
	if at := slices.IndexFunc(file.Lines, is); at >= 0 {
		current = strings.Join(strings.Fields(file.Lines[at])[1:], " ")
	}
	switch line := name + " " + wanted; {
	case wanted == "" || wanted == current:
	case current == "" && name == "domain": // of domain and search the later one counts, and that is to be search
		file.Lines = slices.Insert(file.Lines, 0, line)
	default:
		file.Put(is, line)
	}
	return current
}

// Rename gives the running host a name, and puts it in place of the old one in the system's files.
func Rename(ctx context.Context, host *machine.View, name string) error {
	s := newSettings(value.DictOf("hostname", name))
	s.require("hostname", "renaming")
	s.checked(hostName(), "hostname")
	old, err := os.Hostname()
	hosts, hostsErr := host.Read(host.Path("/etc/hosts"))
	named, nameErr := host.Read(host.Path("/etc/hostname"))
	redHat, redHatErr := host.Read(host.Path(redHatFile))
	if err = cmp.Or(s.err, err, hostsErr, nameErr); err != nil {
		return err
	}
	for i, line := range hosts.Lines {
		if words := strings.Fields(line); old != name && old != "localhost" && slices.Contains(words, old) && words[0][0] != '#' {
			words[slices.Index(words, old)] = name
			hosts.Lines[i] = strings.Join(words, "\t")
		}
	}
	named.Lines = []string{name}
	effects := slices.Concat(machine.Effects{machine.Run(proc.Tool("hostname", name))}, hosts.Save(), named.Save())
	if current, has := redHat.Variable("HOSTNAME"); redHatErr == nil && has && current != name { // on SUSE it is a folder
		redHat.SetVariable("HOSTNAME", name)
		effects = append(effects, redHat.Save()...)
	}
	return effects.Apply(ctx)
}
