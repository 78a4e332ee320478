package fleet

import (
	"context"

	"github.com/brine-project/brine/internal/args"
	"github.com/brine-project/brine/internal/console/access"
	"github.com/brine-project/brine/internal/console/fault"
	"github.com/brine-project/brine/internal/host/proc"
)

const maxLineSize = 1 << 20

type lineArgs struct {
	Line string `arg:"line" doc:"What would follow the function's name in a shell, up to 1 MiB."`
}

func parseArguments(_ context.Context, _ *access.User, a lineArgs) (Arguments, error) {
	if len(a.Line) > maxLineSize {
		return Arguments{}, fault.Invalid.Errorf("the arguments are longer than 1 MiB")
	}
	words, err := proc.Split(a.Line)
	if err != nil {
		return Arguments{}, fault.Invalid.Errorf("the arguments cannot be read: %v", err).WithHint("quote them as in a shell")
	}
	parsed := args.Parse(words, nil)
	return Arguments{Positional: parsed.Positional, Keywords: parsed.Keywords}, nil
}
