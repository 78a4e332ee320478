//go:build unix

package grains

import "runtime"

// otherSystem gives the grains of a host that does not run Linux.
func (c *collector) otherSystem(k kernel) {
	switch runtime.GOOS {
	case "darwin":
		c.macOS(k)
	case "freebsd":
		c.freeBSD(k)
	}
}
