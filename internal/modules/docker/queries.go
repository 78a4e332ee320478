package docker

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/docker"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/value"
)

func queries(d *Daemon) []*fn.Function {
	return []*fn.Function{
		looking(d, "version", Session.version, "Report the daemon's versions.", ""),
		looking(d, "info", Session.info, "Describe the daemon and its host.", ""),
		looking(d, "ps", Session.ps, "Describe the running containers, by id.", "all=True"),
		looking(d, "list_containers", Session.listContainers, "Name the running containers.", "all=True"),
		looking(d, "exists", Session.exists, "Report whether there is such a container.", "web"),
		looking(d, "state", Session.state, "Report whether a container is running, paused or stopped.", "web"),
		looking(d, "pid", Session.pid, "Report the id of a container's first process.", "web"),
		looking(d, "port", Session.port, "Report where a container's ports are published.", "web 80"),
		looking(d, "top", Session.top, "List a container's processes.", "web"),
		looking(d, "inspect", Session.inspectAny, "Describe a container, an image, a volume or a network.", "web"),
		looking(d, "inspect_container", inspector(docker.Container), "Describe a container.", "web"),
		acting(d, "diff", Session.diff, "List the files that a container has changed.", "web"),
		acting(d, "logs", Session.logs, "Return what a container has written.", "web tail=100"),
	}
}

func inspector(kind docker.Kind) func(Session, context.Context, nameArgs) (*value.Dict, error) {
	return func(s Session, ctx context.Context, a nameArgs) (*value.Dict, error) {
		return s.Inspect(ctx, kind, a.Name)
	}
}

func (s Session) version(ctx context.Context, _ fn.NoArgs) (*value.Dict, error) {
	about, err := s.Get(ctx, "/version", nil)
	if err != nil {
		return nil, err
	}
	for _, key := range []string{"Version", "ApiVersion"} {
		var numbers value.Tuple
		spelt := about.Text(key)
		for part := range strings.SplitSeq(strings.TrimSuffix(spelt, strings.TrimLeft(spelt, "0123456789.")), ".") {
			if n, err := strconv.Atoi(part); err == nil {
				numbers = append(numbers, n)
			}
		}
		about.Set(key+"Info", numbers)
	}
	return about, nil
}

func (s Session) info(ctx context.Context, _ fn.NoArgs) (*value.Dict, error) {
	return s.Get(ctx, "/info", nil)
}

type allArgs struct {
	All bool `arg:"all,keyword" doc:"Include stopped containers."`
}

type psArgs struct {
	Filters *value.Dict `arg:"filters" doc:"Docker's filters, such as {label: role=web}."`
	allArgs
	Verbose bool `arg:"verbose,keyword" doc:"Add each one's whole description, as Info."`
	Host    bool `arg:"host,keyword" doc:"Add the host's network interfaces."`
}

func (s Session) ps(ctx context.Context, a psArgs) (*value.Dict, error) {
	listed, err := s.List(ctx, "/containers/json", docker.Query("all", a.All, "filters", docker.Filters(a.Filters)))
	if err != nil {
		return nil, err
	}
	all, err := s.byID(ctx, docker.Container, listed, a.Verbose)
	if err != nil || !a.Host {
		return all, err
	}
	interfaces, err := s.Job.Call(ctx, "network.interfaces", bind.Args{})
	all.Set("host", value.DictOf("interfaces", interfaces))
	return all, err
}

func (s Session) byID(ctx context.Context, kind docker.Kind, listed []*value.Dict, verbose bool) (*value.Dict, error) {
	all := value.NewDict(len(listed))
	for _, entry := range listed {
		id, _ := entry.Delete("Id")
		created, _ := entry.Delete("Created")
		seconds, _ := created.(int)
		entry.Update(value.DictOf("Time_Created_Epoch", created, "Time_Created_Local", time.Unix(int64(seconds), 0).Format(time.DateTime+" MST")))
		if verbose {
			about, err := s.Find(ctx, kind, value.Str(id))
			if err != nil {
				return nil, err
			}
			entry.Set("Info", about.Clone())
		}
		all.Set(id, entry)
	}
	return all, nil
}

func (s Session) listContainers(ctx context.Context, a allArgs) (names []string, _ error) {
	listed, err := s.List(ctx, "/containers/json", docker.Query("all", a.All))
	for _, entry := range listed {
		for _, name := range value.Listed(entry.Get("Names")) {
			names = append(names, strings.TrimPrefix(value.Str(name), "/"))
		}
	}
	slices.Sort(names)
	return names, err
}

func (s Session) exists(ctx context.Context, a nameArgs) (bool, error) {
	container, err := s.Find(ctx, docker.Container, a.Name)
	return container != nil, err
}

