package nornir

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/device/platform"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/pillar"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

// Settings are the keys of the pillar proxy.
type Settings struct {
	device.SSHSettings
	FilterRequired bool        `arg:"nornir_filter_required"`
	AlwaysAlive    bool        `arg:"proxy_always_alive" default:"true"`
	IdleSeconds    float64     `arg:"connections_idle_timeout" default:"1"`
	FilesPath      string      `arg:"files_base_path"`
	MostFiles      int         `arg:"files_max_count" default:"5"`
	ProgressEvents bool        `arg:"event_progress_all"`
	CLI            *value.Dict `arg:"nr_cli"`
	Cfg            *value.Dict `arg:"nr_cfg"`
	NC             *value.Dict `arg:"nr_nc"`
	OwnPlatforms   value.Value `arg:"platforms"`

	runner    runnerOptions
	platforms *platform.Set
}

// unknownKeys returns those that are neither settings, nor salt-nornir's for its workers, queues and watchdog.
func unknownKeys(proxy *value.Dict) []string {
	known := append(bind.SignatureOf[Settings]().Names(), "proxytype", "runner", "inventory",
		"multiprocessing", "process_count_max", "nornir_workers", "job_wait_timeout", "child_process_max_age",
		"watchdog_interval", "memory_threshold_mbyte", "memory_threshold_action")
	return slices.DeleteFunc(proxy.Names(), func(key string) bool { return slices.Contains(known, key) })
}

type plugin struct {
	Name    string      `arg:"plugin"`
	Options *value.Dict `arg:"options"`

	Transform        value.Value `arg:"transform_function,unsupported"`
	TransformOptions value.Value `arg:"transform_function_options,unsupported"`
}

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

func readSettings(id string, proxy *value.Dict) (*Settings, error) {
	s := &Settings{}
	if err := bind.Decode(proxy, s); err != nil {
		return nil, err
	}
	if s.FilesPath == "" {
		s.FilesPath = filepath.Join("/var/salt-nornir", id, "files")
	}
	var err error
	if s.platforms, err = platform.With(s.OwnPlatforms); err != nil {
		return nil, err
	}
	s.runner, err = readRunner(place{path: "proxy"}.at(proxy, "runner"), proxy.Get("runner"))
	return s, err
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

type dictInventory struct {
	Hosts    value.Value `arg:"hosts"`
	Groups   value.Value `arg:"groups"`
	Defaults value.Value `arg:"defaults"`
}

type simpleInventory struct {
	Hosts    string `arg:"host_file" default:"hosts.yaml"`
	Groups   string `arg:"group_file" default:"groups.yaml"`
	Defaults string `arg:"defaults_file" default:"defaults.yaml"`
	Encoding string `arg:"encoding,unsupported" default:"utf-8"`
}

// findInventory returns hosts, groups and defaults as they are written where the settings say.
func findInventory(proxy, data *value.Dict) (*value.Dict, error) {
	if faults := data.Get(pillar.ErrorsKey); faults != nil && !proxy.Has("inventory") { // some hosts may be missing
		return nil, fmt.Errorf("the pillar has errors: %s", value.Str(faults))
	}
	p := place{path: "proxy"}.at(proxy, "inventory")
	source, err := formOf[plugin]().read(p, proxy.Get("inventory"))
	if err != nil {
		return nil, err
	}
	options := place{p.path + ":options", p.pos}
	switch source.Name {
	case "", "DictInventory":
		if _, err := formOf[dictInventory]().read(options, source.Options); err != nil || source.Options != nil {
			return source.Options, err
		}
		if !data.Has("hosts") {
			return nil, diag.Errorf(diag.Config, diag.Pos{}, "the pillar has no key 'hosts'").WithHint("hosts, groups and defaults stand beside proxy, not inside it")
		}
		return value.DictOf("hosts", data.Get("hosts"), "groups", data.Get("groups"), "defaults", data.Get("defaults")), nil
	case "SimpleInventory":
		files, err := formOf[simpleInventory]().read(options, source.Options)
		if err != nil {
			return nil, err
		}
		return files.read(source.Options)
	}
	return nil, p.errorf("Brine has no plugin '%s'", source.Name).WithHint("use SimpleInventory, or put hosts in the pillar, from an ext_pillar if need be")
}

// read does without the groups or the defaults only where given does not name their file.
func (s simpleInventory) read(given *value.Dict) (*value.Dict, error) {
	written := &value.Dict{}
	for _, part := range []struct{ key, option, path string }{
		{"hosts", "host_file", s.Hosts}, {"groups", "group_file", s.Groups}, {"defaults", "defaults_file", s.Defaults},
	} {
		data, err := os.ReadFile(part.path)
		if os.IsNotExist(err) && part.key != "hosts" && !given.Has(part.option) {
			continue
		} else if err != nil {
			return nil, place{path: "proxy:inventory:options"}.at(given, part.option).errorf("%v", err)
		}
		source, err := diag.NewSource(part.path, data)
		if err != nil {
			return nil, err
		}
		content, err := yaml.Load(source.Text, source, yaml.Limits{})
		if err != nil {
			return nil, err
		} else if content == nil && part.key == "hosts" {
			return nil, diag.Errorf(diag.Config, diag.Pos{Source: source}, "the file is empty").WithHint("write {} if there are to be no hosts")
		}
		written.Put(value.Entry{Key: part.key, Value: content, Pos: diag.Pos{Source: source}})
	}
	return written, nil
}
