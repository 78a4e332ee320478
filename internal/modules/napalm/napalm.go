// Package napalm is Salt's module of that name: the connection of a napalm proxy, and its methods by name.
package napalm

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/napalm"
	"github.com/brine-project/brine/internal/value"
)

type module struct{ device *napalm.Device }

// New returns the module's functions.
func New(d *napalm.Device) []*fn.Function {
	m, doc := module{d}, fn.Docs("napalm")
	return []*fn.Function{
		fn.ReadOnly("alive", m.alive, doc("Report whether there is a connection, without making one.", "alive")),
		fn.Acting("reconnect", m.reconnect, doc("Connect again, if the connection is lost.", "reconnect force=True")),
		fn.Acting("call", m.call, doc("Call one of NAPALM's methods.", "call get_lldp_neighbors")),
		fn.Acting("netmiko_commands", netmikoCommands, doc("Run commands, and list their outputs.", "netmiko_commands 'show version' 'show clock'")),
	}
}

func (m module) alive(_ context.Context, job *fn.Job, _ fn.NoArgs) (*value.Dict, error) {
	return m.device.Reply(job, "is_alive", value.DictOf("is_alive", m.device.Line.Connected()), nil), nil
}

type reconnectArgs struct {
	Force bool `arg:"force" doc:"Do so even if it seems to work."`
}

func (m module) reconnect(ctx context.Context, job *fn.Job, a reconnectArgs) (*value.Dict, error) {
	if !a.Force && m.device.Line.Connected() {
		return value.DictOf("out", nil, "result", true, "comment", "Already alive."), nil
	}
	err := m.device.Line.Disconnect(ctx)
	if err == nil {
		err = m.device.Reach(ctx)
	}
	if err != nil {
		return m.device.Reply(job, "open", nil, err), nil
	}
	return value.DictOf("out", nil, "result", true, "comment", "Connection restarted!"), nil
}

type callArgs struct {
	Method   string        `arg:"method,required" doc:"Its name, such as get_facts."`
	Args     []value.Value `arg:",rest" doc:"Its arguments."`
	Keywords *value.Dict   `arg:",extra" doc:"Its keyword arguments."`
}

func (m module) call(ctx context.Context, job *fn.Job, a callArgs) (value.Value, error) {
	args := bind.Args{Positional: a.Args, Keywords: a.Keywords}
	twins := map[string]string{
		"is_alive": "napalm.alive", "ping": "net.ping", "cli": "net.cli", "compare_config": "net.compare_config",
		"commit_config": "net.commit", "discard_config": "net.discard_config", "rollback": "net.rollback",
	}
	switch {
	case a.Method == "cli":
		commands, _ := a.Keywords.Delete("commands")
		args.Positional = value.Listed(commands)
		for _, more := range a.Args {
			args.Positional = append(args.Positional, value.Listed(more)...)
		}
	case strings.HasPrefix(a.Method, "get_") && len(a.Args) > 0:
		return nil, diag.Errorf(diag.Argument, diag.Pos{}, "give the arguments of %s by name", a.Method)
	case strings.HasPrefix(a.Method, "get_"):
		out, err := m.device.Get(ctx, a.Method, a.Keywords)
		return m.device.Reply(job, a.Method, out, err), nil
	case twins[a.Method] == "":
		return nil, diag.Errorf(diag.Argument, diag.Pos{}, "Brine does not have NAPALM's method '%s'", a.Method).
			WithHint("napalm.call takes a getter, or one of %s; net.load_config loads a candidate", strings.Join(slices.Sorted(maps.Keys(twins)), ", "))
	}
	return job.Call(ctx, twins[a.Method], args)
}

type commandsArgs struct {
	Commands []string    `arg:",rest" doc:"The commands."`
	Keywords *value.Dict `arg:",extra" doc:"Arguments of netmiko.send_command."`
}

func netmikoCommands(ctx context.Context, job *fn.Job, a commandsArgs) (outputs []value.Value, err error) {
	for _, command := range a.Commands {
		output, err := job.Call(ctx, "netmiko.send_command", bind.Args{Positional: []value.Value{command}, Keywords: a.Keywords})
		if err != nil {
			return nil, err
		}
		outputs = append(outputs, output)
	}
	return outputs, nil
}
