//go:build !linux && !windows

package jobs

func birthOf(pid int) string { return birthByPS(pid) }

func parents() (map[int]int, error) { return parentsByPS() }
