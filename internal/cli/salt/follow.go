package salt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/output"
	"github.com/brine-project/brine/internal/value"
)

func (s settings) batch() string {
	if s.Batch == nil {
		return ""
	}
	return value.Str(s.Batch)
}

func (s settings) rollout() client.Rollout {
	return client.Rollout{
		Batch: s.batch(), BatchWait: s.BatchWait, FailHard: s.FailHard,
		Subset: s.Subset, Retries: s.Retries, RetryWait: s.RetryWait,
	}
}

// check refuses flags that cannot be honoured together.
func (s settings) check() error {
	if s.Async && (s.Batch != nil || s.Subset > 0 || s.Retries > 0) {
		return errors.New("--async cannot go with --batch, --subset or --retries, which need salt to wait")
	}
	return cmp.Or(s.rollout().Check(), client.Rollout{Batch: value.Str(s.SafeSize)}.Check())
}

func (p *printer) run(ctx context.Context, master *client.Client, command client.Command) error {
	if p.Preview || p.Hosts {
		minions, err := master.Match(ctx, command.Target)
		if err != nil || len(minions) == 0 {
			return cmp.Or(err, client.ErrNoMatch)
		}
		return output.Write(p.out, "nested", value.Strings(minions), p.opts)
	}
	if p.SafeLimit > 1 && p.Batch == nil {
		n, err := countMatches(ctx, master, command.Target)
		if err != nil {
			return err
		}
		if n >= p.SafeLimit {
			fmt.Fprintln(p.errOut, "NOTICE: Too many minions targeted, switching to batch execution.")
			p.Batch, p.Async = p.SafeSize, false
		}
	}
	if !p.Async {
		return p.follow(ctx, master, command)
	}
	job, err := master.Publish(ctx, command)
	if err == nil {
		fmt.Fprintln(p.out, "Executed command with job ID:", job.ID)
	}
	return err
}

// countMatches asks how many minions a target is expected to match. Salt's master says so only of a job.
func countMatches(ctx context.Context, master *client.Client, target client.Target) (int, error) {
	minions, err := master.Match(ctx, target)
	if !errors.Is(err, errors.ErrUnsupported) {
		return len(minions), err
	}
	job, err := master.Publish(ctx, client.Command{Target: target, Calls: []client.Call{{Function: "test.ping"}}})
	return len(job.Minions), err
}

// showsBoard keeps the board from mixing with what a program at the end of a pipe prints, unless it is asked for.
func (p *printer) showsBoard() bool {
	outWidth, _ := screenOf(p.out)
	errWidth, _ := screenOf(p.errOut)
	return errWidth > 0 && (p.Progress || outWidth > 0 && !p.NoProgress)
}

// follow runs the command, and prints the outcomes as they come.
func (p *printer) follow(ctx context.Context, master *client.Client, command client.Command) error {
	p.docs = len(command.Calls) == 1 && command.Calls[0].Function == docFunction
	live, stop, rollout := newBoard(p.errOut), func() {}, p.rollout()
	if p.showsBoard() {
		command.OnProgress, stop = live.advance, live.keepDrawn()
	}
	var jids []string
	rollout.OnPlan, rollout.OnJob = live.plan, func(job client.Job) {
		jids = append(jids, job.ID)
		live.start(job)
		live.aside(func() { p.announce(job) })
	}
	var err error
	for ret, failure := range master.Roll(ctx, command, rollout) {
		if err = failure; err == nil {
			live.end(ret)
			live.aside(func() { err = p.take(ret) })
		}
		if err != nil {
			break
		}
	}
	stop()
	if errors.Is(err, client.ErrNoMatch) {
		return err
	}
	if err := cmp.Or(unfinished(ctx, err, jids), p.finish()); err != nil {
		return err
	}
	if p.count.missing()+len(p.count.failed)+len(p.count.skipped) > 0 {
		return ErrMinionsFailed
	}
	return nil
}

// unfinished adds to an error what becomes of the jobs that were sent.
func unfinished(ctx context.Context, err error, jids []string) error {
	if err == nil || len(jids) == 0 {
		return err
	}
	if ctx.Err() != nil {
		err = errors.New("stopped waiting")
	}
	if len(jids) > 1 {
		return fmt.Errorf("%w; no further batch is sent, and the jobs %s go on where they have not ended", err, strings.Join(jids, ", "))
	}
	return fmt.Errorf("%w; the job %s goes on, and 'salt TARGET saltutil.kill_job %[2]s' ends it", err, jids[0])
}
