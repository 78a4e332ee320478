package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

// rules are those of Cerberus that Brine has, for one value.
type rules struct {
	Types        []string      `arg:"type"`
	Required     bool          `arg:"required"`
	Nullable     bool          `arg:"nullable"`
	Empty        bool          `arg:"empty" default:"true"`
	Allowed      []value.Value `arg:"allowed"`
	Forbidden    []value.Value `arg:"forbidden"`
	Min          value.Value   `arg:"min"`
	Max          value.Value   `arg:"max"`
	MinLength    *int          `arg:"minlength"`
	MaxLength    *int          `arg:"maxlength"`
	Regex        string        `arg:"regex"`
	Schema       *value.Dict   `arg:"schema"`
	ValuesRules  *value.Dict   `arg:"valuesrules"`
	AllowUnknown *bool         `arg:"allow_unknown"`

	re            *pyre.Regexp
	fields        *schema
	items, values *rules
}

// A schema is the rules for a mapping's fields.
type schema struct {
	names        []value.Value
	rules        []*rules
	allowUnknown bool
}

// pythonTypes has, for each of Cerberus's types, the types that pass for it.
func pythonTypes() map[string]string {
	return map[string]string{"string": "str", "integer": "int bool", "float": "float int", "number": "float int", "boolean": "bool", "dict": "dict", "list": "list tuple"}
}

func (t *Test) validator() (_ func(value.Value) ([]finding, error), err error) {
	written := t.Schema
	if written == nil {
		written = t.Pattern
	}
	if text, ok := written.(string); ok {
		if written, err = yaml.Load(text, nil, yaml.LimitsFrom(nil)); err != nil {
			return nil, err
		}
	}
	fields, ok := written.(*value.Dict)
	if !ok || t.Negated {
		return nil, mistake("the test cerberus needs a schema, which is a mapping, and cannot be negated")
	}
	s, err := readSchema(fields, t.AllowUnknown)
	return func(output value.Value) (findings []finding, _ error) {
		for _, item := range value.Listed(output) {
			document, ok := item.(*value.Dict)
			if !ok {
				return nil, fmt.Errorf("cerberus tests a mapping or a list of them, and the result has %s", value.TypeName(item))
			}
			f := finding{name: t.Name}
			for key, v := range document.All() {
				f.name = strings.ReplaceAll(f.name, "{"+value.Str(key)+"}", value.Str(v))
			}
			if problems := s.validate(document); problems.Len() > 0 {
				f.complaint = problems
			}
			findings = append(findings, f)
		}
		return findings, nil
	}, err
}

func readSchema(written *value.Dict, allowUnknown bool) (*schema, error) {
	s := &schema{names: written.Keys(), allowUnknown: allowUnknown}
	for name, v := range written.All() {
		fields, ok := v.(*value.Dict)
		if !ok {
			return nil, mistake("the rules for '%s' must be a mapping", value.Str(name))
		}
		r, err := readRules(fields, allowUnknown)
		if err != nil {
			return nil, fmt.Errorf("the rules for '%s': %w", value.Str(name), err)
		}
		s.rules = append(s.rules, r)
	}
	return s, nil
}

func readRules(written *value.Dict, allowUnknown bool) (r *rules, err error) {
	r = &rules{}
	err = device.ReadOptions("Brine's cerberus", written, r)
	for _, name := range r.Types {
		err = cmp.Or(err, device.OneOf("type", name, slices.Sorted(maps.Keys(pythonTypes()))...))
	}
	allowUnknown = *cmp.Or(r.AllowUnknown, &allowUnknown)
	if err == nil && r.Regex != "" {
		r.re, err = pyre.Compile(r.Regex, 0, 0)
	}
	if err == nil && r.ValuesRules != nil {
		r.values, err = readRules(r.ValuesRules, allowUnknown)
	}
	switch {
	case err != nil || r.Schema == nil:
	case slices.Equal(r.Types, []string{"list"}):
		r.items, err = readRules(r.Schema, allowUnknown)
	default:
		r.Types = []string{"dict"}
		r.fields, err = readSchema(r.Schema, allowUnknown)
	}
	return r, err
}

// validate returns the problems by field.
func (s *schema) validate(document *value.Dict) *value.Dict {
	problems := &value.Dict{}
	for i, name := range s.names {
		if v, found := document.Lookup(name); found {
			s.rules[i].note(problems, name, v)
		} else if s.rules[i].Required {
			problems.Set(name, value.NewList("required field"))
		}
	}
	for _, name := range document.Keys() {
		if !s.allowUnknown && !value.Contains(s.names, name) {
			problems.Set(name, value.NewList("unknown field"))
		}
	}
	return problems
}

func (r *rules) note(problems *value.Dict, name, v value.Value) {
	found := value.Strings(r.broken(v))
	if inner := r.within(v); inner.Len() > 0 {
		found.Append(inner)
	}
	if len(found.Items) > 0 {
		problems.Set(name, found)
	}
}

func (r *rules) within(v value.Value) *value.Dict {
	problems := &value.Dict{}
	mapping, isMapping := v.(*value.Dict)
	if isMapping && r.fields != nil {
		problems = r.fields.validate(mapping)
	}
	if r.values != nil {
		for key, item := range mapping.All() {
			r.values.note(problems, key, item)
		}
	}
	if items, _ := value.Sequence(v); r.items != nil {
		for i, item := range items {
			r.items.note(problems, i, item)
		}
	}
	return problems
}

// broken lists the rules that a value itself breaks.
func (r *rules) broken(v value.Value) (messages []string) {
	if v == nil && r.Nullable {
		return nil
	} else if v == nil {
		return []string{"null value not allowed"}
	} else if !r.hasType(v) {
		return []string{"must be of " + strings.Join(r.Types, " or ") + " type"}
	}
	when := func(broken bool, format string, args ...any) {
		if broken {
			messages = append(messages, fmt.Sprintf(format, args...))
		}
	}
	for _, item := range value.Listed(v) {
		when(r.Allowed != nil && !value.Contains(r.Allowed, item) || value.Contains(r.Forbidden, item), "unallowed value %s", value.Str(item))
	}
	when(r.Min != nil && !inOrder(r.Min, v), "min value is %s", value.Str(r.Min))
	when(r.Max != nil && !inOrder(v, r.Max), "max value is %s", value.Str(r.Max))
	if length, sized := lengthOf(v); sized {
		least, most := *cmp.Or(r.MinLength, &length), *cmp.Or(r.MaxLength, &length)
		when(length == 0 && !r.Empty, "empty values not allowed")
		when(length < least, "min length is %d", least)
		when(length > most, "max length is %d", most)
	}
	if text, ok := v.(string); ok && r.re != nil {
		match, _ := r.re.FullMatch(text) // one that takes too long does not match
		when(match == nil, "value does not match regex '%s'", r.Regex)
	}
	return messages
}

func (r *rules) hasType(v value.Value) bool {
	return len(r.Types) == 0 || slices.ContainsFunc(r.Types, func(name string) bool {
		return slices.Contains(strings.Fields(pythonTypes()[name]), value.TypeName(v))
	})
}

// inOrder is false for values that cannot be compared.
func inOrder(low, high value.Value) bool {
	order, err := value.Compare(low, high)
	return err == nil && order <= 0
}

func lengthOf(v value.Value) (int, bool) {
	switch v := v.(type) {
	case string:
		return utf8.RuneCountInString(v), true
	case *value.Dict:
		return v.Len(), true
	}
	items, ok := value.Sequence(v)
	return len(items), ok
}
