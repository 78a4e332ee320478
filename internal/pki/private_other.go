//go:build !windows

package pki

// shut has nothing to add to a folder's mode.
func shut(string) error { return nil }
