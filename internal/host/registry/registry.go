// Package registry reads and changes the registry of Windows.
package registry

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/value"
)

// Key names a key.
type Key struct {
	Hive   string // in full, such as HKEY_LOCAL_MACHINE
	Path   string
	View32 bool // as 32-bit programs see it
}

// NewKey takes a hive by its long or short name.
func NewKey(hive, path string, view32 bool) (Key, error) {
	for short, long := range map[string]string{
		"HKLM": "HKEY_LOCAL_MACHINE", "HKCU": "HKEY_CURRENT_USER", "HKU": "HKEY_USERS", "HKCR": "HKEY_CLASSES_ROOT", "HKCC": "HKEY_CURRENT_CONFIG",
	} {
		if strings.EqualFold(hive, short) || strings.EqualFold(hive, long) {
			return Key{long, strings.Trim(path, `\`), view32}, nil
		}
	}
	return Key{}, fmt.Errorf("'%s' is not a hive; use HKLM, HKCU, HKU, HKCR or HKCC, and backslashes after it", hive)
}

func (k Key) String() string { return k.Hive + `\` + k.Path }

// Child names a key in k.
func (k Key) Child(name string) Key {
	k.Path += `\` + name
	return k
}

// Value is a value in a key. The default one has no Name.
type Value struct {
	Name string
	Type string      // such as REG_SZ
	Data value.Value // text, a list of texts, a number or bytes
}

// NewValue gives data the form that a type stores.
func NewValue(name, kind string, data value.Value) (Value, error) {
	v := Value{Name: name, Type: kind}
	if data == nil {
		data = ""
	}
	switch kind {
	case "REG_SZ", "REG_EXPAND_SZ":
		v.Data = value.Str(data)
	case "REG_MULTI_SZ":
		texts := value.NewList()
		for _, item := range value.Listed(data) {
			if item != "" { // which would end the list
				texts.Append(value.Str(item))
			}
		}
		v.Data = texts
	case "REG_BINARY":
		if v.Data = data; value.TypeName(data) != "bytes" {
			v.Data = value.Bytes(value.Str(data))
		}
	case "REG_DWORD", "REG_QWORD":
		n, err := number(data, kind == "REG_DWORD")
		if err != nil {
			return v, fmt.Errorf("%s does not fit a %s: %w", value.Repr(data), kind, err)
		}
		v.Data = value.Int(n)
	default:
		return v, fmt.Errorf("'%s' is not a type; use REG_SZ, REG_EXPAND_SZ, REG_MULTI_SZ, REG_BINARY, REG_DWORD or REG_QWORD", kind)
	}
	return v, nil
}

func number(data value.Value, short bool) (*big.Int, error) {
	if truth, ok := data.(bool); ok {
		data = map[bool]int{true: 1}[truth]
	}
	n, ok := new(big.Int).SetString(value.Str(data), 10)
	if !ok || !n.IsUint64() || short && n.Uint64() > math.MaxUint32 {
		return nil, errors.New("give a whole number from 0 up to what its bits hold")
	}
	return n, nil
}

// Contents is what a key holds. A nil one stands for a key that does not exist.
type Contents struct {
	Keys   []string
	Values []Value
}

// Value finds a value, or returns nil.
func (c *Contents) Value(name string) *Value {
	if c == nil {
		return nil
	}
	if i := slices.IndexFunc(c.Values, func(v Value) bool { return strings.EqualFold(v.Name, name) }); i >= 0 {
		return &c.Values[i]
	}
	return nil
}

// Text returns a value as text, or "".
func (c *Contents) Text(name string) string {
	if v := c.Value(name); v != nil {
		return value.Str(v.Data)
	}
	return ""
}

// Registry is a host's registry.
type Registry interface {
	Read(key Key) (*Contents, error)
	// Set makes the key if it is missing.
	Set(key Key, v Value) error
	DeleteValue(key Key, name string) error
	// DeleteKey deletes a key that holds no others.
	DeleteKey(key Key) error
}

// CheckRemovable refuses a hive, and a key that is a hive of its own: HKLM\SOFTWARE, or a user's in HKU.
func CheckRemovable(key Key) error {
	if key.Path == "" || (key.Hive == "HKEY_LOCAL_MACHINE" || key.Hive == "HKEY_USERS") && !strings.Contains(key.Path, `\`) {
		return fmt.Errorf("%s is never removed; is a variable in the name empty?", key)
	}
	return nil
}

// DeleteTree deletes a key with all that is in it, and lists the keys that went.
func DeleteTree(r Registry, key Key) (deleted []string, _ error) {
	if err := CheckRemovable(key); err != nil {
		return nil, err
	}
	contents, err := r.Read(key)
	if contents == nil {
		return nil, err
	}
	for _, name := range contents.Keys {
		below, err := DeleteTree(r, key.Child(name))
		if deleted = append(deleted, below...); err != nil {
			return deleted, err
		}
	}
	if err := r.DeleteKey(key); err != nil {
		return deleted, err
	}
	return append(deleted, key.String()), nil
}
