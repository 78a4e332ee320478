package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brine-project/brine/internal/bind"
	builtin "github.com/brine-project/brine/internal/builtin/minion"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/kube"
	"github.com/brine-project/brine/internal/ssh/conduit"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

// A podMinion makes a minion stand in for one pod. It implements minion.Proxy.
type podMinion struct {
	*pod
	opts  *value.Dict
	first *value.Dict // the pod as it was when the minion started

	followed   atomic.Bool
	installing sync.Mutex
	// described are the grains that come from the cluster, and inner those that the program in the pod has reported.
	described, inner atomic.Pointer[value.Dict]
}

func (m *podMinion) Furnish(env *builtin.Environment) {
	env.Templates, env.Device, env.Interpreters = m.process.templates, podDevice{podMinion: m, master: env.Request}, nil
}

func (m *podMinion) Follow(context.Context, builtin.Environment) bool { return !m.followed.Swap(true) }
func (*podMinion) Revive(context.Context, builtin.Environment) bool   { return false }
func (*podMinion) ReviveEvery() time.Duration                         { return 0 }
func (*podMinion) Disconnect(context.Context, builtin.Environment)    {}

func (m *podMinion) ref() kube.Ref {
	return kube.Builtin("Pod").In(m.first.Dict("metadata").Text("namespace"), m.first.Dict("metadata").Text("name"))
}

// container is the one that the settings name, or else the one that kubectl would choose.
func (m *podMinion) container() string {
	first, _ := value.Traverse(m.first, "spec.containers.0.name", ".")
	return cmp.Or(m.Container, m.first.Dict("metadata").Dict("annotations").Text("kubectl.kubernetes.io/default-container"), value.Str(first))
}

// A podDevice is a pod as one job sees it.
type podDevice struct {
	*podMinion
	master conduit.Answerer
}

func (podDevice) States(builtin.Tools) fn.Modules[*state.Function] { return nil }

func (d podDevice) Ping(ctx context.Context, _ *fn.Job) (value.Value, error) {
	object, err := d.cluster.Get(ctx, d.ref())
	if err == nil && !isRunning(object) {
		err = errors.New("the pod is no longer running")
	}
	return true, err
}

// Grains makes each label a grain, unless the minion itself has one of that name.
func (d podDevice) Grains(ctx context.Context, job *fn.Job) (_ *value.Dict, err error) {
	object, described := cmp.Or(d.object.Load(), d.first), value.NewDict(0)
	labels := object.Dict("metadata").Dict("labels").Clone()
	for name, text := range labels.All() {
		if !job.Grains().Has(name) {
			described.Set(name, text)
		}
	}
	described.Update(value.DictOf("labels", labels, "kubernetes", value.DictOf("pod", d.ref().Name, "namespace", d.ref().Namespace,
		"container", d.container(), "node", object.Dict("spec").Get("nodeName"), "ip", object.Dict("status").Get("podIP"), "proxy", d.controller.Get("id"))))
	if d.described.Store(described); d.GatherGrains && d.inner.Load() == nil {
		_, _, err = d.prepare(ctx, job)
	}
	all := d.inner.Load().Copy()
	all.Update(described.Copy())
	return all, err
}

// staysOnProxy reports whether a module is about the minion itself. Every other runs in the pod, and none on the proxy's host.
func staysOnProxy(module string) bool {
	return slices.Contains([]string{"beacons", "config", "event", "grains", "key", "match", "mine", "pillar", "publish", "saltutil", "schedule", "sys", "test"}, module)
}

func functionsForPods() (map[string][]*fn.Function, error) {
	functions, _, err := builtin.Builtins(builtin.Environment{Opts: value.NewDict(0), Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		return nil, err
	}
	byModule := map[string][]*fn.Function{}
	for _, f := range functions.All() {
		if module, _, _ := strings.Cut(f.Name, "."); !staysOnProxy(module) {
			byModule[module] = append(byModule[module], f)
		}
	}
	return byModule, nil
}

func (d podDevice) Functions(builtin.Tools) fn.Modules[*fn.Function] {
	modules := fn.Modules[*fn.Function]{"pod": func() []*fn.Function {
		return []*fn.Function{fn.Acting("exec", d.exec, fn.Docs("pod")("Run a program that the container has, with no shell and no upload.", "exec /app/flush all"))}
	}}
	for module, functions := range d.functions {
		modules[module] = func() (forwarded []*fn.Function) {
			for _, f := range functions {
				forwarded = append(forwarded, d.forwarding(f))
			}
			return forwarded
		}
	}
	return modules
}

func (d podDevice) forwarding(f *fn.Function) *fn.Function {
	declaration := *f.Declaration
	_, declaration.Name, _ = strings.Cut(f.Name, ".")
	return fn.Foreign(&declaration, func(ctx context.Context, job *fn.Job, args bind.Args) (value.Value, error) {
		return d.forward(ctx, job, f.Name, args)
	}).ShownAs(f.Outputter)
}

type execArgs struct {
	Program string   `arg:"program,required" doc:"The program."`
	Args    []string `arg:",rest" doc:"Its arguments."`
}

func (d podDevice) exec(ctx context.Context, job *fn.Job, a execArgs) (*value.Dict, error) {
	var stdout, stderr capped
	status, err := d.cluster.Exec(ctx, kube.Exec{Pod: d.ref(), Container: d.container(), Args: append([]string{a.Program}, a.Args...), Stdout: &stdout, Stderr: &stderr})
	job.SetRetcode(status)
	return value.DictOf("retcode", status, "stdout", stdout.String(), "stderr", stderr.String()), err
}

// mostOutput keeps one pod from filling the memory that all share.
const mostOutput = 64 << 20

type capped struct{ text strings.Builder }

func (c *capped) Write(more []byte) (int, error) {
	if c.text.Len()+len(more) > mostOutput {
		return 0, fmt.Errorf("the command has written more than %d bytes", mostOutput)
	}
	return c.text.Write(more)
}

func (c *capped) String() string { return strings.TrimRight(c.text.String(), " \t\r\n") }
