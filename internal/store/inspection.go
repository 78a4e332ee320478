package store

import "time"

// An Inspection is what a look at a store has found, without opening it for use.
type Inspection struct {
	// Schema is the version that it has, and Latest the one that this Brine would give it.
	Schema, Latest int
	Bytes          int64
	// Verified says that all its pages were read, and are sound.
	Verified bool
	ReadOnly bool
	// Clock is its server's time, or zero without a server.
	Clock time.Time
}
