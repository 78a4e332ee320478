//go:build integration

package states_test

import (
	"testing"

	"github.com/brine-project/brine/internal/host/hosttest"
)

func sandboxed(t *testing.T) bool { return hosttest.Sandboxed(t) }

func underSystemd(t *testing.T) bool { return hosttest.UnderSystemd(t) }
