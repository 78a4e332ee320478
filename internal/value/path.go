package value

import (
	"strconv"
	"strings"
)

// Traverse follows a key path such as "app:ports:0" into data, as pillar.get
// and its kin do, and reports whether it leads anywhere.
func Traverse(data Value, path, delimiter string) (Value, bool) {
	if delimiter == "" {
		return Child(data, path)
	}
	for key := range strings.SplitSeq(path, delimiter) {
		var ok bool
		if data, ok = Child(data, key); !ok {
			return nil, false
		}
	}
	return data, true
}

// Child takes one step of a key path. In a dict the key may spell a number, a
// boolean or None. In a list it names a key of one of the list's dicts, or else an index.
func Child(data Value, key string) (Value, bool) {
	if d, ok := data.(*Dict); ok {
		if v, ok := d.Lookup(key); ok {
			return v, true
		}
		if typed, ok := spelledKey(key); ok {
			return d.Lookup(typed)
		}
		return nil, false
	}
	items, _ := Sequence(data)
	var wanted Value = key
	index, err := strconv.Atoi(key)
	if err == nil {
		wanted = index
	}
	for _, item := range items {
		if d, ok := item.(*Dict); ok && d.Has(wanted) {
			return d.Lookup(wanted)
		}
	}
	if index < 0 {
		index += len(items)
	}
	if err != nil || index < 0 || index >= len(items) {
		return nil, false
	}
	return items[index], true
}

func spelledKey(key string) (Value, bool) {
	switch key {
	case "true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON":
		return true, true
	case "false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF":
		return false, true
	case "None", "null", "Null", "NULL", "~":
		return nil, true
	}
	if key == "" || !strings.Contains("+-.0123456789", key[:1]) {
		return nil, false
	}
	if n, err := strconv.Atoi(key); err == nil {
		return n, true
	}
	f, err := strconv.ParseFloat(key, 64)
	return f, err == nil
}
