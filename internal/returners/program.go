package returners

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"time"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// This file is both ends of the command "brine return", by which a minion reaches a database without a master's help.

// ExitRefused is that command's status for a Refusal.
const ExitRefused = 65

// errNoProgram is not a Refusal: the return can be written once either is done.
var errNoProgram = errors.New("this minion has no database drivers: " +
	"give a Brine master this returner's options, or install the program brine on this host")

func openProgram(ctx context.Context, job *fn.Job, name string, options *value.Dict) (Sink, error) {
	program := proc.Companion(ctx, "brine")
	if program == "" {
		return Sink{}, errNoProgram
	}
	opts := value.NewDict(0)
	for _, option := range []string{"id", "keep_jobs", "keep_jobs_seconds"} {
		if job.Opts().Has(option) {
			opts.Set(option, job.Opts().Get(option))
		}
	}
	return oneByOne(func(ctx context.Context, r Record) error {
		order, err := wire.Marshal(value.DictOf("returner", name, "options", options, "opts", opts, "return", r.Data, "at", int(r.At.UnixMicro())))
		if err != nil {
			return Refusal{err}
		}
		err = proc.Command{Args: []string{program, "return"}, Stdin: string(order)}.Do(ctx)
		if exit, ok := errors.AsType[*proc.ExitError](err); ok && exit.Code == ExitRefused {
			return Refusal{err}
		}
		return err
	}), nil
}

// Serve writes the one return that a minion has put on stdin.
func (c Catalog) Serve(ctx context.Context, stdin io.Reader, log *slog.Logger) error {
	packed, err := io.ReadAll(stdin)
	if err != nil {
		return err
	}
	order, err := wire.UnmarshalDict(packed)
	if err != nil {
		return fmt.Errorf("this command is for a minion's own use: %w", err)
	}
	driver := c[order.Text("returner")]
	if !driver.Database {
		return fmt.Errorf("there is no database returner %.40q", order.Text("returner"))
	}
	opening, cancel := context.WithTimeout(ctx, openPatience)
	defer cancel()
	sink, err := driver.Open(opening, fn.NewJob(nil, fn.Data{Opts: order.Dict("opts")}, log), order.Dict("options"))
	if err != nil {
		return err
	}
	defer sink.Close()
	at, _ := order.Get("at").(int)
	return sink.write(ctx, []Record{ReturnOf(order.Dict("return"), time.UnixMicro(int64(at)))})
}
