package docker

import (
	"context"
	"fmt"
	"slices"

	"github.com/brine-project/brine/internal/docker"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

func (w wiring) networks() []*state.Function {
	doc := fn.StateDocs("docker_network")
	return []*state.Function{
		state.Declare("present", planner(w, engine.planNetwork), doc("Have a network as declared. One that differs is made again.", "back", "present", "subnet: 10.1.0.0/24")),
		state.Declare("absent", planner(w, engine.planNoNetwork), fn.Doc{Summary: "Have no such network. Its containers are taken off it.", Example: "back:\n  docker_network.absent"}),
	}
}

type networkNameArgs struct {
	Name string `arg:"name,required" doc:"The network."`
}

type networkArgs struct {
	networkNameArgs
	docker.Reading
	Containers value.Value `arg:"containers" doc:"Running containers to put on it. When it is made again, only these are put back."`
	Reconnect  bool        `arg:"reconnect" default:"true" doc:"When it is made again and containers is not given, put its containers back."`
	Others     *value.Dict `arg:",extra" doc:"The network's settings, such as driver, subnet and internal."`
}

func (e engine) planNetwork(ctx context.Context, a networkArgs) (state.Plan, error) {
	plan := state.Settled("Network '%s' already exists, and is configured as specified", a.Name)
	spec, err := docker.NewNetworkSpec(a.Others, a.Reading)
	if err != nil {
		return state.Plan{}, err
	}
	old, members, err := e.networkWithMembers(ctx, a.Name)
	if err != nil {
		return state.Plan{}, err
	}
	var staying []docker.Member
	if differences := spec.Differences(old.Dict); !old.exists() {
		plan.Steps = append(plan.Steps, e.step("Network would be created", value.DictOf("created", true), func(ctx context.Context) (state.Outcome, error) {
			_, err := e.CreateNetwork(ctx, a.Name, spec)
			return done(err, fmt.Sprintf("Network '%s' created", a.Name), "created", true)
		}, true, docker.Network, a.Name))
	} else if staying = members; !old.foreseen && differences.Len() > 0 {
		staying = slices.DeleteFunc(slices.Clone(members), func(m docker.Member) bool { return !a.keeps(m) })
		plan.Steps = append(plan.Steps, e.recreation(old, spec, differences, members, staying))
	}
	return e.connecting(ctx, plan, a, staying)
}

func (a networkArgs) keeps(m docker.Member) bool {
	if a.Containers == nil {
		return a.Reconnect
	}
	return slices.ContainsFunc(docker.Items(a.Containers), func(name value.Value) bool { return name == m.Name || name == m.ID })
}

func (e engine) networkWithMembers(ctx context.Context, name string) (thing, []docker.Member, error) {
	found, err := e.find(ctx, docker.Network, name)
	if found.Dict == nil {
		return found, nil, err
	}
	members, err := e.Members(ctx, found.Dict)
	return found, members, err
}

// withMembers adds their names to changes, if there are any.
func withMembers(changes *value.Dict, key string, members []docker.Member) *value.Dict {
	names := value.NewList()
	for _, m := range members {
		names.Append(m.Name)
		changes.Set(key, names)
	}
	return changes
}

func (e engine) recreation(old thing, spec docker.NetworkSpec, differences *value.Dict, members, staying []docker.Member) state.Step {
	name := docker.NameOf(old.Dict)
	leaving := slices.DeleteFunc(slices.Clone(members), func(m docker.Member) bool { return slices.Contains(staying, m) })
	changes := withMembers(withMembers(value.DictOf(name, differences, "recreated", true), "reconnected", staying), "disconnected", leaving)
	return e.step("Network would be recreated with new config", changes, func(ctx context.Context) (state.Outcome, error) {
		if err := e.RecreateNetwork(ctx, old.Dict, members, spec); err != nil {
			return state.Outcome{}, err
		}
		outcome := state.Outcome{Comment: fmt.Sprintf("Network '%s' was replaced with updated config", name), Changes: changes}
		return outcome, e.Reattach(context.WithoutCancel(ctx), name, staying)
	}, true, docker.Network, name)
}

// connecting adds to a plan the declared containers that are not among the members.
func (e engine) connecting(ctx context.Context, plan state.Plan, a networkArgs, members []docker.Member) (state.Plan, error) {
	var joining []docker.Member
	for _, name := range docker.Items(a.Containers) {
		found, err := e.find(ctx, docker.Container, value.Str(name))
		switch {
		case err != nil:
			return state.Plan{}, err
		case slices.ContainsFunc(members, func(m docker.Member) bool { return m.ID == found.Text("Id") }):
		case !found.exists():
			plan.Warnings = append(plan.Warnings, fmt.Sprintf("The container %v does not exist.", name))
		case docker.StateOf(found.Dict) == docker.Stopped:
			plan.Warnings = append(plan.Warnings, fmt.Sprintf("The container %v is not running.", name))
		default:
			joining = append(joining, docker.Member{ID: found.Text("Id"), Name: value.Str(name)})
		}
	}
	if changes := withMembers(value.NewDict(0), "connected", joining); len(joining) > 0 {
		plan.Steps = append(plan.Steps, e.step("Containers would be connected", changes, func(ctx context.Context) (state.Outcome, error) {
			return done(e.Reattach(ctx, a.Name, joining), "Containers were connected", "connected", changes.Get("connected"))
		}, true, docker.Network))
	}
	return plan, nil
}

func (e engine) planNoNetwork(ctx context.Context, a networkNameArgs) (state.Plan, error) {
	found, members, err := e.networkWithMembers(ctx, a.Name)
	if err != nil || !found.exists() {
		return state.Settled("Network '%s' already absent", a.Name), err
	}
	changes := withMembers(value.DictOf("removed", true), "disconnected", members)
	return state.Steps(e.step(fmt.Sprintf("Network '%s' would be removed", a.Name), changes, func(ctx context.Context) (state.Outcome, error) {
		if err := e.RemoveNetwork(ctx, found.Dict, members); err != nil {
			return state.Outcome{}, err
		}
		return state.Outcome{Comment: fmt.Sprintf("Removed network '%s'", a.Name), Changes: changes}, nil
	}, false, docker.Network, a.Name)), nil
}
