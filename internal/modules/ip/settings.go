package ip

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/value"
)

// settings are a state's keywords. They remember which were read, and what was wrong with those.
type settings struct {
	given *value.Dict
	read  map[string]bool
	err   error
}

func newSettings(given *value.Dict) *settings {
	return &settings{given: given.Clone(), read: map[string]bool{}}
}

func (s *settings) fail(format string, args ...any) {
	s.err = errors.Join(s.err, fmt.Errorf(format, args...))
}

// unread names the keywords that had no effect.
func (s *settings) unread() []string {
	return slices.DeleteFunc(s.given.Names(), func(key string) bool { return s.read[key] })
}

// items returns the item or items of the first of keys that is given.
func (s *settings) items(keys ...string) (items []string) {
	for _, key := range slices.Backward(keys) {
		s.read[key] = true
		if given := s.given.Get(key); given != nil && given != "" {
			items = nil
			for _, item := range value.Listed(given) {
				items = append(items, value.Str(item))
			}
		}
	}
	s.err = errors.Join(s.err, machine.OneLine(items...))
	return items
}

func (s *settings) text(keys ...string) string { return strings.Join(s.items(keys...), " ") }

// checked is text, which must be of a form.
func (s *settings) checked(f form, keys ...string) string {
	text := s.text(keys...)
	if text != "" && f.fits != nil && !f.fits(text) {
		s.fail("%s must be %s, not '%s'", keys[slices.IndexFunc(keys, func(key string) bool { return s.given.Has(key) })], f.name, text)
	}
	return text
}

func (s *settings) require(key, forWhat string) string {
	text := s.text(key)
	if text == "" {
		s.fail("%s needs %s", forWhat, key)
	}
	return text
}

// flag spells a yes or a no, and is "" if it is not given.
func (s *settings) flag(key, yes, no string) string {
	switch text := strings.ToLower(strings.Trim(s.text(key), `"'`)); text {
	case "":
		return ""
	case "yes", "on", "true", "1":
		return yes
	case "no", "off", "false", "0":
		return no
	default:
		s.fail("%s must be yes or no, not '%s'", key, text)
		return ""
	}
}

func (s *settings) yesNo(key string) string { return s.flag(key, "yes", "no") }
func (s *settings) isSet(key string) bool   { return s.yesNo(key) == "yes" }

// form is what a setting must look like. The zero form is anything.
type form struct {
	name string
	fits func(string) bool
}

func oneOf(choices ...string) form {
	return form{"one of " + strings.Join(choices, ", "), func(text string) bool { return slices.Contains(choices, text) }}
}

func integer() form {
	return form{"a whole number", func(text string) bool { _, err := strconv.Atoi(text); return err == nil }}
}

func hardware() form {
	return form{"a hardware address", func(text string) bool { _, err := net.ParseMAC(text); return err == nil }}
}

// versionOf returns 4 or 6 for an address, which may have the length of a prefix, and otherwise 0.
func versionOf(text string) int {
	address, err := netip.ParseAddr(text)
	if prefix, prefixErr := netip.ParsePrefix(text); prefixErr == nil {
		address, err = prefix.Addr(), nil
	}
	switch {
	case err != nil:
		return 0
	case address.Is4():
		return 4
	}
	return 6
}

func address(version int) form {
	return form{fmt.Sprintf("an IPv%d address", version), func(text string) bool { return versionOf(text) == version }}
}

func netmask(version int) form {
	return form{"a netmask or the length of a prefix", func(text string) bool {
		if bits, err := strconv.Atoi(text); err == nil {
			return bits >= 0 && (bits <= 32 || version == 6 && bits <= 128)
		}
		_, bits := net.IPMask(net.ParseIP(text).To4()).Size()
		return version == 4 && bits == 32
	}}
}

// option is a name and its value in a file.
type option struct{ name, text string }

type options []option

// add passes over an empty text.
func (o *options) add(name, text string) {
	if text != "" {
		*o = append(*o, option{name, text})
	}
}

// each writes every option by a format that takes its name and its value.
func (o options) each(format string) (texts []string) {
	for _, option := range o {
		texts = append(texts, fmt.Sprintf(format, option.name, option.text))
	}
	return texts
}

// link returns the settings for ethtool, by its own names. More are put between the link's and the offloads.
func (s *settings) link(more ...option) (o options) {
	o.add("autoneg", s.flag("autoneg", "on", "off"))
	o.add("duplex", s.checked(oneOf("full", "half"), "duplex"))
	o.add("speed", s.checked(integer(), "speed"))
	for _, extra := range more {
		o.add(extra.name, extra.text)
	}
	for _, offload := range []string{"rx", "tx", "sg", "tso", "ufo", "gso", "gro", "lro"} {
		o.add(offload, s.flag(offload, "on", "off"))
	}
	return o
}
