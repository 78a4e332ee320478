package scope_test

import (
	"os"
	"testing"

	"github.com/brine-project/brine/internal/host/scope"
)

func TestAJobsEnvironmentIsItsOwn(t *testing.T) {
	t.Setenv("COLOUR", "red")
	parent := scope.Begin(t.Context())
	scope.Of(parent).Env.Set("COLOUR", "green")
	child := scope.Begin(parent)
	inherited, _ := scope.Of(child).Env.Lookup("COLOUR")
	scope.Of(child).Env.Unset("COLOUR")

	kept, _ := scope.Of(parent).Env.Lookup("COLOUR")
	_, stillSet := scope.Of(child).Env.Lookup("COLOUR")
	if inherited != "green" || kept != "green" || stillSet || os.Getenv("COLOUR") != "red" {
		t.Errorf("child got %q (still set: %t), parent has %q, process has %q", inherited, stillSet, kept, os.Getenv("COLOUR"))
	}
}
