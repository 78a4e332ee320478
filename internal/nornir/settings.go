package nornir

import (
	"path/filepath"
	"slices"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/device/platform"
	"github.com/brine-project/brine/internal/value"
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
