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
	"github.com/brine-project/brine/internal/output"
	"github.com/brine-project/brine/internal/value"
)

// Salt's exit statuses, besides flags.ExitUsage.
const (
	exitFailure = 1
	exitNoMatch = 2
)

var errMinionsFailed = errors.New("some minions failed")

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
	p := &printer{opts: loaded.Opts, out: stdout}
	master, err := client.FromOptions(loaded.Opts)
	if err := errors.Join(err, bind.Decode(loaded.Opts, &p.settings)); err != nil {
		return set.Fail(flags.ExitUsage, err)
	}
	if p.DumpConfig {
		return conclude(set, output.Write(stdout, "yaml", loaded.Opts, loaded.Opts), stdout, stderr)
	}
	words := set.Args()
	if p.FromStdin {
		if words, err = withLines(words, stdin); err != nil {
			return set.Fail(flags.ExitUsage, err)
		}
	}
	command, err := p.readCommand(words)
	if err != nil {
		return set.Usagef("%v", err)
	}
	return conclude(set, p.run(ctx, master, command), stdout, stderr)
}

func withLines(words []string, stdin io.Reader) ([]string, error) {
	text, err := io.ReadAll(stdin)
	for line := range strings.Lines(string(text)) {
		words = append(words, strings.TrimRight(line, "\r\n"))
	}
	return words, err
}

// conclude turns the end of a run into an exit status, with the phrases that scripts search for.
func conclude(set *flags.Set, err error, stdout, stderr io.Writer) int {
	switch {
	case err == nil:
		return 0
	case errors.Is(err, client.ErrNoMatch):
		fmt.Fprintln(stdout, "No minions matched the target. Nothing was sent; 'salt-key -L' lists the minions.")
		if err.Error() != client.ErrNoMatch.Error() { // the target is faulty
			set.Fail(exitNoMatch, err)
		}
		fmt.Fprintln(stderr, "ERROR: No return received")
		return exitNoMatch
	case errors.Is(err, errMinionsFailed):
		fmt.Fprintln(stderr, "ERROR: Minions returned with non-zero exit code")
		return exitFailure
	}
	return set.Fail(exitFailure, err)
}

func (p *printer) run(ctx context.Context, master *client.Client, command client.Command) error {
	switch {
	case p.Preview:
		minions, err := master.Match(ctx, command.Target)
		if err != nil {
			return err
		}
		if len(minions) == 0 {
			return client.ErrNoMatch
		}
		return output.Write(p.out, "nested", value.Strings(minions), p.opts)
	case p.Async:
		job, err := master.Publish(ctx, command)
		if err == nil {
			fmt.Fprintln(p.out, "Executed command with job ID:", job.ID)
		}
		return err
	}
	run, err := master.Run(ctx, command)
	if err != nil {
		return err
	}
	defer run.Close()
	return p.follow(ctx, run, len(command.Calls) == 1 && command.Calls[0].Function == docFunction)
}
