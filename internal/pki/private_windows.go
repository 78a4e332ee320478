package pki

import "github.com/brine-project/brine/internal/host/dacl"

// shut does for a folder what its mode does elsewhere.
func shut(dir string) error { return dacl.Shut(dir) }
