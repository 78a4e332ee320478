package nornir

import (
	"cmp"
	"slices"

	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/device/platform"
	"github.com/brine-project/brine/internal/value"
)

// A Host is a device as the inventory had it when a job chose it. Nothing that it returns may be changed.
type Host struct {
	own      *element
	snapshot *snapshot
}

// Name is its key in the inventory.
func (h Host) Name() string { return h.own.name }

// layers are what it takes its values from, in order of precedence.
func (h Host) layers() []*element {
	return slices.Concat([]*element{h.own}, h.own.ancestors, []*element{h.snapshot.inventory.defaults})
}

func (a access) over(under access) access {
	return access{
		cmp.Or(a.Hostname, under.Hostname), cmp.Or(a.Port, under.Port), cmp.Or(a.Username, under.Username),
		cmp.Or(a.Password, under.Password), cmp.Or(a.Platform, under.Platform),
	}
}

func (a access) fields() *value.Dict {
	return value.DictOf("hostname", value.From(a.Hostname), "port", value.From(a.Port), "username", value.From(a.Username),
		"password", value.From(a.Password), "platform", value.From(a.Platform))
}

func (a access) login() device.Login {
	return device.Login{
		Host: orZero(a.Hostname), Port: orZero(a.Port), Platform: orZero(a.Platform),
		Credentials: device.Credentials{Username: orZero(a.Username), Password: orZero(a.Password)},
	}
}

func orZero[T any](p *T) (v T) {
	if p != nil {
		return *p
	}
	return v
}

func (h Host) access() (a access) {
	for _, layer := range h.layers() {
		a = a.over(layer.access)
	}
	return a
}

// Login says how to make the connection of that name. With "" it has the host's own values alone.
func (h Host) Login(connection string) device.Login {
	var options connectionOptions
	for _, layer := range h.layers() {
		under := layer.connections[connection]
		options = connectionOptions{options.over(under.access), cmp.Or(options.Extras, under.Extras)}
	}
	login := options.over(h.access()).login()
	login.Name, login.Host = h.Name(), cmp.Or(login.Host, h.Name())
	login.Extras, login.SSH = options.Extras, h.snapshot.settings.SSHSettings
	if written, _ := h.Data("jumphost"); value.Truthy(written) {
		jump, _ := h.snapshot.jumps.read(place{}, written) // checked with the inventory
		login.Jump = new(jump.login())
	}
	return login
}

// Platforms returns the command lines that the proxy knows.
func (h Host) Platforms() *platform.Set { return h.snapshot.settings.platforms }

// DataLayers returns the mappings that hold its data, in order of precedence. Some may be nil.
// The first two are its own: what hcache has kept, and what was written.
func (h Host) DataLayers() []*value.Dict {
	layers := []*value.Dict{h.snapshot.hostCaches[h.Name()], h.own.Data}
	for _, group := range h.own.ancestors {
		layers = append(layers, group.Data)
	}
	return append(layers, h.snapshot.defaultsCache, h.snapshot.inventory.defaults.Data)
}

// Data looks a key up in its data, its groups' and the defaults'.
func (h Host) Data(key string) (value.Value, bool) {
	for _, layer := range h.DataLayers() {
		if v, ok := layer.Lookup(key); ok {
			return v, true
		}
	}
	return nil, false
}

// Attribute returns what Nornir's Host has under that name, as opposed to its data.
func (h Host) Attribute(name string) (value.Value, bool) {
	switch name {
	case "name":
		return h.Name(), true
	case "groups":
		return value.Strings(h.own.Groups), true
	case "data":
		return overlaid(h.snapshot.hostCaches[h.Name()], h.own.Data), true
	case "connection_options":
		return h.own.describe().Get(name), true
	case "hostname", "port", "username", "password", "platform":
		return h.access().fields().Lookup(name)
	}
	return nil, false
}

// Get returns an attribute, or else data.
func (h Host) Get(key string) (value.Value, bool) {
	if v, ok := h.Attribute(key); ok {
		return v, true
	}
	return h.Data(key)
}

// Ancestors names its groups and theirs.
func (h Host) Ancestors() []string {
	names := make([]string, len(h.own.ancestors))
	for i, group := range h.own.ancestors {
		names[i] = group.name
	}
	return names
}

// InGroup reports whether it is in a group, or in one that is.
func (h Host) InGroup(name string) bool { return slices.Contains(h.Ancestors(), name) }

// Groups returns the groups that it names. A group takes its values as a host does.
func (h Host) Groups() []Host {
	groups := make([]Host, len(h.own.Groups))
	uncached := *h.snapshot
	uncached.hostCaches = nil
	for i, name := range h.own.Groups {
		groups[i] = Host{h.snapshot.inventory.groups[name], &uncached}
	}
	return groups
}

// Describe returns its attributes.
func (h Host) Describe() *value.Dict {
	d := h.own.describe()
	d.Set("data", overlaid(h.snapshot.hostCaches[h.Name()], h.own.Data))
	d.Update(h.access().fields())
	return d
}

func (e *element) describe() *value.Dict {
	connections := &value.Dict{}
	for _, name := range e.Connections.Keys() {
		options := e.connections[value.Str(name)]
		fields := options.fields()
		fields.Set("extras", value.From(options.Extras))
		connections.Set(name, fields)
	}
	d := value.DictOf("name", e.name, "connection_options", connections, "groups", value.Strings(e.Groups), "data", e.Data.Clone())
	d.Update(e.fields())
	return d
}

// overlaid returns a new mapping.
func overlaid(over, under *value.Dict) *value.Dict {
	d := under.Clone()
	d.Update(over)
	return d
}
