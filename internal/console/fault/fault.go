// Package fault has the errors that the console tells its callers, each of a kind that a page can act on.
package fault

import (
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/brine-project/brine/internal/auth"
	"github.com/brine-project/brine/internal/diag"
)

// A Kind says what a caller can do about an Error.
type Kind string

// The kinds.
const (
	Invalid         Kind = "invalid"
	NotFound        Kind = "not_found"
	Conflict        Kind = "conflict"
	Forbidden       Kind = "forbidden"
	Unauthenticated Kind = "unauthenticated"
	// PasswordChange means that the password was right, and that the login must set a new one.
	PasswordChange Kind = "password_change"
	// Internal is any other failure. Its cause is for the log alone.
	Internal Kind = "internal"
)

// An Error is fit to be shown to the caller.
type Error struct {
	Kind          Kind
	Message, Hint string
	// Current, in a Conflict, may be what someone else has saved.
	Current any
}

// Errorf makes an Error of this kind.
func (k Kind) Errorf(format string, args ...any) *Error {
	return &Error{Kind: k, Message: fmt.Sprintf(format, args...)}
}

// WithHint says what to try, and returns e.
func (e *Error) WithHint(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

func (e *Error) Error() string { return e.Message }

// IsRefusal reports whether trying again would not mend an error.
func IsRefusal(err error) bool { return err != nil && Of(err).Kind != Internal }

// Of returns what a caller is told of an error, which is not nil.
func Of(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	if refusal, ok := errors.AsType[*auth.Refusal](err); ok {
		if refusal.Known {
			return Forbidden.Errorf("%s", refusal.Reason)
		}
		return Unauthenticated.Errorf("the login is wrong, or has ended").WithHint("log in again")
	}
	if e, ok := errors.AsType[*diag.Error](err); ok {
		bare := *e
		bare.Hint = ""
		return &Error{Kind: Invalid, Message: bare.Error(), Hint: e.Hint}
	}
	return Internal.Errorf("the console failed").WithHint("its log has the cause")
}

// Guarded makes an Internal error of a panic, which would else end the master that the console runs in.
func Guarded[R any](run func() (R, error)) (result R, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return run()
}
