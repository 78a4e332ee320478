package py

import (
	"maps"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

// Callable is a value that a template can call. It may keep args and kwargs; kwargs may be nil.
type Callable interface {
	Call(t *Thread, args []Value, kwargs *value.Dict) Value
}

// Builtin is a function, method, filter or test written in Go.
type Builtin struct {
	Name        string
	run         func(*Call) Value
	params      []string
	rest, extra bool
}

// Def declares a Builtin. Params are its parameters' names with spaces between,
// not counting a method's receiver or a filter's input; "*" accepts further
// positional arguments, and "**" further named ones.
func Def(params string, run func(*Call) Value) *Builtin {
	b := &Builtin{run: run}
	for param := range strings.FieldsSeq(params) {
		switch param {
		case "*":
			b.rest = true
		case "**":
			b.extra = true
		default:
			b.params = append(b.params, param)
		}
	}
	return b
}

// Named is Def for a Builtin that is in no Table.
func Named(name, params string, run func(*Call) Value) *Builtin {
	b := Def(params, run)
	b.Name = name
	return b
}

// Table gives each Builtin its key as its name, and returns the map.
func Table(builtins map[string]*Builtin) map[string]*Builtin {
	for name, b := range builtins {
		b.Name = name
	}
	return builtins
}

// TypeName implements value.Object.
func (b *Builtin) TypeName() string { return "function" }

// Repr implements value.Object.
func (b *Builtin) Repr() string { return "<function " + b.Name + ">" }

// Call implements Callable.
func (b *Builtin) Call(t *Thread, args []Value, kwargs *value.Dict) Value {
	return b.Apply(t, nil, args, kwargs)
}

// Apply runs b on self. Text that it is given is charged for here, which covers
// every result that is not much larger; anything that multiplies charges for itself.
func (b *Builtin) Apply(t *Thread, self Value, args []Value, kwargs *value.Dict) Value {
	c := &Call{Thread: t, Self: self, builtin: b, args: args}
	if len(args) > len(b.params) {
		if !b.rest {
			Raise("%s takes at most %d arguments, but was given %d", b.Name, len(b.params), len(args))
		}
		c.args, c.Rest = args[:len(b.params)], args[len(b.params):]
	}
	if kwargs.Len() > 0 {
		c.placeKeywords(kwargs)
	}
	text, _ := AsText(self)
	t.Alloc(objectSize + len(text))
	return b.run(c)
}

// Call holds the arguments of a Builtin, which reads them by their position among its parameters.
type Call struct {
	*Thread
	Self  Value       // the receiver or input
	Rest  []Value     // for "*"
	Extra *value.Dict // for "**"; nil when there are none

	builtin *Builtin
	args    []Value
}

// omitted fills the gap before an argument that was given by name.
type omitted struct{}

func (c *Call) placeKeywords(kwargs *value.Dict) {
	c.args = slices.Clone(c.args)
	for key, v := range kwargs.All() {
		name := value.Str(key)
		switch i := slices.Index(c.builtin.params, name); {
		case i >= 0 && c.Given(i):
			Raise("%s was given '%s' twice", c.builtin.Name, name)
		case i >= 0:
			for len(c.args) <= i {
				c.args = append(c.args, omitted{})
			}
			c.args[i] = v
		case c.builtin.extra:
			if c.Extra == nil {
				c.Extra = &value.Dict{}
			}
			c.Extra.Set(name, v)
		default:
			Throw(Errorf("%s has no argument '%s'", c.builtin.Name, name).
				WithHint("its arguments are (%s)", strings.Join(c.builtin.params, ", ")).Suggest(name, c.builtin.params))
		}
	}
}

// Name is the name of what was called.
func (c *Call) Name() string { return c.builtin.Name }

// Given reports whether argument i was passed.
func (c *Call) Given(i int) bool {
	if i >= len(c.args) {
		return false
	}
	_, gap := c.args[i].(omitted)
	return !gap
}

// Arg returns argument i, which is required.
func (c *Call) Arg(i int) Value {
	if !c.Given(i) {
		Raise("%s needs the argument '%s'", c.builtin.Name, c.builtin.params[i])
	}
	return c.args[i]
}

// Or returns argument i, or fallback when it was not passed.
func (c *Call) Or(i int, fallback Value) Value {
	if !c.Given(i) {
		return fallback
	}
	return c.args[i]
}

// Flag returns the truth of argument i, or fallback when it was not passed.
func (c *Call) Flag(i int, fallback bool) bool { return Truth(c.Or(i, fallback)) }

// Text returns argument i, which must be a string.
func (c *Call) Text(i int) string {
	text, ok := AsText(c.Arg(i))
	if !ok {
		c.Refuse(i, "a string")
	}
	c.Scan(len(text))
	return text
}

// TextOr is Text, or fallback when the argument is missing or None.
func (c *Call) TextOr(i int, fallback string) string {
	if c.Or(i, nil) == nil {
		return fallback
	}
	return c.Text(i)
}

// Int returns argument i, which must be an integer.
func (c *Call) Int(i int) int {
	n, ok := AsIndex(c.Arg(i))
	if !ok {
		c.Refuse(i, "an integer")
	}
	return n
}

// IntOr is Int, or fallback when the argument is missing or None.
func (c *Call) IntOr(i, fallback int) int {
	if c.Or(i, nil) == nil {
		return fallback
	}
	return c.Int(i)
}

// Refuse raises that argument i is not what is wanted.
func (c *Call) Refuse(i int, wanted string) {
	Defined(c.args[i])
	Raise("%s needs %s for '%s', not '%s'", c.builtin.Name, wanted, c.builtin.params[i], value.TypeName(c.args[i]))
}

// RefuseSelf raises that the input is not what is wanted.
func (c *Call) RefuseSelf(wanted string) {
	Defined(c.Self)
	Raise("%s needs %s, not '%s'", c.builtin.Name, wanted, value.TypeName(c.Self))
}

// SelfText returns the input, which must be a string.
func (c *Call) SelfText() string {
	text, ok := AsText(c.Self)
	if !ok {
		c.RefuseSelf("a string")
	}
	return text
}

// SelfDict returns the input, which must be a dict.
func (c *Call) SelfDict() *value.Dict {
	d, ok := c.Self.(*value.Dict)
	if !ok {
		c.RefuseSelf("a dict")
	}
	return d
}

// AsText returns the text of a string, marked safe or not.
func AsText(v Value) (string, bool) {
	switch v := v.(type) {
	case string:
		return v, true
	case Markup:
		return string(v), true
	}
	return "", false
}

// AsIndex returns an integer or boolean as an int. One too large for any sequence is clamped.
func AsIndex(v Value) (int, bool) {
	const far = math.MaxInt / 4
	switch v := v.(type) {
	case int:
		return max(min(v, far), -far), true
	case bool:
		if v {
			return 1, true
		}
		return 0, true
	case *big.Int:
		return v.Sign() * far, true
	}
	return 0, false
}

// Invoke calls callee.
func (t *Thread) Invoke(callee Value, args []Value, kwargs *value.Dict) Value {
	callable, ok := callee.(Callable)
	if !ok {
		Defined(callee)
		Throw(Errorf("a value of type '%s' cannot be called", value.TypeName(callee)).WithHint("remove the parentheses"))
	}
	t.Step(1)
	return callable.Call(t, args, kwargs)
}

// boundMethod is a method that was read without being called at once.
type boundMethod struct {
	method *Builtin
	self   Value
}

func (m *boundMethod) TypeName() string { return "builtin_function_or_method" }

func (m *boundMethod) Repr() string {
	return "<built-in method " + m.method.Name + " of " + value.TypeName(m.self) + " object>"
}

func (m *boundMethod) Call(t *Thread, args []Value, kwargs *value.Dict) Value {
	return m.method.Apply(t, m.self, args, kwargs)
}

// Bind returns method as a value that can be called on self later.
func Bind(method *Builtin, self Value) Value { return &boundMethod{method, self} }

// UnknownBuiltin is the error for a name that a table of filters or tests lacks.
func UnknownBuiltin(kind, name string, table map[string]*Builtin) *diag.Error {
	return Errorf("there is no %s named '%s'", kind, name).
		WithHint("check its spelling against Jinja's and Salt's lists").Suggest(name, slices.Sorted(maps.Keys(table)))
}
