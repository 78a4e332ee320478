package bind

import (
	"errors"
	"reflect"
	"slices"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

// Args are the arguments of one call.
type Args struct {
	Positional []value.Value
	Keywords   *value.Dict // may be nil; its keys' places locate errors
	Pos        diag.Pos    // of the call
}

// Positional makes Args without keywords.
func Positional(values ...value.Value) Args { return Args{Positional: values} }

// Bind fills *dst, a struct of s's type, from the arguments of a call to function.
// Every error is a *diag.Error of kind Argument.
func (s *Signature) Bind(function string, args Args, dst any) error {
	b := binder{Signature: s, function: function, args: args, target: reflect.ValueOf(dst).Elem()}
	b.target.Set(s.defaults)
	if err := b.bindPositional(); err != nil {
		return err
	}
	if err := b.bindKeywords(); err != nil {
		return err
	}
	for _, p := range s.required {
		if !b.givenByPosition(s.byName[p.Name]) && !args.Keywords.Has(p.Name) {
			return p.Missing(function, args.Pos)
		}
	}
	return nil
}

// Missing is the error for a call that leaves p out.
func (p Param) Missing(function string, pos diag.Pos) error {
	err := diag.Errorf(diag.Argument, pos, "%s needs the argument '%s'", function, p.Name)
	if p.Doc != "" {
		err.Hint = p.Name + ": " + p.Doc
	}
	return err
}

type binder struct {
	*Signature
	function string
	args     Args
	target   reflect.Value
}

func (b *binder) givenByPosition(n int) bool {
	return slices.Contains(b.positional[:min(len(b.positional), len(b.args.Positional))], n)
}

func (b *binder) bindPositional() error {
	named := min(len(b.positional), len(b.args.Positional))
	for i, v := range b.args.Positional[:named] {
		if err := b.set(&b.Params[b.positional[i]], v, b.args.Pos); err != nil {
			return err
		}
	}
	surplus := b.args.Positional[named:]
	switch {
	case len(surplus) == 0:
		return nil
	case b.Rest == nil:
		return diag.Errorf(diag.Argument, b.args.Pos, "%s takes at most %d positional arguments, but got %d",
			b.function, named, len(b.args.Positional)).WithHint("quote an argument that has spaces in it")
	}
	return b.set(b.Rest, value.Tuple(surplus), b.args.Pos)
}

func (b *binder) bindKeywords() error {
	var extra *value.Dict
	if b.Extra != nil {
		extra = &value.Dict{}
		b.target.FieldByIndex(b.Extra.field).Set(reflect.ValueOf(extra))
	}
	for e := range b.args.Keywords.Entries() {
		name, pos := value.Str(e.Key), e.Pos.Or(b.args.Pos)
		n, declared := b.byName[name]
		switch {
		case !declared && extra != nil:
			extra.Put(e)
		case !declared:
			return diag.Errorf(diag.Argument, pos, "%s has no argument '%s'", b.function, name).Suggest(name, b.Names())
		case b.givenByPosition(n):
			return diag.Errorf(diag.Argument, pos, "%s got the argument '%s' twice, by position and by name", b.function, name)
		default:
			if err := b.set(&b.Params[n], e.Value, pos); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *binder) set(p *Param, v value.Value, pos diag.Pos) error {
	if p.Unsupported && value.Truthy(v) && !value.Equal(v, p.Default) {
		err := diag.Errorf(diag.Argument, pos, "%s: Brine does not support the argument '%s'", b.function, p.Name)
		err.Err = errors.ErrUnsupported
		return err.WithHint("remove it, or keep this host on Salt")
	}
	if err := assignAt(b.target.FieldByIndex(p.field), v, pos); err != nil {
		return misfit(diag.Argument, pos, b.function+": the argument '"+p.Name+"'", err)
	}
	return nil
}

// Decode fills the tagged struct *dst from the keys of options that it
// declares, and passes over the rest. Every error has the kind Config.
func Decode(options *value.Dict, dst any) error {
	target := reflect.ValueOf(dst).Elem()
	s := newSignature(target.Type())
	var errs []error
	for _, p := range s.Params {
		v, ok := options.Lookup(p.Name)
		if !ok {
			v = p.Default
		}
		field, pos := target.FieldByIndex(p.field), options.Pos(p.Name)
		field.Set(s.defaults.FieldByIndex(p.field))
		if err := assignAt(field, v, pos); err != nil {
			errs = append(errs, misfit(diag.Config, pos, "the option '"+p.Name+"'", err))
		}
	}
	return errors.Join(errs...)
}

// misfit words a conversion error, which reads on from its subject: "must be a number, not a list".
func misfit(kind diag.Kind, pos diag.Pos, subject string, err error) error {
	placed := diag.At(kind, pos, err)
	placed.Kind, placed.Msg = kind, subject+" "+placed.Msg
	return placed
}
