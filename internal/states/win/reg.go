package win

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/registry"
	"github.com/brine-project/brine/internal/modules/win"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type keyName struct {
	Name string `arg:"name,required" doc:"The key, with its hive."`
}

type regPresentArgs struct {
	keyName
	win.RegistryValue
	Owner       value.Value `arg:"win_owner,unsupported" doc:"The key's owner."`
	Perms       value.Value `arg:"win_perms,unsupported" doc:"Rights to grant."`
	DenyPerms   value.Value `arg:"win_deny_perms,unsupported" doc:"Rights to deny."`
	Inheritance bool        `arg:"win_inheritance" default:"true" doc:"Only True is supported, and leaves the key's rights as they are."`
	Reset       bool        `arg:"win_perms_reset,unsupported" doc:"Drop other rights."`
}

type regAbsentArgs struct {
	keyName
	ValueName string `arg:"vname" doc:"The value; by default the key's own."`
	win.RegistryView
}

type keyAbsentArgs struct {
	keyName
	win.RegistryView
}

func (m module) regStates() []*state.Function {
	doc := fn.StateDocs("reg")
	return []*state.Function{
		state.Declare("present", m.planValue, doc("Set a value, and make its key if need be.", `HKLM\SOFTWARE\Shop`, "present", "vname: Port", "vdata: 80", "vtype: REG_DWORD")),
		state.Declare("absent", m.planNoValue, doc("Delete a value.", `HKLM\SOFTWARE\Shop`, "absent", "vname: Port")),
		state.Declare("key_absent", m.planNoKey, doc("Delete a key with all that is in it.", `HKLM\SOFTWARE\Shop`, "key_absent")),
	}
}

// openKey is a key as this run sees it.
type openKey struct {
	registry.Key
	contents *registry.Contents
	fact     string
}

func (m module) open(name keyName, view win.RegistryView) (k openKey, err error) {
	hive, path, _ := strings.Cut(name.Name, `\`)
	if k.Key, err = registry.NewKey(hive, path, view.View32); err != nil {
		return k, err
	}
	k.fact = factKey("reg", k.String(), fmt.Sprint(k.View32))
	k.contents, err = machine.Known(m.View, k.fact, func() (*registry.Contents, error) { return m.Registry.Read(k.Key) })
	return k, err
}

// replacing returns the key's contents with these values in place of the one called name.
func (k openKey) replacing(name string, values ...registry.Value) *registry.Contents {
	after := *cmp.Or(k.contents, &registry.Contents{})
	after.Values = append(slices.DeleteFunc(slices.Clone(after.Values), func(v registry.Value) bool { return strings.EqualFold(v.Name, name) }), values...)
	return &after
}

func regStep(verb, past, what string, effect state.Effect, entry *value.Dict) state.Plan {
	s := step(verb, past, what, effect, value.DictOf("reg", value.DictOf(past, entry)))
	s.Preview = value.DictOf("reg", value.DictOf("Will "+verb, entry))
	return state.Steps(s)
}

func (m module) planValue(_ context.Context, _ *state.Run, a regPresentArgs) (state.Plan, error) {
	if !a.Inheritance {
		return state.Plan{}, state.Verdict("reg.present does not support 'win_inheritance: False'; set the key's rights with Set-Acl")
	}
	key, keyErr := m.open(a.keyName, a.RegistryView)
	want, err := registry.NewValue(a.ValueName, a.Type, a.Data)
	if err := cmp.Or(keyErr, err); err != nil {
		return state.Plan{}, err
	}
	shown := win.ShownName(want.Name)
	if have := key.contents.Value(want.Name); have != nil && have.Type == want.Type && value.Equal(have.Data, want.Data) {
		return state.Settled("%s in %s is already present", shown, a.Name), nil
	}
	set := m.View.Change(key.fact, key.replacing(want.Name, want), func(context.Context) error { return m.Registry.Set(key.Key, want) })
	return regStep("add", "Added", shown+" to "+a.Name, set, value.DictOf(
		"Key", a.Name, "Entry", shown, "Value", want.Data, "Owner", nil, "Perms", value.DictOf("Grant", nil, "Deny", nil), "Inheritance", true,
	)), nil
}

func (m module) planNoValue(_ context.Context, _ *state.Run, a regAbsentArgs) (state.Plan, error) {
	key, err := m.open(a.keyName, a.RegistryView)
	if key.contents.Value(a.ValueName) == nil {
		return state.Settled("%s is already absent", a.Name), err
	}
	shown := win.ShownName(a.ValueName)
	remove := m.View.Change(key.fact, key.replacing(a.ValueName), func(context.Context) error { return m.Registry.DeleteValue(key.Key, a.ValueName) })
	return regStep("remove", "Removed", shown+" from "+a.Name, remove, value.DictOf("Key", a.Name, "Entry", shown)), nil
}

func (m module) planNoKey(_ context.Context, _ *state.Run, a keyAbsentArgs) (state.Plan, error) {
	key, err := m.open(a.keyName, a.RegistryView)
	if err := cmp.Or(err, registry.CheckRemovable(key.Key)); err != nil || key.contents == nil {
		return state.Settled("%s is already absent", a.Name), err
	}
	remove := m.View.Change(key.fact, (*registry.Contents)(nil), func(context.Context) error {
		_, err := registry.DeleteTree(m.Registry, key.Key)
		return err
	})
	return regStep("remove", "Removed", a.Name, remove, value.DictOf("Key", a.Name)), nil
}
