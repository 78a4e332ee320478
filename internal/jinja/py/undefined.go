package py

import (
	"errors"
	"maps"
	"slices"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

// Undefined is the value of a name, key or attribute that does not exist. It
// may be stored, passed and tested. A lenient one is also empty and false; any other use is an error.
type Undefined struct {
	lenient bool
	explain func() *diag.Error
}

// Undefined makes an undefined value. Most are only tested, so the error is worded when it is needed.
func (t *Thread) Undefined(explain func() *diag.Error) *Undefined {
	t.Alloc(objectSize)
	return &Undefined{lenient: t.Lenient, explain: explain}
}

// Absent makes an undefined value with a fixed explanation.
func (t *Thread) Absent(reason string) *Undefined {
	return t.Undefined(func() *diag.Error { return Errorf("%s", reason).WithHint(undefinedHint) })
}

// Blank makes an undefined value that is lenient whatever the thread is.
func Blank(reason string) *Undefined {
	return &Undefined{lenient: true, explain: func() *diag.Error { return Errorf("%s", reason) }}
}

const undefinedHint = "test it with 'is defined', or give it a fallback with '| default(...)'"

// UnknownName makes the value of a variable that does not exist; known lists those that do.
func (t *Thread) UnknownName(name string, known func() []string) *Undefined {
	return t.Undefined(func() *diag.Error {
		return Errorf("'%s' is undefined", name).WithHint(undefinedHint).Suggest(name, known())
	})
}

// missing makes the value of a key, index or attribute that owner lacks.
func (t *Thread) missing(owner, key Value) *Undefined {
	if explainer, ok := owner.(interface{ Missing(key Value) *diag.Error }); ok {
		return t.Undefined(func() *diag.Error { return explainer.Missing(key) })
	}
	return t.Undefined(func() *diag.Error {
		name, isName := AsText(key)
		what, known := "element", slices.Sorted(maps.Keys(t.methodsOf(owner)))
		if named, ok := owner.(interface{ Names() []string }); ok {
			known = append(named.Names(), known...)
		}
		if _, isDict := owner.(*value.Dict); isDict {
			what = "key"
		} else if isName {
			what = "attribute"
		}
		subject := "the " + value.TypeName(owner)
		if owner == nil {
			subject = "None"
		}
		return Errorf("%s has no %s %s", subject, what, t.Repr(key)).WithHint(undefinedHint).Suggest(name, known)
	})
}

// TypeName implements value.Object.
func (u *Undefined) TypeName() string { return "Undefined" }

// Repr implements value.Object.
func (u *Undefined) Repr() string { return "Undefined" }

// Truthy makes it false for functions that know only package value.
func (u *Undefined) Truthy() bool { return false }

// Err says what is undefined.
func (u *Undefined) Err() error {
	err := u.explain()
	if err.Err == nil {
		err.Err = ErrUndefined
	}
	return err
}

// ErrUndefined is the cause of the error for using an undefined value, unless that has its own.
var ErrUndefined = errors.New("a value is undefined")

// use raises unless u is lenient.
func (u *Undefined) use() {
	if !u.lenient {
		Throw(u.Err())
	}
}

// IsUndefined reports whether v is undefined.
func IsUndefined(v Value) bool {
	_, undefined := v.(*Undefined)
	return undefined
}

// Defined returns v, and raises if it is undefined, however lenient.
func Defined(v Value) Value {
	if u, ok := v.(*Undefined); ok {
		Throw(u.Err())
	}
	return v
}

// Truth is Python's bool(v).
func Truth(v Value) bool {
	switch v := v.(type) {
	case bool:
		return v
	case *Undefined:
		v.use()
	}
	return value.Truthy(v)
}
