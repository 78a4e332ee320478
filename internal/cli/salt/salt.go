// Package salt is the command salt, which runs a function on minions and prints their returns.
package salt

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/cli/flags"
	"github.com/brine-project/brine/internal/cli/login"
	"github.com/brine-project/brine/internal/output"
	"github.com/brine-project/brine/internal/pki"
)

// The exit statuses of every mode, besides flags.ExitUsage.
const (
	exitFailure = 1
	exitNoMatch = 2
)

// ErrMinionsFailed ends a run whose failures have been shown.
var ErrMinionsFailed = errors.New("some minions failed")

// Main runs salt with the words after its name, and returns the exit status.
func Main(ctx context.Context, argv []string, stdin io.Reader, stdout, stderr io.Writer) int {
	set := newFlags(stdout, stderr)
	if status, done := set.Parse(argv); done {
		return status
	}
	loaded, err := set.Load(ctx)
	if err != nil {
		return set.Fail(flags.ExitUsage, err)
	}
	defer loaded.Close()
	p := &printer{opts: loaded.Opts, show: flags.Shower(loaded.Opts), out: stdout, errOut: stderr}
	if err := bind.Decode(loaded.Opts, &p.settings); err != nil {
		return set.Fail(flags.ExitUsage, err)
	}
	if p.DumpConfig {
		return Conclude(set, output.Write(stdout, "yaml", loaded.Opts, loaded.Opts), stdout, stderr)
	}
	words := set.Args()
	if p.FromStdin {
		if words, err = withLines(words, stdin); err != nil {
			return set.Fail(flags.ExitUsage, err)
		}
	}
	command, err := p.readCommand(words)
	if err := errors.Join(err, p.check()); err != nil {
		return set.Usagef("%v", err)
	}
	master, err := login.Client(ctx, loaded.Opts, stdin, stderr)
	if err != nil {
		return set.Fail(exitFailure, err)
	}
	err = explainNoMatch(p.run(ctx, master, command), command, pki.Registry{Dir: loaded.Opts.Text("pki_dir")})
	return Conclude(set, err, stdout, stderr)
}

func withLines(words []string, stdin io.Reader) ([]string, error) {
	text, err := io.ReadAll(stdin)
	for line := range strings.Lines(string(text)) {
		words = append(words, strings.TrimRight(line, "\r\n"))
	}
	return words, err
}

// Conclude turns the end of a run into an exit status, with the phrases that scripts search for.
func Conclude(set *flags.Set, err error, stdout, stderr io.Writer) int {
	switch {
	case err == nil:
		return 0
	case errors.Is(err, client.ErrNoMatch):
		fmt.Fprintln(stdout, "No minions matched the target. Nothing was sent; 'salt-key -L' lists the minions.")
		if err != client.ErrNoMatch { //nolint:errorlint // a wrapped one says why
			set.Fail(exitNoMatch, err)
		}
		fmt.Fprintln(stderr, "ERROR: No return received")
		return exitNoMatch
	case errors.Is(err, ErrMinionsFailed):
		fmt.Fprintln(stderr, "ERROR: Minions returned with non-zero exit code")
		return exitFailure
	}
	return set.Fail(exitFailure, err)
}
