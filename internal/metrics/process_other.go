//go:build !linux

package metrics

func writeKernel(*Page) {}
