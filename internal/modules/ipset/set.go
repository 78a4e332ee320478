package ipset

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/value"
)

// Set is one set as it was when it was opened, under what a dry run has assumed.
type Set struct {
	Exists bool

	host    *machine.View
	name    string
	members map[string]bool // as ipset lists them, and false for those that a dry run has removed
	emptied bool            // by a dry run, so that the kernel is not to be asked
}

func ipset(args ...string) proc.Command { return proc.Tool(append([]string{"ipset"}, args...)...) }

func says(err error, phrase string) bool {
	exit, ok := errors.AsType[*proc.ExitError](err)
	return ok && strings.Contains(exit.Stderr, phrase)
}

// Open reads a set, which need not exist.
func Open(ctx context.Context, host *machine.View, name string) (Set, error) {
	s := Set{host: host, name: name, members: map[string]bool{}}
	return machine.Known(host, s.fact(), func() (Set, error) {
		if err := cmp.Or(machine.Word("a set's name", name), machine.Need(ctx, "ipset")); err != nil {
			return s, err
		}
		listing, err := ipset("save", name).Output(ctx)
		if says(err, "does not exist") {
			return s, nil
		}
		for line := range strings.Lines(listing) {
			if words := strings.Fields(line); len(words) > 2 && words[0] == "add" {
				s.members[words[2]] = true
			}
		}
		s.Exists = true
		return s, err
	})
}

func (s Set) fact() string { return "ipset " + s.name }

// Require returns an error unless the set exists.
func (s Set) Require() error {
	if !s.Exists {
		return errors.New("there is no set " + s.name + ": ipset.set_present makes one")
	}
	return nil
}

// empty is the effect of a command after which the set has no members.
func (s Set) empty(exists bool, args ...string) machine.Effect {
	s.Exists, s.members, s.emptied = exists, map[string]bool{}, true
	return s.host.Change(s.fact(), s, ipset(args...).Do)
}

// Flush removes every member.
func (s Set) Flush() machine.Effect { return s.empty(true, "flush", s.name) }

// Destroy removes the set.
func (s Set) Destroy() machine.Effect { return s.empty(false, "destroy", s.name) }

// Kind describes a set to create.
type Kind struct {
	Type    string      `arg:"set_type,required" doc:"Such as hash:ip, hash:net or bitmap:port."`
	Family  string      `arg:"family" default:"ipv4" doc:"ipv4 or ipv6."`
	Comment bool        `arg:"comment" doc:"Let entries have comments."`
	Options *value.Dict `arg:",extra" doc:"Options of ipset create, such as range, timeout, maxelem and counters."`
}

// Create adds the set.
func (s Set) Create(k Kind) (machine.Effect, error) {
	family, known := map[string]string{"ipv4": "inet", "ip4": "inet", "ipv6": "inet6", "ip6": "inet6"}[k.Family]
	if !known {
		return nil, errors.New("the family is ipv4 or ipv6, not " + k.Family)
	}
	args := []string{"create", s.name, k.Type}
	if strings.HasPrefix(k.Type, "hash:") && k.Type != "hash:mac" {
		args = append(args, "family", family)
	}
	if k.Comment {
		args = append(args, "comment")
	}
	return s.empty(true, append(args, optionWords(k.Options, nil)...)...), machine.Word("a type of set", k.Type)
}

// optionWords gives the words for options, less those that are among given.
func optionWords(options *value.Dict, given []string) (words []string) {
	for _, name := range options.Names() {
		switch setting := options.Get(name); {
		case slices.Contains(given, name) || setting == false:
		case setting == nil || setting == true:
			words = append(words, name)
		default:
			words = append(words, name, value.Str(setting))
		}
	}
	return words
}

// Entry is a member, followed by the words of its options.
type Entry []string

// UnmarshalValue reads a text such as `10.0.0.1 timeout 60 comment "the office"`.
func (e *Entry) UnmarshalValue(v value.Value) (err error) {
	if *e, err = proc.Split(value.Str(v)); err != nil || len(*e) == 0 || machine.Word("", (*e)[0]) != nil {
		return errors.New("must be a member of a set, such as 10.0.0.1, and then any options")
	}
	return nil
}

// Has reports whether the set holds an entry, in whatever spelling, or a network that covers it.
func (s Set) Has(ctx context.Context, entry Entry) (bool, error) {
	if held, known := s.members[entry[0]]; known || s.emptied || !s.Exists {
		return held, nil
	}
	err := ipset("test", s.name, entry[0]).Do(ctx)
	if says(err, "is NOT in set") {
		return false, nil
	}
	return err == nil, err
}

// Change adds entries, with options unless they have their own, or else deletes them.
func (s Set) Change(add bool, entries []Entry, options *value.Dict) machine.Effect {
	s.members = maps.Clone(s.members)
	var commands machine.Effects
	for _, entry := range entries {
		s.members[entry[0]] = add
		args := []string{"del", s.name, entry[0]}
		if add {
			args = slices.Concat([]string{"add", "-exist", s.name}, entry, optionWords(options, entry[1:]))
		}
		commands = append(commands, machine.Run(ipset(args...)))
	}
	return s.host.Change(s.fact(), s, commands.Apply)
}
