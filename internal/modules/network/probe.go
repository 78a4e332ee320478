package network

import (
	"context"
	"net"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/netinfo"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/modules/ip"
	"github.com/brine-project/brine/internal/value"
)

// Probes returns the functions that reach out to other hosts, or change this one.
func Probes(host *machine.View) []*fn.Function {
	doc := fn.Docs("network")
	rename := func(ctx context.Context, _ *fn.Job, a renameArgs) (bool, error) {
		return true, ip.Rename(ctx, host, a.Name)
	}
	return []*fn.Function{
		fn.Acting("connect", connect, doc("Report whether a TCP port takes a connection.", "connect db1 5432 timeout=2")),
		fn.Acting("ping", ping, doc("Send four pings, and return the program's report.", "ping db1 return_boolean=True")),
		fn.ReadOnly("arp", arp, doc("Map the neighbours' hardware addresses to their IPv4 ones.", "arp")),
		fn.ReadOnly("get_route", getRoute, doc("Describe the route to an address.", "get_route 192.0.2.7")),
		fn.Acting("mod_hostname", rename, doc("Rename the host, now and in its files.", "mod_hostname web1.example.com")),
	}
}

type renameArgs struct {
	Name string `arg:"hostname,required" doc:"The new name."`
}

type connectArgs struct {
	Host    string        `arg:"host,required" doc:"A name or address."`
	Port    string        `arg:"port,required" doc:"The port."`
	Proto   string        `arg:"proto,keyword,unsupported" default:"tcp" doc:"Only tcp can tell."`
	Timeout time.Duration `arg:"timeout,keyword" default:"5" doc:"Seconds to wait."`
	Family  string        `arg:"family,keyword" doc:"ipv4 or ipv6, for one alone."`
}

func connect(ctx context.Context, _ *fn.Job, a connectArgs) (*value.Dict, error) {
	address := net.JoinHostPort(a.Host, a.Port)
	conn, err := (&net.Dialer{Timeout: a.Timeout}).DialContext(ctx, "tcp"+strings.TrimPrefix(a.Family, "ipv"), address)
	if err != nil {
		return value.DictOf("result", false, "comment", "Unable to connect to "+address+": "+err.Error()), nil
	}
	return value.DictOf("result", true, "comment", "Successfully connected to "+address), conn.Close()
}

type pingArgs struct {
	Host    string `arg:"host,required" doc:"A name or address."`
	Timeout int    `arg:"timeout" doc:"Seconds to wait for an answer."`
	Boolean bool   `arg:"return_boolean" doc:"Report only whether it answered."`
}

func ping(ctx context.Context, _ *fn.Job, a pingArgs) (value.Value, error) {
	command := proc.Tool("ping", "-c", "4")
	if runtime.GOOS == "darwin" || runtime.GOOS == "freebsd" {
		a.Timeout *= 1000 // their ping counts milliseconds
	}
	if a.Timeout > 0 {
		command.Args = append(command.Args, "-W", strconv.Itoa(a.Timeout))
	}
	command.Args, command.MergeStderr = append(command.Args, "--", a.Host), true
	result, err := command.Run(ctx)
	if a.Boolean {
		return result.Code == 0, err
	}
	return strings.TrimSpace(result.Stdout), err
}

func arp(ctx context.Context, _ *fn.Job, _ fn.NoArgs) (*value.Dict, error) {
	neighbours, err := netinfo.HostTables("").Neighbours(ctx)
	addresses := value.NewDict(len(neighbours))
	for _, neighbour := range neighbours {
		addresses.Set(neighbour.MAC, neighbour.Address)
	}
	return addresses, err
}

type routeArgs struct {
	Address string `arg:"ip,required" doc:"The address."`
}

func getRoute(ctx context.Context, _ *fn.Job, a routeArgs) (*value.Dict, error) {
	if err := machine.Word("an address", a.Address); err != nil {
		return nil, err
	}
	way, err := netinfo.HostTables("").WayTo(ctx, a.Address)
	orNone := func(text string) value.Value {
		if text == "" {
			return nil
		}
		return text
	}
	return value.DictOf("destination", a.Address, "gateway", orNone(way.Gateway), "interface", orNone(way.Interface), "source", orNone(way.Source)), err
}
