package saltutil

import (
	"context"
	"fmt"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/value"
)

const (
	sigKill = 9
	sigTerm = 15
)

// others returns the running jobs, but for the caller's own, that keep accepts.
func (m Minion) others(job *fn.Job, keep func(record *value.Dict) bool) ([]*value.Dict, error) {
	all, err := m.Jobs.Running()
	var kept []*value.Dict
	for _, record := range all {
		if record.Text("jid") != job.ID && keep(record) {
			kept = append(kept, record)
		}
	}
	return kept, err
}

func (m Minion) running(_ context.Context, job *fn.Job, _ fn.NoArgs) ([]*value.Dict, error) {
	return m.others(job, func(*value.Dict) bool { return true })
}

type isRunningArgs struct {
	Pattern string `arg:"fun,required" doc:"Glob that the function's name must match."`
}

func (m Minion) isRunning(_ context.Context, job *fn.Job, a isRunningArgs) ([]*value.Dict, error) {
	return m.others(job, func(record *value.Dict) bool { return pyre.Fnmatch(a.Pattern, record.Text("fun")) })
}

type jobArgs struct {
	// JID is any value, since the command line reads a job's id as a number.
	JID value.Value `arg:"jid,required" doc:"The job's id."`
}

func (m Minion) findJob(_ context.Context, job *fn.Job, a jobArgs) (*value.Dict, error) {
	found, err := m.others(job, func(record *value.Dict) bool { return record.Text("jid") == value.Str(a.JID) })
	if len(found) == 0 {
		return value.NewDict(0), err
	}
	return found[0], err
}

type signalArgs struct {
	jobArgs
	Signal int `arg:"sig,required" doc:"The signal's number."`
}

func (m Minion) signalJob(_ context.Context, _ *fn.Job, a signalArgs) (string, error) {
	return m.signal(value.Str(a.JID), a.Signal)
}

func (m Minion) sender(signal int) fn.Body[jobArgs, string] {
	return func(_ context.Context, _ *fn.Job, a jobArgs) (string, error) {
		return m.signal(value.Str(a.JID), signal)
	}
}

func (m Minion) senderToAll(signal int) fn.Body[fn.NoArgs, []string] {
	return func(ctx context.Context, job *fn.Job, _ fn.NoArgs) ([]string, error) {
		return m.signalAll(ctx, job, signal)
	}
}

func (m Minion) signalAll(ctx context.Context, job *fn.Job, signal int) ([]string, error) {
	running, err := m.running(ctx, job, fn.NoArgs{})
	if err != nil {
		return nil, err
	}
	reports := make([]string, len(running))
	for i, record := range running {
		if reports[i], err = m.signal(record.Text("jid"), signal); err != nil {
			return nil, err
		}
	}
	return reports, nil
}

// signal returns "" when there is no such job.
func (m Minion) signal(jid string, signal int) (string, error) {
	pid, err := m.Jobs.Signal(jid, signal)
	if err != nil {
		return "", fmt.Errorf("cannot send signal %d to job %s: %w", signal, jid, err)
	}
	if pid == 0 {
		return "", nil
	}
	return fmt.Sprintf("Signal %d sent to job %s at pid %d", signal, jid, pid), nil
}
