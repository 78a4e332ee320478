//go:build !integration || !linux

package consoletest

import "testing"

// Databases returns, by name, what makes an empty database for Start.
func Databases() map[string]func(testing.TB) string {
	return map[string]func(testing.TB) string{"sqlite": func(testing.TB) string { return "" }}
}
