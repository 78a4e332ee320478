// Package python is the command `brine python`. It writes the package salt for Python
// scripts, and is the program that the package starts to do its work.
package python

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"

	"github.com/brine-project/brine/internal/cli/flags"
	"github.com/brine-project/brine/internal/python"
)

const usage = `Usage: brine python DIR

Write Brine's Python packages, salt and brine, into DIR. Scripts that have DIR
on their path can then import salt.client, salt.runner, salt.wheel, salt.config
and salt.utils.event on a host without Salt.
`

// Main runs the command with the words after its name, and returns the exit status.
func Main(ctx context.Context, argv []string, stdin io.Reader, stdout, stderr io.Writer) int {
	var err error
	switch word := strings.Join(argv, " "); {
	case word == "--help" || word == "-h":
		fmt.Fprint(stdout, usage)
	case word == "--serve":
		log := slog.New(slog.NewTextHandler(stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
		err = python.ServeScript(ctx, stdin, stdout, services(log))
	case len(argv) != 1 || strings.HasPrefix(word, "-"):
		fmt.Fprint(stderr, usage)
		return flags.ExitUsage
	default:
		err = install(word)
	}
	if err != nil {
		fmt.Fprintln(stderr, "brine python:", err)
		return 1
	}
	return 0
}

func install(dir string) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	return python.Install(dir, program)
}
