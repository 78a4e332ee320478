package nornir

import (
	"slices"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

// A Draft is an inventory that is being edited.
type Draft struct{ hosts, defaults *value.Dict }

// Edit puts edits in force if all are sound, until the inventory's source changes or is refreshed.
func (d *Devices) Edit(edit func(*Draft) error) error {
	d.changing.Lock()
	defer d.changing.Unlock()
	next := *d.current.Load()
	written := next.inventory.written
	draft := &Draft{hosts: value.NewDict(len(next.inventory.hosts)), defaults: written.Dict("defaults").Clone()}
	for name, host := range written.Dict("hosts").All() {
		draft.hosts.Set(value.Str(name), host)
	}
	if err := edit(draft); err != nil {
		return err
	}
	return d.install(&next, value.DictOf("hosts", draft.hosts, "groups", written.Get("groups"), "defaults", draft.defaults))
}

// CreateHost adds a host, or replaces it.
func (d *Draft) CreateHost(name string, fields *value.Dict) { d.hosts.Set(name, fields.Copy()) }

// DeleteHost does nothing if there is none.
func (d *Draft) DeleteHost(name string) { d.hosts.Delete(name) }

// UpdateHost changes the fields given. groupsAction says what becomes of the groups among them: append, insert or remove.
func (d *Draft) UpdateHost(name string, fields *value.Dict, groupsAction string) error {
	if !d.hosts.Has(name) {
		return diag.Errorf(diag.Argument, diag.Pos{}, "there is no host '%s'", name).Suggest(name, d.hosts.Names())
	}
	host, given := updated(d.hosts.Dict(name), fields), value.Listed(fields.Get("groups"))
	groups := slices.Clone(value.Listed(d.hosts.Dict(name).Get("groups")))
	switch groupsAction {
	case "append":
		groups = value.AppendMissing(groups, given)
	case "insert":
		groups = value.AppendMissing(slices.Clone(given), groups)
	case "remove":
		groups = slices.DeleteFunc(groups, func(group value.Value) bool { return value.Contains(given, group) })
	default:
		return diag.Errorf(diag.Argument, diag.Pos{}, "groups_action cannot be '%s'", groupsAction).WithHint("use append, insert or remove")
	}
	host.Set("groups", value.NewList(groups...))
	d.hosts.Set(name, host)
	return nil
}

// UpdateDefaults changes the fields given. Any other key is data.
func (d *Draft) UpdateDefaults(given *value.Dict) {
	fields, data := &value.Dict{}, &value.Dict{}
	for key, v := range given.All() {
		if slices.Contains([]string{"port", "username", "password", "platform", "data", "connection_options"}, value.Str(key)) {
			fields.Set(key, v)
		} else {
			data.Set(key, v)
		}
	}
	if d.defaults = updated(d.defaults, fields); data.Len() > 0 {
		d.defaults = updated(d.defaults, value.DictOf("data", data))
	}
}

// updated adds to data and connection_options, and replaces other fields.
func updated(element, fields *value.Dict) *value.Dict {
	result := element.Clone()
	for key, v := range fields.Copy().All() {
		if added, ok := v.(*value.Dict); ok {
			v = overlaid(added, element.Dict(value.Str(key)))
		}
		result.Set(key, v)
	}
	return result
}

// Describe returns the inventory, with some of its hosts.
func (d *Devices) Describe(hosts []Host) *value.Dict {
	s := d.current.Load()
	described, groups := value.NewDict(len(hosts)), &value.Dict{}
	for _, h := range hosts {
		described.Set(h.Name(), h.Describe())
	}
	for _, name := range s.inventory.written.Dict("groups").Keys() {
		groups.Set(name, s.inventory.groups[value.Str(name)].describe())
	}
	defaults := s.inventory.defaults.describe()
	defaults.Delete("name")
	defaults.Delete("groups")
	defaults.Set("data", overlaid(s.defaultsCache, s.inventory.defaults.Data))
	return value.DictOf("hosts", described, "groups", groups, "defaults", defaults).Copy()
}
