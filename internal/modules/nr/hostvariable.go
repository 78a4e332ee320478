package nr

import (
	"slices"

	"github.com/brine-project/brine/internal/jinja/py"
	"github.com/brine-project/brine/internal/nornir"
	"github.com/brine-project/brine/internal/value"
)

// ownLayers is how many of a host's DataLayers are its own.
const ownLayers = 2

// dataCopies are a run's own copies of the inventory's data, which templates may change. A group's is copied once, not for each host.
type dataCopies map[*value.Dict]*value.Dict

func (c dataCopies) of(data *value.Dict) *value.Dict {
	if c[data] == nil {
		c[data] = data.Copy()
	}
	return c[data]
}

// A hostVariable is a host, or a group, as templates see it: Nornir's Host, with attributes and data.
type hostVariable struct {
	host    nornir.Host
	copies  dataCopies
	jobData value.Value
}

func (h *hostVariable) TypeName() string { return "Host" }
func (h *hostVariable) Repr() string     { return "Host: " + h.host.Name() }
func (h *hostVariable) String() string   { return h.host.Name() }

// Equal lets a template ask whether a name is among host.groups.
func (h *hostVariable) Equal(other value.Value) bool {
	switch other.(type) {
	case string, *hostVariable:
		return value.Str(other) == h.host.Name()
	}
	return false
}

// merged lays the first count layers of its data over each other.
func (h *hostVariable) merged(count int) *value.Dict {
	data, layers := &value.Dict{}, h.host.DataLayers()
	for _, layer := range layers[:min(count, len(layers))] {
		for key, v := range h.copies.of(layer).All() {
			if !data.Has(key) {
				data.Set(key, v)
			}
		}
	}
	return data
}

func (h *hostVariable) data() *value.Dict { return h.merged(len(h.host.DataLayers())) }

func (h *hostVariable) Contains(_ *py.Thread, key py.Value) bool { return h.data().Has(key) }

func (h *hostVariable) Iterate(t *py.Thread) py.Iterator { return t.Iterate(h.data()) }

// Names gives the hint for a name that it lacks.
func (h *hostVariable) Names() []string {
	return append(h.data().Names(), "name", "hostname", "port", "username", "platform", "groups", "data")
}

func (h *hostVariable) Attr(t *py.Thread, name string) (py.Value, bool) {
	switch name {
	case "data":
		return h.merged(ownLayers), true
	case "groups":
		groups := value.NewList()
		for _, group := range h.host.Groups() {
			groups.Append(&hostVariable{group, h.copies, h.jobData})
		}
		return groups, true
	case "defaults":
		layers := h.host.DataLayers()
		data := h.copies.of(layers[len(layers)-1]).Clone()
		data.Update(h.copies.of(layers[len(layers)-2]))
		return value.DictOf("data", data), true
	case "job_data":
		return h.jobData, true
	case "keys", "values", "items":
		return t.OwnAttr(h.data(), name)
	case "get", "has_parent_group":
		return h.method(name), true
	}
	if v, ok := h.host.Attribute(name); ok {
		return value.Copy(v), true
	}
	layers := h.host.DataLayers()
	if i := slices.IndexFunc(layers, func(layer *value.Dict) bool { return layer.Has(name) }); i >= 0 {
		return h.copies.of(layers[i]).Lookup(name)
	}
	return nil, false
}

func (h *hostVariable) method(name string) *py.Builtin {
	if name == "has_parent_group" {
		return py.Named(name, "group", func(c *py.Call) py.Value { return h.host.InGroup(value.Str(c.Arg(0))) })
	}
	return py.Named(name, "item default", func(c *py.Call) py.Value {
		if v, ok := h.Attr(c.Thread, c.Text(0)); ok {
			return v
		}
		return c.Or(1, nil)
	})
}
