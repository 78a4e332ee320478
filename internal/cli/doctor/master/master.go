// Package master is the command brine doctor. It is apart from the minion's, which must not link the store.
package master

import (
	"context"
	"io"

	"github.com/brine-project/brine/internal/builtin/master"
	"github.com/brine-project/brine/internal/builtin/minion"
	"github.com/brine-project/brine/internal/builtin/othersystems"
	"github.com/brine-project/brine/internal/builtin/saltnames"
	command "github.com/brine-project/brine/internal/cli/doctor"
	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/doctor"
	checks "github.com/brine-project/brine/internal/doctor/master"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/jobs"
	daemon "github.com/brine-project/brine/internal/master"
)

// Main examines a master, given the words after the command's name, and returns the exit status.
func Main(ctx context.Context, argv []string, _ io.Reader, stdout, stderr io.Writer) int {
	c := command.New("brine doctor", config.Master, stdout, stderr)
	return c.Run(ctx, argv, func(e *doctor.Exam) {
		e.Accept(daemon.CheckOptions(e.Opts))
		remotes := command.Remotes(e)
		if *c.Migration {
			examineMigration(e)
		} else {
			checks.Examine(ctx, e)
		}
		e.Remotes(ctx, remotes)
	})
}

func examineMigration(e *doctor.Exam) {
	functions, states, err := minion.Declarations()
	if !e.Accept(err) {
		return
	}
	for _, system := range othersystems.All() {
		ownFunctions, ownStates := system.Declarations()
		functions, states = append(functions, ownFunctions...), append(states, ownStates...)
	}
	checks.Migration(e, daemon.LackingEngines(e.Opts), map[string]checks.Builtins{
		"_modules": builtins(functions, saltnames.Functions()),
		"_states":  builtins(states, saltnames.States()),
		"_runners": builtins(master.Declarations(jobs.Runner), saltnames.Master("runners")),
		"_wheel":   builtins(master.Declarations(jobs.Wheel), saltnames.Master("wheel")),
	})
}

func builtins(declarations []*fn.Declaration, salts saltnames.List) checks.Builtins {
	names := map[string]bool{}
	for _, d := range declarations {
		names[d.Name] = true
	}
	return checks.Builtins{Names: names, SaltHas: func(name string) bool { return salts.Hint(name) != "" }}
}
