package filters

import (
	"strings"

	"github.com/brine-project/brine/internal/jinja/py"
	"github.com/brine-project/brine/internal/render/jmespath"
	"github.com/brine-project/brine/internal/value"
)

func dictFilters() table {
	return table{
		"append_dict_key_value": changeKey("append"),
		"extend_dict_key_value": changeKey("extend"),
		"set_dict_key_value":    changeKey(""),
		"update_dict_key_value": changeKey("update"),

		"compare_dicts":    py.Def("new", compareDicts),
		"json_decode_dict": py.Def("", func(c *py.Call) py.Value { return encodeStrings(c.Export(c.SelfDict())) }),
		"json_decode_list": py.Def("", encodeItems),
		"json_encode_dict": py.Def("", func(c *py.Call) py.Value { return encodeStrings(c.Export(c.SelfDict())) }),
		"json_encode_list": py.Def("", encodeItems),
		"json_query":       py.Def("expr", func(c *py.Call) py.Value { return jmespath.Search(c.Thread, c.Text(0), c.Export(py.Defined(c.Self))) }),
		"traverse":         py.Def("key default delimiter", traverse),
	}
}

// changeKey makes a filter that calls a method on what a key path leads to, or without one sets it.
// Dicts are made on the way as needed.
func changeKey(method string) *py.Builtin {
	return py.Def("keys value delimiter ordered_dict", func(c *py.Call) py.Value {
		holder, keys, ordered := c.SelfDict(), splitPath(c, 0, 2), c.Flag(3, false)
		for _, key := range keys[:len(keys)-1] {
			if holder.Dict(key) == nil {
				c.Put(holder, key, &value.Dict{Ordered: ordered})
			}
			holder = holder.Dict(key)
		}
		last := keys[len(keys)-1]
		switch {
		case method == "":
			c.Put(holder, last, c.Arg(1))
			return c.Self
		case holder.Get(last) != nil:
		case method == "update":
			c.Put(holder, last, &value.Dict{Ordered: ordered})
		default:
			c.Put(holder, last, value.NewList())
		}
		c.Invoke(c.StrictAttr(holder.Get(last), method), []py.Value{c.Arg(1)}, nil)
		return c.Self
	})
}

func splitPath(c *py.Call, path, delimiter int) []string {
	if c.TextOr(delimiter, ":") == "" {
		c.Refuse(delimiter, "a string that is not empty")
	}
	c.AllocEach(len(c.Text(path)), py.ItemSize)
	return strings.Split(c.Text(path), c.TextOr(delimiter, ":"))
}

func traverse(c *py.Call) py.Value {
	var keys []py.Value
	if _, isText := py.AsText(c.Arg(0)); isText {
		keys = value.Strings(splitPath(c, 0, 2)).Items
	} else if keys = []py.Value{c.Arg(0)}; !py.IsNumber(c.Arg(0)) {
		keys = c.Items(c.Arg(0))
	}
	data := c.Self
	for _, key := range keys {
		d, _ := py.Defined(data).(*value.Dict)
		next, found := d.Lookup(c.Key(key))
		if !found {
			items, _ := value.Sequence(data)
			c.Step(len(items))
			if next, found = value.Child(data, c.Str(key)); !found {
				return c.Or(1, nil)
			}
		}
		data = next
	}
	return data
}

func compareDicts(c *py.Call) py.Value {
	before, changes := c.SelfDict(), &value.Dict{}
	after, ok := c.Arg(0).(*value.Dict)
	if !ok {
		c.Refuse(0, "a dict")
	}
	for key, old := range before.All() {
		if now, kept := after.Lookup(key); !kept {
			c.Put(changes, key, value.DictOf("new", "", "old", old))
		} else if !c.Equal(old, now) {
			c.Put(changes, key, value.DictOf("old", old, "new", now))
		}
	}
	for key, now := range after.All() {
		if !before.Has(key) {
			c.Put(changes, key, value.DictOf("old", "", "new", now))
		}
	}
	return changes
}

func encodeItems(c *py.Call) py.Value {
	return encodeStrings(c.Export(value.NewList(c.Items(c.Self)...)))
}

// encodeStrings copies v with bytes for its strings, and lists for its tuples.
func encodeStrings(v py.Value) py.Value {
	switch v := v.(type) {
	case string:
		return value.Bytes(v)
	case *value.Dict:
		encoded := value.NewDict(v.Len())
		for key, item := range v.All() {
			encoded.Set(encodeStrings(key), encodeStrings(item))
		}
		return encoded
	case *value.List, value.Tuple:
		encoded := value.NewList()
		for _, item := range value.Listed(v) {
			encoded.Append(encodeStrings(item))
		}
		return encoded
	}
	return v
}
