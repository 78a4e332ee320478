//go:build unix

package grains

import "strings"

// otherSystem gives the grains that a top file needs to tell such a host apart.
func (c *collector) otherSystem(k kernel) {
	name := strings.Replace(k.name, "Darwin", "MacOS", 1)
	release, _, _ := strings.Cut(k.release, "-")
	c.release(distro{os: name, family: name, fullName: name, release: release})
	c.Set("osarch", k.arch)
}
