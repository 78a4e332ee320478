package platform

import (
	_ "embed"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

//go:embed platforms.yaml
var builtInText string

var builtIn = sync.OnceValue(func() *Set {
	data, err := yaml.LoadStandard(builtInText, &diag.Source{Name: "platforms.yaml", Text: builtInText}, yaml.Limits{})
	if err != nil {
		panic(err)
	}
	set := &Set{named: map[string]*Platform{}}
	if err := set.add(data.(*value.Dict)); err != nil {
		panic(err)
	}
	for _, p := range set.named {
		p.Family = p.Name
	}
	return set
})

// A Set has platforms by name. The nil Set has the built-in ones.
type Set struct{ named map[string]*Platform }

// With returns the built-in platforms and a user's own, which is the pillar proxy:platforms and may be nil.
func With(own value.Value) (*Set, error) {
	if own == nil {
		return nil, nil
	}
	definitions, ok := own.(*value.Dict)
	if !ok {
		return nil, diag.Errorf(diag.Config, diag.Pos{}, "proxy:platforms must map names to platforms, not be %s", value.Describe(own))
	} else if definitions.Len() == 0 {
		return nil, nil
	}
	set := &Set{named: maps.Clone(builtIn().named)}
	if err := set.add(definitions); err != nil {
		return nil, err
	}
	return set, nil
}

// Find takes a name of Netmiko's, Scrapli's or NAPALM's, with or without _ssh or _telnet at its end.
func (s *Set) Find(name string) (*Platform, error) {
	if s == nil {
		s = builtIn()
	}
	return s.find(name)
}

func (s *Set) find(name string) (*Platform, error) {
	for _, suffix := range []string{"", "_ssh", "_telnet"} {
		if p := s.named[strings.TrimSuffix(name, suffix)]; p != nil {
			return p, nil
		}
	}
	names := slices.Sorted(maps.Keys(s.named))
	if name == "" {
		return nil, diag.Errorf(diag.Config, diag.Pos{}, "the device has no platform").WithHint("give one of %s", strings.Join(names, ", "))
	}
	return nil, diag.Errorf(diag.Config, diag.Pos{}, "there is no platform '%s'", name).
		WithHint("describe it in the pillar proxy:platforms, or use one of %s", strings.Join(names, ", ")).Suggest(name, names)
}

// WantsTelnet reports whether a platform's name asks for Telnet.
func WantsTelnet(name string) bool { return strings.HasSuffix(name, "_telnet") }

func (s *Set) add(definitions *value.Dict) error {
	var errs []error
	for e := range definitions.Entries() {
		name := value.Str(e.Key)
		p, err := s.define(name, e)
		for _, fault := range diag.Split(err) {
			placed := *diag.At(diag.Config, diag.Pos{}, fault)
			placed.Pos, placed.Msg = placed.Pos.Or(e.Pos), "proxy:platforms:"+name+": "+placed.Msg
			errs = append(errs, &placed)
		}
		if err == nil {
			s.file(name, p)
		}
	}
	return errors.Join(errs...)
}

// file gives a platform its names, and those of one that it amends.
func (s *Set) file(name string, p *Platform) {
	for alias, former := range s.named {
		if former.Name == p.Name {
			s.named[alias] = p
		}
	}
	for _, alias := range append([]string{name}, p.Aliases...) {
		s.named[alias] = p
	}
}

func (s *Set) define(name string, e value.Entry) (*Platform, error) {
	keys, ok := e.Value.(*value.Dict)
	if !ok {
		return nil, errors.New("must be a mapping, not " + value.Describe(e.Value))
	}
	p := &Platform{Name: name, Family: name}
	if err := errors.Join(unknownKeys(keys), bind.Decode(keys, p)); err != nil {
		return nil, err
	}
	base := s.named[name]
	if p.Extends != "" {
		var err error
		if base, err = s.find(p.Extends); err != nil {
			return nil, diag.At(diag.Config, keys.Pos("extends"), err)
		}
	} else if base != nil {
		p.Name = base.Name
	}
	if base != nil {
		p.inherit(base, keys)
		p.Family = base.Family
	}
	return p, p.complete()
}

func unknownKeys(keys *value.Dict) error {
	var errs []error
	known := bind.SignatureOf[Platform]().Names()
	for e := range keys.Entries() {
		if key := value.Str(e.Key); !slices.Contains(known, key) {
			errs = append(errs, diag.Errorf(diag.Config, e.Pos, "a platform has no key '%s'", key).Suggest(key, known))
		}
	}
	return errors.Join(errs...)
}

// inherit copies what keys leave out, so that a thousand devices with one amendment share the base's compiled patterns.
func (p *Platform) inherit(base *Platform, keys *value.Dict) {
	to, from := reflect.ValueOf(p).Elem(), reflect.ValueOf(base).Elem()
	for _, field := range reflect.VisibleFields(to.Type()) {
		if key := field.Tag.Get("arg"); key != "" && key != "aliases" && !keys.Has(key) {
			to.FieldByIndex(field.Index).Set(from.FieldByIndex(field.Index))
		}
	}
}

func (p *Platform) complete() error {
	switch {
	case !p.Prompt.Given():
		return diag.Errorf(diag.Config, diag.Pos{}, "it has no prompt").WithHint("give prompt, or name a platform that it extends")
	case p.Configure != "" && (!p.ConfigPrompt.Given() || p.Leave == ""):
		return errors.New("configure needs config_prompt and leave")
	case p.Commit != "" && (p.Configure == "" || p.Compare == "" || p.Discard == "" || p.Running == ""):
		return errors.New("commit needs configure, compare, discard and running")
	case p.CommitConfirmed != "" && len(p.Confirm) == 0:
		return errors.New("commit_confirmed needs confirm")
	case p.CommitReplace != "" && p.CompareReplace == "":
		return errors.New("commit_replace needs compare_replace")
	case p.Commit == "" && p.ReplacesNatively():
		return errors.New("clear and commit_replace need commit")
	case p.Paste != "" && (!p.PasteWhen.Given() || !p.PasteReady.Given()):
		return errors.New("paste needs paste_when and paste_ready")
	}
	return nil
}
