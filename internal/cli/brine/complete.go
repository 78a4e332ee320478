package brine

import (
	"context"
	"io"
	"strings"

	"github.com/brine-project/brine/internal/builtin/master"
	"github.com/brine-project/brine/internal/cli/complete"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/jobs"
)

func completeLine(ctx context.Context, argv []string, stdin io.Reader, stdout, stderr io.Writer) int {
	program := complete.Program{
		Runners: func() []*fn.Declaration { return master.Declarations(jobs.Runner) },
		Help: func(ctx context.Context, name string) string {
			var help strings.Builder
			Main(ctx, []string{"brine", name, "--help"}, stdin, &help, io.Discard)
			return help.String()
		},
	}
	for _, c := range commands() {
		program.Commands = append(program.Commands, c.name)
	}
	return program.Main(ctx, argv, stdin, stdout, stderr)
}
