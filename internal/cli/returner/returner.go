// Package returner is the command brine return, by which a minion writes a return to a database.
package returner

import (
	"context"
	"fmt"
	"io"
	"log/slog"

	"github.com/brine-project/brine/internal/cli/flags"
	"github.com/brine-project/brine/internal/returners"
	"github.com/brine-project/brine/internal/returners/databases"
)

const usage = `Usage: brine return

It takes no arguments. A minion runs it for a database returner, with the return on standard input.
`

// Main runs the command, given the words after its name, and returns the exit status.
func Main(ctx context.Context, argv []string, stdin io.Reader, stdout, stderr io.Writer) int {
	if len(argv) == 1 && (argv[0] == "--help" || argv[0] == "-h") {
		fmt.Fprint(stdout, usage)
		return 0
	} else if len(argv) > 0 {
		fmt.Fprint(stderr, usage)
		return flags.ExitUsage
	}
	err := databases.Catalog().Serve(ctx, stdin, slog.New(slog.NewTextHandler(stderr, nil)))
	if err == nil {
		return 0
	}
	if fmt.Fprintln(stderr, err); returners.Refused(err) {
		return returners.ExitRefused
	}
	return 1
}
