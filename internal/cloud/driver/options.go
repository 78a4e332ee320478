package driver

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

// A Checker is a struct of options with rules that its tags cannot state.
type Checker interface {
	Check(settings *value.Dict) error
}

// Check holds settings to the options that one signature declares. pos is blamed for one that is missing.
func Check(declared *bind.Signature, settings *value.Dict, pos diag.Pos) error {
	var errs []error
	for _, p := range declared.Params {
		switch v := settings.Get(p.Name); {
		case p.Required && !value.Truthy(v):
			errs = append(errs, diag.Errorf(diag.Config, settings.Pos(p.Name).Or(pos), "the option '%s' is missing", p.Name))
		case p.Unsupported && value.Truthy(v) && !value.Equal(v, p.Default):
			errs = append(errs, Wrong(settings, p.Name, "is not supported by Brine").WithHint("remove it; docs/clouds.md says what takes its place"))
		}
	}
	options := reflect.New(declared.Type()).Interface()
	if err := errors.Join(append(errs, bind.Decode(settings, options))...); err != nil {
		return err
	}
	if checker, ok := options.(Checker); ok {
		errs = diag.Split(checker.Check(settings))
	}
	for _, err := range errs {
		if placed, ok := errors.AsType[*diag.Error](err); ok {
			placed.Pos = placed.Pos.Or(pos)
		}
	}
	return errors.Join(errs...)
}

// Undeclared returns an error for each option that is not among known.
func Undeclared(settings *value.Dict, driver string, known []string) (errs []error) {
	for e := range settings.Entries() {
		if name := value.Str(e.Key); !slices.Contains(known, name) {
			errs = append(errs, diag.Errorf(diag.Config, e.Pos, "Brine's %s driver does not support the option '%s'", driver, name).
				WithHint("remove it; docs/clouds.md lists the options").Suggest(name, known))
		}
	}
	return errs
}

// Wrong blames an option. The text reads on from its name.
func Wrong(settings *value.Dict, option, format string, args ...any) *diag.Error {
	return diag.Errorf(diag.Config, settings.Pos(option), "the option '%s' %s", option, fmt.Sprintf(format, args...))
}

// DecodeNested is the UnmarshalValue of a mapping inside an option. It refuses a key that T does not declare.
func DecodeNested[T any](v value.Value, dst *T) error {
	mapping, ok := v.(*value.Dict)
	if !ok {
		return fmt.Errorf("must hold mappings, not %s", value.Describe(v))
	}
	declared := bind.SignatureOf[T]()
	for _, name := range mapping.Names() {
		if !declared.Has(name) {
			return diag.Errorf(diag.Config, mapping.Pos(name), "has the key '%s', which Brine does not support", name).Suggest(name, declared.Names())
		}
	}
	for _, p := range declared.Required() {
		if mapping.Get(p.Name) == nil {
			return fmt.Errorf("lacks the key '%s'", p.Name)
		}
	}
	if err := bind.Decode(mapping, dst); err != nil {
		first := diag.At(diag.Config, diag.Pos{}, diag.Split(err)[0])
		return diag.Errorf(diag.Config, first.Pos, "is wrong: %s", first.Msg)
	}
	return nil
}

// Texts returns a mapping's keys and values as text.
func Texts(mapping *value.Dict) map[string]string {
	texts := make(map[string]string, mapping.Len())
	for key, v := range mapping.All() {
		texts[value.Str(key)] = value.Str(v)
	}
	return texts
}

// Optional returns nil for a zero value, which is how the SDKs leave a field out.
func Optional[T comparable](v T) *T {
	if v == *new(T) {
		return nil
	}
	return &v
}

// Of returns what an SDK's field points at, or the zero value.
func Of[T any](p *T) (v T) {
	if p != nil {
		v = *p
	}
	return v
}
