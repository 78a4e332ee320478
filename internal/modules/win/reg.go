package win

import (
	"cmp"
	"context"
	"fmt"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/registry"
	"github.com/brine-project/brine/internal/value"
)

type keyPath struct {
	Hive string `arg:"hive,required" doc:"The hive, such as HKLM."`
	Key  string `arg:"key" doc:"The key's path in it."`
}

// RegistryView chooses between the two registries of a 64-bit host.
type RegistryView struct {
	View32 bool `arg:"use_32bit_registry" doc:"Use the registry that 32-bit programs see."`
}

type keyArgs struct {
	keyPath
	RegistryView
}

type valueArgs struct {
	keyPath
	Name string `arg:"vname" doc:"The value; by default the key's own."`
	RegistryView
}

// RegistryValue is a value as it is to be.
type RegistryValue struct {
	ValueName string      `arg:"vname" doc:"The value; by default the key's own."`
	Data      value.Value `arg:"vdata" doc:"Its data."`
	Type      string      `arg:"vtype" default:"REG_SZ" doc:"REG_SZ, REG_EXPAND_SZ, REG_MULTI_SZ, REG_BINARY, REG_DWORD or REG_QWORD."`
	RegistryView
}

type setValueArgs struct {
	keyPath
	RegistryValue
	Volatile bool `arg:"volatile,unsupported" doc:"Make a key that a restart deletes."`
}

// ShownName is how Salt shows a value's name.
func ShownName(name string) string { return cmp.Or(name, "(Default)") }

func (h Host) regFunctions() []*fn.Function {
	doc := fn.Docs("reg")
	return []*fn.Function{
		fn.ReadOnly("key_exists", h.keyExists, doc("Report whether a key exists.", `key_exists HKLM 'SOFTWARE\Shop'`)),
		fn.ReadOnly("value_exists", h.valueExists, doc("Report whether a value exists.", `value_exists HKLM 'SOFTWARE\Shop' Port`)),
		fn.ReadOnly("list_keys", h.listKeys, doc("List the keys in a key.", "list_keys HKLM SOFTWARE")),
		fn.ReadOnly("list_values", h.listValues, doc("Describe the values in a key.", `list_values HKLM 'SOFTWARE\Shop'`)),
		fn.ReadOnly("read_value", h.readValue, doc("Describe a value.", `read_value HKLM 'SOFTWARE\Shop' Port`)),
		succeeds("set_value", h.setValue, doc("Set a value, and make its key if need be.", `set_value HKLM 'SOFTWARE\Shop' Port 80 REG_DWORD`)),
		returns("delete_value", h.deleteValue, doc("Delete a value; None says that there was none.", `delete_value HKLM 'SOFTWARE\Shop' Port`)),
		returns("delete_key_recursive", h.deleteKey, doc("Delete a key with all that is in it.", `delete_key_recursive HKLM 'SOFTWARE\Shop'`)),
	}
}

func (h Host) readKey(at keyPath, view RegistryView) (registry.Key, *registry.Contents, error) {
	key, err := registry.NewKey(at.Hive, at.Key, view.View32)
	if err != nil {
		return key, nil, err
	}
	contents, err := h.Registry.Read(key)
	return key, contents, err
}

func (at keyPath) notFound() string { return fmt.Sprintf(`Cannot find key: %s\%s`, at.Hive, at.Key) }

func (at keyPath) describe(name string, data, kind value.Value) *value.Dict {
	return value.DictOf("hive", at.Hive, "key", at.Key, "vname", ShownName(name), "vdata", data, "vtype", kind, "success", true)
}

func (h Host) keyExists(_ context.Context, _ *fn.Job, a keyArgs) (bool, error) {
	_, contents, err := h.readKey(a.keyPath, a.RegistryView)
	return contents != nil, err
}

func (h Host) valueExists(_ context.Context, _ *fn.Job, a valueArgs) (bool, error) {
	_, contents, err := h.readKey(a.keyPath, a.RegistryView)
	return contents.Value(a.Name) != nil, err
}

func (h Host) listKeys(_ context.Context, _ *fn.Job, a keyArgs) (value.Value, error) {
	_, contents, err := h.readKey(a.keyPath, a.RegistryView)
	if contents == nil {
		return value.Tuple{false, a.notFound()}, err
	}
	return value.Strings(contents.Keys), nil
}

func (h Host) listValues(_ context.Context, _ *fn.Job, a keyArgs) (value.Value, error) {
	_, contents, err := h.readKey(a.keyPath, a.RegistryView)
	if contents == nil {
		return value.Tuple{false, a.notFound()}, err
	}
	all := value.NewList()
	for _, v := range contents.Values {
		all.Append(a.describe(v.Name, v.Data, v.Type))
	}
	return all, nil
}

func (h Host) readValue(_ context.Context, _ *fn.Job, a valueArgs) (*value.Dict, error) {
	_, contents, err := h.readKey(a.keyPath, a.RegistryView)
	why := a.notFound()
	switch v := contents.Value(a.Name); {
	case v != nil:
		return a.describe(a.Name, v.Data, v.Type), nil
	case contents != nil && a.Name == "":
		return a.describe("", "(value not set)", "REG_SZ"), nil
	case contents != nil:
		why = fmt.Sprintf(`Cannot find %s in %s\%s`, a.Name, a.Hive, a.Key)
	}
	missing := a.describe(a.Name, nil, nil)
	missing.Update(value.DictOf("success", false, "comment", why))
	return missing, err
}

func (h Host) setValue(_ context.Context, a setValueArgs) error {
	key, keyErr := registry.NewKey(a.Hive, a.Key, a.View32)
	v, valueErr := registry.NewValue(a.ValueName, a.Type, a.Data)
	if err := cmp.Or(keyErr, valueErr); err != nil {
		return err
	}
	return h.Registry.Set(key, v)
}

func (h Host) deleteValue(_ context.Context, a valueArgs) (value.Value, error) {
	key, contents, err := h.readKey(a.keyPath, a.RegistryView)
	if contents.Value(a.Name) == nil {
		return nil, err
	}
	return true, h.Registry.DeleteValue(key, a.Name)
}

func (h Host) deleteKey(_ context.Context, a keyArgs) (value.Value, error) {
	key, contents, err := h.readKey(a.keyPath, a.RegistryView)
	if contents == nil {
		return false, err
	}
	deleted, err := registry.DeleteTree(h.Registry, key)
	return value.DictOf("Deleted", value.Strings(deleted), "Failed", value.NewList()), err
}
