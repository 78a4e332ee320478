package nr

import (
	"context"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/nornir"
	"github.com/brine-project/brine/internal/value"
)

type hostsArgs struct {
	nornir.Filters
	Worker value.Value `arg:"worker,keyword"`
}

func (m module) listHosts(ctx context.Context, _ *fn.Job, a hostsArgs) ([]string, error) {
	hosts, err := m.devices.Choose(ctx, a.Filters)
	return nornir.Names(hosts), err
}

type inventoryArgs struct {
	Call     string      `arg:"call" default:"read_inventory"`
	Worker   value.Value `arg:"worker,keyword"`
	Keywords *value.Dict `arg:",extra"`
}

type readArgs struct {
	Keys    []string    `arg:"keys"`
	Default value.Value `arg:"default"`
	nornir.Filters
}

func (m module) inventory(ctx context.Context, job *fn.Job, a inventoryArgs) (value.Value, error) {
	if strings.HasPrefix(a.Call, "read") || strings.HasPrefix(a.Call, "list") {
		read := func(ctx context.Context, _ *fn.Job, r readArgs) (value.Value, error) {
			return m.readInventory(ctx, a.Call, r)
		}
		return subcall("nr.nornir inventory "+a.Call, read).Call(ctx, job, bind.Args{Keywords: a.Keywords})
	}
	var answer value.Value
	err := m.devices.Edit(func(draft *nornir.Draft) (err error) {
		answer, err = edit(draft, a.Call, a.Keywords)
		return err
	})
	return fromWorkers(a.Worker, answer), err
}

func (m module) readInventory(ctx context.Context, call string, a readArgs) (value.Value, error) {
	hosts, err := m.devices.Select(ctx, a.Filters)
	byHost := func(of func(nornir.Host) value.Value) (value.Value, error) {
		answer := value.NewDict(len(hosts))
		for _, h := range hosts {
			answer.Set(h.Name(), value.Copy(of(h)))
		}
		return answer, err
	}
	switch call {
	case "read_inventory":
		return m.devices.Describe(hosts), err
	case "read_host", "read":
		return byHost(func(h nornir.Host) value.Value { return h.Describe() })
	case "read_host_data":
		return byHost(a.dataOf)
	case "list_hosts":
		return value.Strings(nornir.Names(hosts)), err
	case "list_hosts_platforms":
		return byHost(func(h nornir.Host) value.Value { platform, _ := h.Attribute("platform"); return platform })
	}
	return nil, device.OneOf("call", call, "read_inventory", "read_host", "read_host_data", "list_hosts", "list_hosts_platforms")
}

func (a readArgs) dataOf(h nornir.Host) value.Value {
	data := &value.Dict{}
	for _, path := range a.Keys {
		first, rest, deeper := strings.Cut(path, ".")
		v, found := h.Get(first)
		if found && deeper {
			v, found = value.Traverse(v, rest, ".")
		}
		if !found {
			v = a.Default
		}
		data.Set(path, v)
	}
	return data
}

type editArgs struct {
	Names        []string    `arg:"name,required"`
	GroupsAction string      `arg:"groups_action" default:"append"`
	Fields       *value.Dict `arg:",extra"`
}

func edit(draft *nornir.Draft, call string, keywords *value.Dict) (value.Value, error) {
	verb := strings.TrimSuffix(call, "_host")
	switch {
	case call == "load":
		return editAll(draft, keywords.Get("data"))
	case call == "update_defaults":
		draft.UpdateDefaults(keywords)
		return true, nil
	case !slices.Contains([]string{"create", "update", "delete"}, verb):
		return nil, device.OneOf("call", call, "read_inventory", "create_host", "update_host", "delete_host", "update_defaults", "load")
	}
	var a editArgs
	err := device.ReadOptions(call, keywords, &a)
	done := &value.Dict{}
	for _, name := range a.Names {
		switch done.Set(name, true); {
		case err != nil:
		case verb == "create":
			draft.CreateHost(name, a.Fields)
		case verb == "update":
			err = draft.UpdateHost(name, a.Fields, a.GroupsAction)
		default:
			draft.DeleteHost(name)
		}
	}
	return done, err
}

func editAll(draft *nornir.Draft, edits value.Value) (value.Value, error) {
	answers := value.NewList()
	for _, item := range value.Listed(edits) {
		keywords, _ := item.(*value.Dict)
		keywords = keywords.Clone()
		call, _ := keywords.Delete("call")
		answer, err := edit(draft, value.Str(call), keywords)
		if err != nil {
			return nil, err
		}
		answers.Append(answer)
	}
	return answers, nil
}
