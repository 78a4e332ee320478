package nornir

import (
	"time"

	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/value"
)

// runnerOptions are RetryRunner's. Back-offs and splays are in milliseconds.
type runnerOptions struct {
	Workers        int           `arg:"num_workers" default:"100"`
	Connectors     int           `arg:"num_connectors" default:"20"`
	ConnectRetry   int           `arg:"connect_retry" default:"3"`
	ConnectBackoff int           `arg:"connect_backoff" default:"5000"`
	ConnectSplay   int           `arg:"connect_splay" default:"100"`
	TaskRetry      int           `arg:"task_retry" default:"1"`
	TaskBackoff    int           `arg:"task_backoff" default:"5000"`
	TaskSplay      int           `arg:"task_splay" default:"100"`
	Timeout        time.Duration `arg:"task_timeout" default:"600"`
	Credentials    []value.Value `arg:"creds_retry"`
	Reconnect      bool          `arg:"reconnect_on_fail" default:"true"`

	StopErrors     value.Value `arg:"task_stop_errors,unsupported"`
	ConnectCheck   value.Value `arg:"connect_check,unsupported"`
	ConnectTimeout value.Value `arg:"connect_timeout,unsupported" default:"5"`
}

func readRunner(p place, written value.Value) (o runnerOptions, err error) {
	runner, err := formOf[plugin]().read(p, written)
	if err != nil {
		return o, err
	}
	var usual *value.Dict
	switch runner.Name {
	case "":
		usual = value.DictOf("num_connectors", 10, "connect_backoff", 1000, "task_retry", 3, "task_backoff", 1000)
	case "RetryRunner":
	case "threaded", "QueueRunner":
		usual = value.DictOf("num_workers", 20, "connect_retry", 0, "task_retry", 0)
	case "serial":
		usual = value.DictOf("num_workers", 1, "connect_retry", 0, "task_retry", 0)
	default:
		return o, p.errorf("there is no plugin '%s'", runner.Name).WithHint("use RetryRunner, QueueRunner, threaded or serial")
	}
	p.path += ":options"
	switch o, err = formOf[runnerOptions]().read(p, overlaid(runner.Options, usual)); {
	case err != nil:
		return o, err
	case min(o.Workers, o.Connectors) < 1:
		return o, p.errorf("num_workers and num_connectors must be at least 1")
	case min(o.ConnectRetry, o.ConnectBackoff, o.ConnectSplay, o.TaskRetry, o.TaskBackoff, o.TaskSplay) < 0 || o.Timeout < 0:
		return o, p.errorf("retries, back-offs, splays and time-outs cannot be negative")
	case !o.Reconnect:
		return o, p.errorf("Brine does not support reconnect_on_fail: False").WithHint("a task is only tried again on a new connection; set task_retry: 0 for none")
	}
	return o, nil
}

// Overrides are the runner's options that one call may replace.
type Overrides struct {
	Workers      int           `arg:"run_num_workers,keyword" doc:"Hosts at once."`
	ConnectRetry *int          `arg:"run_connect_retry,keyword" doc:"Further tries at a login."`
	TaskRetry    *int          `arg:"run_task_retry,keyword" doc:"Further tries at a task that changes nothing."`
	Credentials  []value.Value `arg:"run_creds_retry,keyword" doc:"Logins to try when the host's own is denied."`

	Connectors     value.Value `arg:"run_num_connectors,keyword,unsupported"`
	StopErrors     value.Value `arg:"run_task_stop_errors,keyword,unsupported"`
	ConnectCheck   value.Value `arg:"run_connect_check,keyword,unsupported"`
	ConnectTimeout value.Value `arg:"run_connect_timeout,keyword,unsupported"`
}

func (h Host) policy(over Overrides) (p device.Policy, err error) {
	s := h.snapshot.settings
	o := s.runner
	retries := func(most int, instead *int, backoff, splay int) device.Retries {
		if instead != nil {
			most = *instead
		}
		return device.Retries{Most: most, Backoff: time.Duration(backoff) * time.Millisecond, Splay: time.Duration(splay) * time.Millisecond}
	}
	p.Connect = retries(o.ConnectRetry, over.ConnectRetry, o.ConnectBackoff, o.ConnectSplay)
	p.Task = retries(o.TaskRetry, over.TaskRetry, o.TaskBackoff, o.TaskSplay)
	p.Timeout = o.Timeout
	if !s.AlwaysAlive || s.IdleSeconds <= 0 {
		p.Idle = -1
	} else if s.IdleSeconds > 1 {
		p.Idle = time.Duration(s.IdleSeconds * float64(time.Second))
	}
	if over.Credentials != nil {
		o.Credentials = over.Credentials
	}
	p.Fallback, err = h.fallback(o.Credentials)
	return p, err
}

type fallbackLogin struct {
	Username *string `arg:"username"`
	Password *string `arg:"password"`
}

// fallback reads logins, or their names under the data credentials. A name that the host lacks is meant for others.
func (h Host) fallback(listed []value.Value) (logins []device.Credentials, err error) {
	data, _ := h.Data("credentials")
	named, _ := data.(*value.Dict)
	for _, item := range listed {
		p := place{path: "creds_retry"}
		if name, ok := item.(string); ok {
			if p, item = (place{path: h.own.place.path + ":data:credentials"}).at(named, name), named.Get(name); item == nil {
				continue
			}
		}
		login, err := h.snapshot.fallbacks.read(p, item)
		if err != nil {
			return nil, err
		}
		logins = append(logins, access{Username: login.Username, Password: login.Password}.over(h.access()).login().Credentials)
	}
	return logins, nil
}
