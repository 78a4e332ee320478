package diag

import (
	"errors"
	"fmt"
	"strings"
)

// Kind classifies an Error. It selects Salt's result shape and exit code.
type Kind uint8

// The kinds of Error.
const (
	Execution Kind = iota // a function ran and failed; also any error that is not an *Error
	Syntax                // a template or data file cannot be parsed
	Render                // a template failed while it ran
	Compile               // rendered data is not a valid state tree, top file or pillar
	Requisite             // a requisite names nothing, or forms a cycle
	Argument              // a call does not fit its function
	Unknown               // no such function
	Config                // a bad option
	Limit                 // input past a stated limit
)

// Error is a problem in something the user wrote.
type Error struct {
	Kind Kind
	Pos  Pos    // zero when unknown
	Via  []Pos  // the includes, imports and macro calls that led here, innermost first
	Msg  string // what is wrong
	Hint string // a next step, when we know one
	Err  error  // the cause
}

// Errorf makes an Error. A %w verb sets its cause.
func Errorf(kind Kind, pos Pos, format string, args ...any) *Error {
	err := fmt.Errorf(format, args...)
	return &Error{Kind: kind, Pos: pos, Msg: err.Error(), Err: errors.Unwrap(err)}
}

// Exceeded refuses input that is past the limit which the named option sets.
func Exceeded(pos Pos, what, option string, limit int) *Error {
	return Errorf(Limit, pos, "%s: the limit is %d", what, limit).
		WithHint("if this is intended, raise the option %s", option)
}

// WithHint sets the hint and returns e.
func (e *Error) WithHint(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

// Suggest replaces the hint with the candidate nearest to name, if one is near, and returns e.
func (e *Error) Suggest(name string, candidates []string) *Error {
	if nearest := Nearest(name, candidates); nearest != "" {
		e.Hint = "did you mean '" + nearest + "'?"
	}
	return e
}

// Error gives the whole report: place, message, the line at fault, the way there and the hint.
func (e *Error) Error() string {
	var b strings.Builder
	if e.Pos.Known() {
		b.WriteString(e.Pos.String() + ": ")
	}
	b.WriteString(e.Msg)
	if excerpt := e.Pos.Excerpt(); excerpt != "" {
		fmt.Fprintf(&b, "\n    %d | %s", e.Pos.Line, excerpt)
	}
	const mostCallers = 10
	for i, pos := range e.Via {
		if i == mostCallers {
			fmt.Fprintf(&b, "\n  and %d more", len(e.Via)-i)
			break
		}
		b.WriteString("\n  from " + pos.String())
	}
	if e.Hint != "" {
		b.WriteString("\nhint: " + e.Hint)
	}
	return b.String()
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// KindOf returns the kind of the first *Error in err's chain, or Execution.
func KindOf(err error) Kind {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Kind
	}
	return Execution
}

// At ties err to pos: an error without a place gets that one, and an error
// with a place gains pos as a step on the way there. A plain error takes the
// given kind. err itself is not changed, as it may be cached.
func At(kind Kind, pos Pos, err error) *Error {
	inner, ok := err.(*Error) //nolint:errorlint // a wrapper's own words must be kept
	if !ok {
		if wrapped, ok := errors.AsType[*Error](err); ok {
			kind = wrapped.Kind
		}
		return &Error{Kind: kind, Pos: pos, Msg: err.Error(), Err: err}
	}
	placed := *inner
	switch {
	case !placed.Pos.Known():
		placed.Pos = pos
	case pos.Known() && (pos.Source != placed.Pos.Source || pos.Line != placed.Pos.Line):
		placed.Via = append(placed.Via[:len(placed.Via):len(placed.Via)], pos)
	}
	return &placed
}

// Split returns the errors that errors.Join gathered into err, flattened.
func Split(err error) []error {
	if err == nil {
		return nil
	}
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok {
		return []error{err}
	}
	var all []error
	for _, each := range joined.Unwrap() {
		all = append(all, Split(each)...)
	}
	return all
}
