// Package nornir holds the many devices of one nornir proxy: their inventory, the filters that choose among them,
// their connections, and the results of tasks run on them. Names and shapes are those of salt-nornir 0.21.
package nornir

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

const (
	deepestGroups = 64
	mostMistakes  = 20
)

// An inventory is hosts, groups and defaults that have been checked. It never changes.
type inventory struct {
	written  *value.Dict
	hosts    []*element
	byName   map[string]*element
	groups   map[string]*element
	defaults *element
}

// access is how to log in. Nil is left to the next layer.
type access struct {
	Hostname *string `arg:"hostname"`
	Port     *int    `arg:"port"`
	Username *string `arg:"username"`
	Password *string `arg:"password"`
	Platform *string `arg:"platform"`
}

type connectionOptions struct {
	access
	Extras *value.Dict `arg:"extras"`
}

// An element is a host, a group or the defaults.
type element struct {
	access
	Data        *value.Dict `arg:"data"`
	Groups      []string    `arg:"groups"`
	Connections *value.Dict `arg:"connection_options"`
	Label       string      `arg:"name"` // as an exported inventory repeats it

	name        string
	place       place
	index       int
	connections map[string]connectionOptions
	// ancestors are its groups and theirs, the nearest first.
	ancestors []*element
	depth     int // 0 until ancestors is known
}

// A place is where something is in the inventory or the settings. A pillar has lost its lines, so there is a path too.
type place struct {
	path string
	pos  diag.Pos
}

func (p place) at(d *value.Dict, key value.Value) place {
	return place{strings.TrimPrefix(p.path+":"+value.Str(key), ":"), d.Pos(key).Or(p.pos)}
}

func (p place) errorf(format string, args ...any) *diag.Error {
	return diag.Errorf(diag.Config, p.pos, "%s: %s", p.path, fmt.Sprintf(format, args...))
}

func (p place) mapping(v value.Value) (*value.Dict, error) {
	d, ok := v.(*value.Dict)
	if !ok && v != nil {
		return nil, p.errorf("it must be a mapping, not %s", value.Describe(v))
	}
	return d, nil
}

// A form reads mappings into the tagged struct T, and refuses any other key.
type form[T any] struct{ *bind.Signature }

func formOf[T any]() form[T] { return form[T]{bind.SignatureOf[T]()} }

func (f form[T]) read(p place, v value.Value) (filled T, err error) {
	d, err := p.mapping(v)
	if err != nil {
		return filled, err
	}
	for _, key := range d.Keys() {
		if name := value.Str(key); !f.Has(name) {
			unknown := place{p.path, d.Pos(key).Or(p.pos)}.errorf("there is no key '%s'", name).Suggest(name, f.Names())
			if unknown.Hint == "" {
				unknown.Hint = "the keys are " + strings.Join(f.Names(), ", ")
			}
			return filled, unknown
		}
	}
	if err := f.Bind(p.path, bind.Args{Keywords: d, Pos: p.pos}, &filled); err != nil {
		misfit := diag.At(diag.Config, p.pos, err)
		misfit.Kind, misfit.Msg = diag.Config, strings.Replace(misfit.Msg, "the argument", "the key", 1)
		return filled, misfit
	}
	return filled, nil
}

type inventoryReader struct {
	*inventory
	elements form[element]
	options  form[connectionOptions]
	jumps    form[access]
	mistakes []error
}

// readInventory checks the keys hosts, groups and defaults of written, and reports many mistakes at once.
func readInventory(written *value.Dict) (*inventory, error) {
	r := inventoryReader{
		inventory: &inventory{written: written},
		elements:  formOf[element](), options: formOf[connectionOptions](), jumps: formOf[access](),
	}
	r.defaults = r.element(place{}.at(written, "defaults"), written.Get("defaults"))
	if len(r.defaults.Groups) > 0 {
		r.note(r.defaults.place.errorf("only hosts and groups have the key 'groups'"))
	}
	var groups []*element
	groups, r.groups = r.section("groups")
	r.hosts, r.byName = r.section("hosts")
	for _, e := range slices.Concat(groups, r.hosts) {
		r.trace(e, nil)
	}
	return r.inventory, errors.Join(r.mistakes...)
}

