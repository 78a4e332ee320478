// Package master is the command brine doctor. It is apart from the minion's, which must not link the store.
package master

import (
	"context"
	"io"

	command "github.com/brine-project/brine/internal/cli/doctor"
	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/doctor"
	checks "github.com/brine-project/brine/internal/doctor/master"
	daemon "github.com/brine-project/brine/internal/master"
)

// Main examines a master, given the words after the command's name, and returns the exit status.
func Main(ctx context.Context, argv []string, _ io.Reader, stdout, stderr io.Writer) int {
	return command.New("brine doctor", config.Master, stdout, stderr).Run(ctx, argv, func(e *doctor.Exam) {
		e.Accept(daemon.CheckOptions(e.Opts))
		remotes := command.Remotes(e)
		checks.Examine(ctx, e)
		e.Remotes(ctx, remotes)
	})
}
