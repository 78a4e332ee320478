package nr

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/modules/event"
	"github.com/brine-project/brine/internal/nornir"
	"github.com/brine-project/brine/internal/value"
)

// reporting says which events are fired.
type reporting struct {
	Failures bool  `arg:"event_failed,keyword" doc:"Fire an event for each failed result."`
	Progress *bool `arg:"event_progress,keyword" doc:"Fire events as the task starts and ends, on each host and as a whole."`
}

// fire costs the job nothing but a warning if the master is away.
func (m module) fire(ctx context.Context, job *fn.Job, data *value.Dict, tag ...string) {
	args := event.SendArgs{Tag: "nornir-proxy/" + strings.Join(tag, "/"), Content: event.Content{Data: data}}
	if _, err := m.Master.Send(ctx, job, args); err != nil {
		job.Log.Warn("An event was not fired: "+err.Error(), "tag", args.Tag)
	}
}

func (m module) reportFailures(ctx context.Context, job *fn.Job, visits []*nornir.Visit) {
	for _, v := range visits {
		for _, r := range v.Results {
			if r.Err != nil || value.Equal(r.More.Get("success"), false) {
				m.fire(ctx, job, v.Details(r), m.devices.ID(), v.Host.Name(), "task/failed", r.Name)
			}
		}
	}
}

// progress fires the events of one run. A nil one fires none.
type progress struct {
	module
	job      *fn.Job
	task     string
	hosts    []nornir.Host
	identity *value.Dict
}

func (m module) newProgress(job *fn.Job, r reporting, task string, hosts []nornir.Host) *progress {
	if r.Progress == nil && !m.devices.Settings().ProgressEvents || r.Progress != nil && !*r.Progress {
		return nil
	}
	return &progress{m, job, task, hosts, value.DictOf(
		"jid", job.ID, "uuid4", rand.Text(), "user", job.Publication.Get("user"), "function", "exec."+job.Publication.Text("fun"),
		"task_name", task, "proxy_id", m.devices.ID(), "worker_id", 1,
	)}
}

func (p *progress) started(ctx context.Context) { p.tell(ctx, nil, "started", "RUNNING") }

func (p *progress) hostStarted(ctx context.Context, v *nornir.Visit) {
	p.tell(ctx, v, "started", "RUNNING")
}

func (p *progress) hostCompleted(ctx context.Context, v *nornir.Visit, err error) {
	p.tell(ctx, v, "completed", verdict(err != nil || v.Failed()))
}

func (p *progress) completed(ctx context.Context, visits []*nornir.Visit) {
	p.tell(ctx, nil, "completed", verdict(slices.ContainsFunc(visits, (*nornir.Visit).Failed)))
}

func verdict(failed bool) string {
	if failed {
		return "FAILED"
	}
	return "PASSED"
}

// tell speaks of one host, or with a nil visit of all.
func (p *progress) tell(ctx context.Context, v *nornir.Visit, stage, status string) {
	if p == nil {
		return
	}
	data, tag := p.identity.Clone(), []string{p.job.ID, p.devices.ID()}
	data.Update(value.DictOf("timestamp", time.Now().Format("02-Jan-2006 15:04:05.000"), "task_event", stage, "status", status))
	if v == nil {
		data.Update(value.DictOf("task_type", "task", "hosts", value.Strings(nornir.Names(p.hosts))))
	} else {
		data.Update(value.DictOf("task_type", "task_instance", "host", v.Host.Name()))
		tag = append(tag, v.Host.Name())
	}
	p.fire(ctx, p.job, data, append(tag, "task", stage, p.task)...)
}
