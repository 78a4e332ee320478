package registry

import (
	"errors"
	"fmt"
	"math/big"
	"strconv"

	"golang.org/x/sys/windows/registry"

	"github.com/brine-project/brine/internal/value"
)

// System is this host's Registry.
type System struct{}

func (k Key) root() registry.Key {
	return map[string]registry.Key{
		"HKEY_LOCAL_MACHINE": registry.LOCAL_MACHINE, "HKEY_CURRENT_USER": registry.CURRENT_USER, "HKEY_USERS": registry.USERS,
		"HKEY_CLASSES_ROOT": registry.CLASSES_ROOT, "HKEY_CURRENT_CONFIG": registry.CURRENT_CONFIG,
	}[k.Hive]
}

func (k Key) view() uint32 {
	if k.View32 {
		return registry.WOW64_32KEY
	}
	return registry.WOW64_64KEY
}

func (k Key) with(access uint32, use func(registry.Key) error) error {
	open, err := registry.OpenKey(k.root(), k.Path, access|k.view())
	if err == nil {
		err = errors.Join(use(open), open.Close())
	}
	if err != nil {
		return fmt.Errorf("%s: %w", k, err)
	}
	return nil
}

// Read implements Registry.
func (System) Read(key Key) (contents *Contents, _ error) {
	err := key.with(registry.READ, func(open registry.Key) error {
		keys, keysErr := open.ReadSubKeyNames(0)
		names, namesErr := open.ReadValueNames(0)
		contents = &Contents{Keys: keys}
		for _, name := range names {
			v, err := read(open, name)
			if err == nil {
				contents.Values = append(contents.Values, v)
			} else if !errors.Is(err, registry.ErrNotExist) { // it may have gone since
				return err
			}
		}
		return errors.Join(keysErr, namesErr)
	})
	if errors.Is(err, registry.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return contents, nil
}

func read(open registry.Key, name string) (Value, error) {
	size, kind, err := open.GetValue(name, nil)
	if err != nil {
		return Value{}, err
	}
	v := Value{Name: name, Type: map[uint32]string{
		registry.NONE: "REG_NONE", registry.SZ: "REG_SZ", registry.EXPAND_SZ: "REG_EXPAND_SZ", registry.MULTI_SZ: "REG_MULTI_SZ",
		registry.BINARY: "REG_BINARY", registry.DWORD: "REG_DWORD", registry.QWORD: "REG_QWORD",
	}[kind]}
	switch {
	case kind == registry.SZ || kind == registry.EXPAND_SZ:
		v.Data, _, err = open.GetStringValue(name)
	case kind == registry.MULTI_SZ:
		var texts []string
		texts, _, err = open.GetStringsValue(name)
		v.Data = value.Strings(texts)
	case kind == registry.DWORD && size == 4 || kind == registry.QWORD && size == 8:
		var n uint64
		n, _, err = open.GetIntegerValue(name)
		v.Data = value.Int(new(big.Int).SetUint64(n))
	default:
		raw := make([]byte, size)
		_, _, err = open.GetValue(name, raw)
		v.Data = value.Bytes(raw)
	}
	return v, err
}

// Set implements Registry.
func (System) Set(key Key, v Value) error {
	open, _, err := registry.CreateKey(key.root(), key.Path, registry.SET_VALUE|key.view())
	if err == nil {
		err = errors.Join(write(open, v), open.Close())
	}
	if err != nil {
		return fmt.Errorf("%s: %w", key, err)
	}
	return nil
}

func write(open registry.Key, v Value) error {
	text := value.Str(v.Data)
	n, _ := strconv.ParseUint(text, 10, 64) // NewValue has checked a number
	switch v.Type {
	case "REG_EXPAND_SZ":
		return open.SetExpandStringValue(v.Name, text)
	case "REG_MULTI_SZ":
		var texts []string
		for _, item := range value.Listed(v.Data) {
			texts = append(texts, value.Str(item))
		}
		return open.SetStringsValue(v.Name, texts)
	case "REG_BINARY":
		return open.SetBinaryValue(v.Name, []byte(v.Data.(value.Bytes)))
	case "REG_DWORD":
		return open.SetDWordValue(v.Name, uint32(n))
	case "REG_QWORD":
		return open.SetQWordValue(v.Name, n)
	}
	return open.SetStringValue(v.Name, text)
}

// DeleteValue implements Registry.
func (System) DeleteValue(key Key, name string) error {
	return key.with(registry.SET_VALUE, func(open registry.Key) error { return open.DeleteValue(name) })
}

// DeleteKey implements Registry. It deletes the open key itself, which is how the view is honoured.
func (System) DeleteKey(key Key) error {
	const deleteAccess = 0x10000
	return key.with(deleteAccess, func(open registry.Key) error { return registry.DeleteKey(open, "") })
}