func (r *inventoryReader) note(err error) {
	if err != nil && len(r.mistakes) < mostMistakes {
		r.mistakes = append(r.mistakes, err)
	}
}

func (r *inventoryReader) section(key string) (listed []*element, byName map[string]*element) {
	p := place{}.at(r.written, key)
	section, err := p.mapping(r.written.Get(key))
	r.note(err)
	byName = make(map[string]*element, section.Len())
	for name, v := range section.All() {
		e := r.element(p.at(section, name), v)
		e.name, e.index = value.Str(name), len(listed)
		if byName[e.name] != nil {
			r.note(e.place.errorf("the name is given twice"))
		}
		listed, byName[e.name] = append(listed, e), e
	}
	return listed, byName
}

func (r *inventoryReader) element(p place, v value.Value) *element {
	e, err := r.elements.read(p, v)
	e.place = p
	r.note(err)
	r.checkPort(p, e.access)
	fields, _ := v.(*value.Dict)
	for name, v := range e.Connections.All() {
		at := p.at(fields, "connection_options").at(e.Connections, name)
		options, err := r.options.read(at, v)
		r.note(err)
		r.checkPort(at, options.access)
		if e.connections == nil {
			e.connections = map[string]connectionOptions{}
		}
		e.connections[value.Str(name)] = options
	}
	if jump := e.Data.Get("jumphost"); value.Truthy(jump) {
		at := p.at(fields, "data").at(e.Data, "jumphost")
		login, err := r.jumps.read(at, jump)
		if err == nil && login.Hostname == nil {
			err = at.errorf("it needs the key 'hostname'")
		}
		r.note(err)
		r.checkPort(at, login)
	}
	return &e
}

func (r *inventoryReader) checkPort(p place, a access) {
	if a.Port != nil && (*a.Port < 0 || *a.Port > 65535) {
		r.note(p.errorf("the key 'port' must be at most 65535, and not negative"))
	}
}

// trace finds an element's ancestors. way holds those that wait for it.
func (r *inventoryReader) trace(e *element, way []*element) {
	if e.depth > 0 {
		return
	}
	way = append(way, e)
	depth, seen := 1, map[*element]bool{}
	for _, name := range e.Groups {
		group := r.groups[name]
		if err := r.checkParent(name, way); err != nil {
			r.note(err)
			continue
		}
		if r.trace(group, way); group.depth >= deepestGroups {
			r.note(e.tooDeep())
			continue
		}
		depth = max(depth, group.depth+1)
		for _, ancestor := range append([]*element{group}, group.ancestors...) {
			if !seen[ancestor] {
				seen[ancestor], e.ancestors = true, append(e.ancestors, ancestor)
			}
		}
	}
	e.depth = depth
}

func (e *element) tooDeep() error {
	return e.place.errorf("its groups are nested more than %d deep", deepestGroups)
}

// checkParent says why the last of way cannot be in the group of that name.
func (r *inventoryReader) checkParent(name string, way []*element) error {
	child, group := way[len(way)-1], r.groups[name]
	switch start := slices.Index(way, group); {
	case group == nil:
		missing := child.place.errorf("the key 'groups' names '%s', which is not among the groups", name)
		if len(r.mistakes) < mostMistakes {
			return missing.Suggest(name, r.written.Dict("groups").Names())
		}
		return missing
	case start >= 0:
		var names []string
		for _, e := range way[start:] {
			names = append(names, e.name)
		}
		return child.place.errorf("the key 'groups' makes a cycle: %s -> %s", strings.Join(names, " -> "), name).WithHint("remove one of these links")
	case len(way) > deepestGroups:
		return way[0].tooDeep()
	}
	return nil
}
