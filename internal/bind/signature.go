// Package bind fills tagged structs from Python-style arguments and from
// configuration. One struct declares a function's parameters for the binder,
// sys.argspec, sys.doc and the reference:
//
//	type getHashArgs struct { // field order is Salt's positional order
//		Path string `arg:"path,required" doc:"File to read."`
//		Form string `arg:"form" default:"sha256" doc:"Digest name."`
//	}
//
// After the name, the arg tag may say:
//
//	required     it must be given
//	keyword      it cannot be given by position
//	unsupported  Salt has it and Brine does not: any value but a false one or the default is refused
//	rest         on a slice: *args
//	extra        on a *value.Dict: **kwargs
//
// A field may be a string, bool, int, float64, time.Duration (seconds),
// value.Value, *value.Dict, Given, an Unmarshaler, a slice of these (which takes
// one item or a list), or a pointer to one of these (nil for None). None leaves
// a string or a number at its default. Embedded structs share groups of parameters.
package bind

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/value"
)

// Param describes one parameter.
type Param struct {
	Name        string
	Doc         string
	Default     value.Value
	Required    bool
	Keyword     bool
	Unsupported bool

	field []int
}

// Signature is what a tagged struct declares.
type Signature struct {
	Params []Param
	Rest   *Param // *args, or nil
	Extra  *Param // **kwargs, or nil

	byName     map[string]int
	positional []int
	required   []Param
	defaults   reflect.Value
}

// SignatureOf reads the tags of the struct A. A bad tag is a programming error, and panics.
func SignatureOf[A any]() *Signature { return newSignature(reflect.TypeFor[A]()) }

func newSignature(structType reflect.Type) *Signature {
	s := &Signature{byName: make(map[string]int, structType.NumField()), defaults: reflect.New(structType).Elem()}
	s.addFields(structType, nil)
	return s
}

func (s *Signature) addFields(structType reflect.Type, parent []int) {
	for field := range structType.Fields() {
		index := append(parent[:len(parent):len(parent)], field.Index...)
		if tag, ok := field.Tag.Lookup("arg"); ok {
			s.add(field, tag, index)
		} else if field.Anonymous {
			s.addFields(field.Type, index)
		}
	}
}

func (s *Signature) add(field reflect.StructField, tag string, index []int) {
	name, flags, _ := strings.Cut(tag, ",")
	p := Param{Name: name, Doc: field.Tag.Get("doc"), field: index, Keyword: s.Rest != nil}
	for flag := range strings.SplitSeq(flags, ",") {
		switch flag {
		case "":
		case "required":
			p.Required = true
		case "keyword":
			p.Keyword = true
		case "unsupported":
			p.Unsupported = true
		case "rest":
			s.Rest = &p
			return
		case "extra":
			s.Extra = &p
			return
		default:
			panic(fmt.Sprintf("bind: field %s has the unknown flag %q", field.Name, flag))
		}
	}
	if s.Has(name) {
		panic(fmt.Sprintf("bind: the parameter %q is declared twice", name))
	}
	p.Default = defaultOf(field)
	if err := assign(s.defaults.FieldByIndex(index), p.Default); err != nil {
		panic(fmt.Sprintf("bind: the default of %s %v", field.Name, err))
	}
	n := len(s.Params)
	s.Params, s.byName[name] = append(s.Params, p), n
	if !p.Keyword {
		s.positional = append(s.positional, n)
	}
	if p.Required {
		s.required = append(s.required, p)
	}
}

// defaultOf reads a default tag as a boolean, a number or else text.
func defaultOf(field reflect.StructField) value.Value {
	text, ok := field.Tag.Lookup("default")
	switch kind := field.Type.Kind(); {
	case !ok && kind == reflect.Bool:
		return false
	case !ok:
		return nil
	case kind == reflect.String:
		return text
	case text == "true" || text == "false":
		return text == "true"
	}
	if n, err := strconv.Atoi(text); err == nil && strconv.Itoa(n) == text {
		return n
	}
	if f, err := strconv.ParseFloat(text, 64); err == nil && strings.Contains(text, ".") {
		return f
	}
	return text
}

// Described makes a Signature that only describes, for a function that binds its own arguments.
func Described(params []Param, rest, extra bool) *Signature {
	s := &Signature{Params: params, byName: make(map[string]int, len(params))}
	for i, p := range params {
		s.byName[p.Name] = i
		if p.Required {
			s.required = append(s.required, p)
		}
	}
	if rest {
		s.Rest = &Param{}
	}
	if extra {
		s.Extra = &Param{}
	}
	return s
}

// Has reports whether a parameter has this name.
func (s *Signature) Has(name string) bool {
	_, ok := s.byName[name]
	return ok
}

// Required returns the parameters that must be given.
func (s *Signature) Required() []Param { return s.required }

// Names returns the parameters' names in order.
func (s *Signature) Names() []string {
	names := make([]string, len(s.Params))
	for i, p := range s.Params {
		names[i] = p.Name
	}
	return names
}

// Type returns the struct that the signature was read from.
func (s *Signature) Type() reflect.Type { return s.defaults.Type() }