func (s Session) state(ctx context.Context, a nameArgs) (string, error) {
	container, err := s.Inspect(ctx, docker.Container, a.Name)
	return docker.StateOf(container), err
}

func (s Session) pid(ctx context.Context, a nameArgs) (value.Value, error) {
	container, err := s.Inspect(ctx, docker.Container, a.Name)
	return container.Dict("State").Get("Pid"), err
}

type portArgs struct {
	Name string `arg:"name,required" doc:"The container, or a glob for several."`
	Port string `arg:"private_port" doc:"Only this port of the container, such as 80 or 53/udp."`
}

func (s Session) port(ctx context.Context, a portArgs) (*value.Dict, error) {
	if !strings.ContainsAny(a.Name, "*?[") {
		return s.portsOf(ctx, a.Name, a.Port)
	}
	names, err := s.listContainers(ctx, allArgs{All: true})
	all := value.NewDict(0)
	for _, name := range names {
		if pyre.Fnmatch(a.Name, name) && !strings.Contains(name, "/") {
			ports, err := s.portsOf(ctx, name, a.Port)
			if err != nil {
				return nil, err
			}
			all.Set(name, ports)
		}
	}
	return all, err
}

func (s Session) portsOf(ctx context.Context, name, only string) (*value.Dict, error) {
	container, err := s.Inspect(ctx, docker.Container, name)
	ports := container.Dict("NetworkSettings").Dict("Ports").Clone()
	for _, port := range ports.Names() {
		if only != "" && port != strings.ToLower(only) && !strings.HasPrefix(port, only+"/") {
			ports.Delete(port)
		}
	}
	return ports, err
}

func (s Session) top(ctx context.Context, a nameArgs) (*value.List, error) {
	table, err := s.Get(ctx, docker.Container.Path(a.Name, "/top"), nil)
	titles, processes := value.Listed(table.Get("Titles")), value.NewList()
	for _, row := range value.Listed(table.Get("Processes")) {
		process, cells := value.NewDict(len(titles)), value.Listed(row)
		for i := range min(len(titles), len(cells)) {
			process.Set(titles[i], cells[i])
		}
		processes.Append(process)
	}
	return processes, err
}

func (s Session) inspectAny(ctx context.Context, a nameArgs) (*value.Dict, error) {
	for _, kind := range []docker.Kind{docker.Container, docker.Image, docker.Volume, docker.Network} {
		if found, err := s.Inspect(ctx, kind, a.Name); !docker.HasStatus(err, http.StatusNotFound) {
			return found, err
		}
	}
	return nil, &docker.Error{Status: http.StatusNotFound, Message: "No such image/container/volume/network: " + a.Name}
}

func (s Session) diff(ctx context.Context, a nameArgs) (map[string][]string, error) {
	changes, err := s.List(ctx, docker.Container.Path(a.Name, "/changes"), nil)
	paths := map[string][]string{}
	for _, change := range changes {
		kind := map[value.Value]string{0: "Changed", 1: "Added", 2: "Deleted"}[change.Get("Kind")]
		paths[kind] = append(paths[kind], change.Text("Path"))
	}
	return paths, err
}

type logsArgs struct {
	nameArgs
	Stdout     bool   `arg:"stdout,keyword" default:"true" doc:"Include standard output."`
	Stderr     bool   `arg:"stderr,keyword" default:"true" doc:"Include standard error."`
	Timestamps bool   `arg:"timestamps,keyword" doc:"Begin each line with its time."`
	Tail       string `arg:"tail,keyword" default:"all" doc:"Only so many lines from the end."`
	Since      string `arg:"since,keyword" doc:"Only lines after this Unix time, or this time in UTC: 2026-01-31 12:00:00."`
	Follow     bool   `arg:"follow,keyword" doc:"Wait until the container ends."`
}

func (s Session) logs(ctx context.Context, a logsArgs) (string, error) {
	if _, err := strconv.Atoi(a.Since); err != nil && a.Since != "" {
		since, err := time.Parse(time.DateTime, a.Since)
		if err != nil {
			return "", fmt.Errorf("since must be a Unix time, or one such as 2026-01-31 12:00:00, not '%s'", a.Since)
		}
		a.Since = strconv.FormatInt(since.Unix(), 10)
	}
	container, err := s.Inspect(ctx, docker.Container, a.Name)
	if err != nil {
		return "", err
	}
	return s.Logs(ctx, container, docker.Query("stdout", a.Stdout, "stderr", a.Stderr, "timestamps", a.Timestamps, "tail", a.Tail, "since", a.Since, "follow", a.Follow))
}
