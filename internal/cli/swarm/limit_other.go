//go:build !unix

package swarm

import "math"

func descriptorLimit() uint64 { return math.MaxUint64 }
