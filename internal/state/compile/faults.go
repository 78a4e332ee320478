package compile

import "errors"

// The causes of some errors, for a caller that sorts them.
var (
	ErrDuplicateID = errors.New("an ID is declared twice")
	ErrCycle       = errors.New("states wait for each other")
)

// LostError is the cause of the error for a reference that names no state.
type LostError struct{ Reference }

func (e LostError) Error() string { return "no state is " + e.String() }
