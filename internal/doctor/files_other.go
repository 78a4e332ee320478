//go:build !(linux || darwin || freebsd)

package doctor

import "errors"

// hasModes is false where access lists decide, which are not checked.
const hasModes = false

func mayWrite(string) error { return nil }

func spaceAt(string) (space, error) { return space{}, errors.ErrUnsupported }
