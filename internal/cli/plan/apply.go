package plan

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"strings"
	"time"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/args"
	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/cli/flags"
	"github.com/brine-project/brine/internal/cli/login"
	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/plan"
	"github.com/brine-project/brine/internal/value"
)

const applySynopsis = `[OPTIONS] FILE [KEY=VALUE]...

Carry out a plan that brine plan saved. A minion whose plan has changed since does nothing, and says what differs.
The keys are pillar and pillar_enc, as they were given to brine plan; queue; and test=False.`

// Apply runs brine apply with the words after its name, and returns the exit status.
func Apply(ctx context.Context, argv []string, stdin io.Reader, stdout, stderr io.Writer) int {
	set := flags.New("brine apply", applySynopsis, config.Master, stdout, stderr)
	batch := set.StringP("batch", "b", "", "keep at most `SIZE` minions at work at a time (3, or 10%), and stop at the first failure")
	set.Alias("batch-size", "batch")
	wait := set.Float64("batch-wait", 0, "wait `SECONDS` after a minion ends, before another takes its place")
	set.AddOutput()
	login.AddFlags(set, "a")
	if status, done := set.Parse(argv); done {
		return status
	}
	if set.NArg() == 0 {
		return set.Usagef("give the file that brine plan saved")
	}
	options := plan.Options{Batch: *batch, BatchWait: time.Duration(*wait * float64(time.Second))}
	if err := readOptions(set.Args()[1:], &options); err != nil {
		return set.Usagef("%v", err)
	}
	loaded, err := set.Load(ctx)
	if err != nil {
		return set.Fail(flags.ExitUsage, err)
	}
	defer loaded.Close()
	path := set.Arg(0)
	p, err := readPlan(path)
	if err != nil {
		return set.Fail(exitFailure, err)
	}
	master, err := login.Client(ctx, loaded.Opts, stdin, stderr)
	if err != nil {
		return set.Fail(exitFailure, err)
	}
	outcomes, err := plan.Apply(ctx, master, p, options)
	if errors.Is(err, client.ErrBrokenSeal) || errors.Is(err, client.ErrForeignSeal) {
		err = refused(path, err)
	} else if err == nil {
		err = follow(p, outcomes, stdout, stderr, loaded.Opts)
	}
	if err != nil {
		return set.Fail(exitFailure, err)
	}
	return 0
}

func readOptions(words []string, o *plan.Options) error {
	given := args.Parse(words, nil)
	if len(given.Positional) > 0 {
		return fmt.Errorf("give one file: the plan names its own minions and states, so %s has no place", value.Repr(given.Positional[0]))
	}
	if err := bind.SignatureOf[plan.Arguments]().Bind("brine apply", given, &o.Arguments); err != nil {
		return err
	}
	if o.Test != nil && *o.Test {
		return errors.New("brine apply has no dry run: brine plan is that")
	}
	return client.Rollout{Batch: o.Batch, BatchWait: o.BatchWait}.Check()
}

func readPlan(path string) (*plan.Plan, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	p, err := plan.Read(file)
	if err != nil {
		return nil, refused(path, err)
	}
	return p, nil
}

func refused(path string, reason error) error {
	return fmt.Errorf("%s is refused, and nothing was run: %w\nhint: make a new plan with brine plan", path, reason)
}

// follow prints each outcome as it comes, and then a count. With an outputter chosen, stdout has nothing but results.
func follow(p *plan.Plan, outcomes iter.Seq2[plan.Outcome, error], stdout, stderr io.Writer, opts *value.Dict) error {
	show, forScripts := newPrinter(stdout, opts), opts.Text("output") != "" && opts.Text("output") != "highstate" || opts.Text("output_file") != ""
	if forScripts {
		show = newPrinter(stderr, opts)
	}
	byStatus := map[plan.Status][]string{}
	for o, err := range outcomes {
		if err != nil {
			return err
		}
		byStatus[o.Status] = append(byStatus[o.Status], o.Minion)
		if ran := o.Status == plan.Applied || o.Status == plan.Failed; !ran && !forScripts {
			show.notApplied(o)
		} else if err := flags.ShowResult(stdout, o.Outputter, value.DictOf(o.Minion, resultOf(o)), opts, o.Retcode); err != nil {
			return err
		}
	}
	show.tally(p, byStatus)
	if left := len(p.Minions) - len(byStatus[plan.Applied]); left > 0 {
		return fmt.Errorf("the plan was not carried out in full on %s", count(left, "minion"))
	}
	return nil
}

// resultOf returns the states' results, or else messages, as Salt gives a run that could not start.
func resultOf(o plan.Outcome) value.Value {
	if o.Outcome != client.Returned {
		return o.Reason()
	}
	if o.Status != plan.Stale {
		return o.Value
	}
	messages := []string{staleNotice}
	for _, d := range o.Differences {
		messages = append(messages, strings.TrimPrefix(d.Subject+": "+d.Reason, ": "))
	}
	return value.Strings(messages)
}
