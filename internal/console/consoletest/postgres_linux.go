//go:build integration

package consoletest

import (
	"testing"

	"github.com/brine-project/brine/internal/store/pgtest"
)

// Databases returns, by name, what makes an empty database for Start.
func Databases() map[string]func(testing.TB) string {
	return map[string]func(testing.TB) string{
		"sqlite":   func(testing.TB) string { return "" },
		"postgres": func(t testing.TB) string { return pgtest.Start(t).NewDatabase(t) },
	}
}
