//go:build !linux

package memory

func unmapIdleCode() {}
