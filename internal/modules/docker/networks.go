package docker

import (
	"context"
	"time"

	"github.com/brine-project/brine/internal/docker"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/value"
)

func networks(d *Daemon) []*fn.Function {
	return []*fn.Function{
		looking(d, "networks", Session.networks, "Describe the networks.", "names=back"),
		looking(d, "inspect_network", Session.inspectNetwork, "Describe a network.", "back"),
		looking(d, "connected", Session.connected, "Name the running containers on a network.", "back"),
		acting(d, "create_network", Session.createNetwork, "Make a network.", "back subnet=10.1.0.0/24"),
		acting(d, "remove_network", Session.removeNetwork, "Remove a network.", "back"),
		acting(d, "connect_container_to_network", Session.connect, "Put a container on a network.", "web back aliases=www"),
		acting(d, "disconnect_container_from_network", Session.disconnect, "Take a container off a network.", "web back"),
	}
}

type networksArgs struct {
	Names value.Value `arg:"names" doc:"Only those with these names."`
	IDs   value.Value `arg:"ids" doc:"Only those with these ids."`
}

func (s Session) networks(ctx context.Context, a networksArgs) (*value.List, error) {
	names, filters := docker.Items(a.Names), value.NewDict(0)
	if a.IDs != nil {
		filters.Set("id", value.NewList(docker.Items(a.IDs)...))
	}
	listed, err := s.List(ctx, "/networks", docker.Query("filters", docker.Filters(filters)))
	all := value.NewList()
	for _, entry := range listed {
		if len(names) > 0 && !value.Contains(names, entry.Get("Name")) {
			continue
		}
		network, err := s.Inspect(ctx, docker.Network, entry.Text("Id")) // a listing leaves out the containers
		if err != nil {
			return nil, err
		}
		all.Append(network)
	}
	return all, err
}

type networkArgs struct {
	Network string `arg:"network_id,required" doc:"The network's name or id."`
}

func (s Session) inspectNetwork(ctx context.Context, a networkArgs) (*value.Dict, error) {
	return s.Inspect(ctx, docker.Network, a.Network)
}

type connectedArgs struct {
	nameArgs
	Verbose bool `arg:"verbose" doc:"Give each one's addresses too."`
}

func (s Session) connected(ctx context.Context, a connectedArgs) (value.Value, error) {
	network, err := s.Inspect(ctx, docker.Network, a.Name)
	byName := value.NewDict(0)
	for id, endpoint := range network.Dict("Containers").All() {
		name, _ := docker.AsDict(endpoint).Delete("Name")
		docker.AsDict(endpoint).Set("Id", id)
		byName.Set(name, endpoint)
	}
	if a.Verbose {
		return byName, err
	}
	return value.NewList(byName.Keys()...), err
}

type createNetworkArgs struct {
	nameArgs
	docker.Reading
	Timeout time.Duration `arg:"client_timeout" default:"60" doc:"Seconds to wait for the daemon."`
	Others  *value.Dict   `arg:",extra" doc:"The network's settings, such as driver, subnet and internal."`
}

func (s Session) createNetwork(ctx context.Context, a createNetworkArgs) (*value.Dict, error) {
	spec, err := docker.NewNetworkSpec(a.Others, a.Reading)
	if err != nil {
		return nil, err
	}
	return s.Within(a.Timeout).CreateNetwork(ctx, a.Name, spec)
}

func (s Session) removeNetwork(ctx context.Context, a networkArgs) (bool, error) {
	_, err := s.Delete(ctx, docker.Network, a.Network, nil)
	return true, err
}

type containerArgs struct {
	Container string `arg:"container,required" doc:"The container's name or id."`
}

type connectArgs struct {
	containerArgs
	Network string      `arg:"net_id,required" doc:"The network's name or id."`
	Others  *value.Dict `arg:",extra" doc:"aliases, links, ipv4_address, ipv6_address, link_local_ips, driver_opt or mac_address."`
}

func (s Session) connect(ctx context.Context, a connectArgs) (bool, error) {
	endpoint, err := docker.NewEndpoint(a.Others)
	if err != nil {
		return false, err
	}
	return true, s.Attach(ctx, a.Container, a.Network, endpoint)
}

type disconnectArgs struct {
	containerArgs
	networkArgs
}

func (s Session) disconnect(ctx context.Context, a disconnectArgs) (bool, error) {
	return true, s.Disconnect(ctx, a.Container, a.Network)
}
