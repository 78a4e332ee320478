//go:build unix

package states_test

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fileserver"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/accounts"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/packages"
	"github.com/brine-project/brine/internal/host/scope"
	"github.com/brine-project/brine/internal/host/services"
	"github.com/brine-project/brine/internal/modules/cmd"
	"github.com/brine-project/brine/internal/modules/config"
	"github.com/brine-project/brine/internal/modules/file/source"
	"github.com/brine-project/brine/internal/render"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/states/alias"
	cmdstates "github.com/brine-project/brine/internal/states/cmd"
	"github.com/brine-project/brine/internal/states/file"
	"github.com/brine-project/brine/internal/states/group"
	"github.com/brine-project/brine/internal/states/mysql"
	"github.com/brine-project/brine/internal/states/pkg"
	"github.com/brine-project/brine/internal/states/postgres"
	"github.com/brine-project/brine/internal/states/rabbitmq"
	"github.com/brine-project/brine/internal/states/service"
	"github.com/brine-project/brine/internal/states/sshauth"
	"github.com/brine-project/brine/internal/states/user"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

// example is one state, on a host that a script has prepared. In its texts, @
// stands for a scratch folder, in which scripts run and srv is the file server.
type example struct {
	name     string
	setup    string
	earlier  []string        // states that are applied first
	state    string          // "module.function {arguments}", in YAML
	grains   string          // more of them, in YAML
	watch    bool            // use its reaction to a watch
	changes  string          // what a real run reports, in YAML
	check    string          // a script that succeeds once the state is applied
	refusal  string          // the state must fail with these words instead
	repeats  bool            // it always has something to do
	opaque   bool            // it runs a program, whose effect a dry run cannot assume
	realHost bool            // use the host's accounts and services, not those under @/etc
	system   func(*testHost) // makes the host one of another operating system
}

// testHost is the views that one job would have.
type testHost struct {
	*testing.T
	ctx      context.Context
	dir      string
	view     *files.FS
	machine  *machine.View
	software *packages.Manager
	units    *services.Manager
	sources  *source.Fetcher
	forget   func()
	reset    func()
	states   *fn.Registry[*state.Function]
	job      *fn.Job
}

func newTestHost(t *testing.T, realHost bool) *testHost {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	h := &testHost{T: t, ctx: scope.Begin(t.Context()), dir: dir, view: files.New()}
	h.sh(fmt.Sprintf("mkdir srv etc home; echo me:x:%d:%d::@/home:/bin/sh > etc/passwd; echo us:x:%[2]d: > etc/group", os.Geteuid(), os.Getegid()))
	opts := h.load("{cachedir: '" + t.TempDir() + "', conf_file: '@/etc/minion', aliases.file: '@/etc/aliases', file_roots: {base: ['@/srv']}}").(*value.Dict)
	server, err := fileserver.NewRoots(opts, "file_roots")
	if err != nil {
		t.Fatal(err)
	}
	db, units, software := accounts.New(dir+"/etc"), services.With(services.InitScripts(h.view, dir+"/etc")), packages.New()
	if realHost {
		db, units = accounts.New("/etc"), services.New(h.view)
	}
	h.machine = &machine.View{FS: h.view, Accounts: db}
	if !realHost {
		h.machine.Root = dir
	}
	h.forget = func() { h.view.Forget(); db.Forget(); units.Forget(); software.Forget() }
	h.reset = func() { h.view.Reset(); h.machine.Reset(); db.Reset(); units.Reset(); software.Reset() }
	sources := &source.Fetcher{Server: server, Renderer: render.New(server, nil), FS: h.view}
	h.software, h.units, h.sources = software, units, sources
	commands := &cmd.Runner{Accounts: db, Sources: sources, Forget: h.forget}
	h.states = fn.NewRegistry(softwareStates(h, software, sources), fileStates(h, db, sources), systemStates(h, sources),
		postgres.Modules(h.machine), mysql.Modules(h.machine, sources), rabbitmq.Modules(h.machine), fn.Modules[*state.Function]{
			"alias":    func() []*state.Function { return alias.New(h.machine) },
			"cmd":      func() []*state.Function { return cmdstates.New(commands) },
			"file":     func() []*state.Function { return file.New(h.view, db, sources) },
			"group":    func() []*state.Function { return group.New(db) },
			"pkg":      func() []*state.Function { return pkg.New(software, sources) },
			"service":  func() []*state.Function { return service.New(units) },
			"ssh_auth": func() []*state.Function { return sshauth.New(h.view, db, sources) },
			"user":     func() []*state.Function { return user.New(db, h.view) },
		})
	h.job = fn.NewJob(fn.NewRegistry(fn.Modules[*fn.Function]{"config": config.New}), fn.Data{Opts: opts, Grains: value.DictOf("id", "web1")}, slog.New(slog.DiscardHandler))
	h.job.SetPillar(h.load("{tls: {key: secret}}").(*value.Dict))
	return h
}

// Context carries the job's own environment.
func (h *testHost) Context() context.Context { return h.ctx }

// expand puts the scratch folder in place of each @ that begins a path.
func (h *testHost) expand(text string) string { return strings.ReplaceAll(text, "@/", h.dir+"/") }

func (h *testHost) load(text string) value.Value {
	h.Helper()
	v, err := yaml.Load(h.expand(text), nil, yaml.Limits{})
	if err != nil {
		h.Fatal(err)
	}
	return v
}

func (h *testHost) addGrains(text string) {
	more, _ := h.load(text).(*value.Dict)
	h.job.Grains().Update(more)
}

func (h *testHost) sh(script string) {
	h.Helper()
	const helpers = `is() { test "$1" = "$2" || { echo "got '$1', want '$2'"; exit 1; }; }; mode() { ls -ld "$1" | cut -c1-10; }; `
	command := exec.Command("sh", "-ec", helpers+h.expand(script))
	command.Dir = h.dir
	if out, err := command.CombinedOutput(); err != nil {
		h.Fatalf("%s: %v\n%s", script, err, out)
	}
}

func (h *testHost) plan(declaration string, watch bool) (state.Plan, error) {
	h.Helper()
	name, arguments, _ := strings.Cut(declaration, " ")
	function, err := h.states.Lookup(name)
	if err != nil {
		h.Fatal(err)
	}
	planner, args := function.Plan, h.load(arguments).(*value.Dict)
	if watch {
		planner = function.Watch
	}
	requisites, _ := args.Delete("require")
	required := func(module string) (names []string) {
		for _, requisite := range value.Listed(requisites) {
			if entry, ok := value.Sole(requisite); ok && entry.Key == module {
				names = append(names, value.Str(entry.Value))
			}
		}
		return names
	}
	return planner(h.Context(), &state.Run{Job: h.job, Required: required, ID: args.Text("name"), Saltenv: "base"}, bind.Args{Keywords: args})
}

// apply takes a plan's steps as the runner does, and returns their changes.
func (h *testHost) apply(plan state.Plan) (*value.Dict, error) {
	changes := value.NewDict(0)
	for _, step := range plan.Steps {
		if step.Effect != nil {
			if err := step.Effect.Apply(h.Context()); err != nil {
				return changes, err
			}
		}
		if step.Report != nil {
			outcome, err := step.Report(h.Context())
			if err != nil {
				return changes, err
			}
			if outcome.Changes != nil {
				step.Changes = outcome.Changes
			}
		}
		changes.Update(step.Changes)
		if step.Sweeping {
			h.forget()
		}
	}
	changes.Delete("pid")
	return changes, nil
}

// snapshot describes everything in the scratch folder, as a view shows it.
func (h *testHost) snapshot(view *files.FS) map[string]string {
	h.Helper()
	entries := map[string]string{}
	top, err := view.Stat(h.dir)
	if err == nil {
		err = view.Walk(top, func(relative string, e files.Info) (bool, error) {
			about := fmt.Sprintf("%s %d:%d ", e.Kind, e.UID, e.GID)
			if data, _ := view.Read(e.Path); e.Kind == files.Link {
				entries[relative] = about + e.Target
			} else {
				entries[relative] = about + e.Mode.String() + " " + string(data)
			}
			return true, nil
		})
	}
	if err != nil {
		h.Fatal(err)
	}
	return entries
}

func (h *testHost) mustPlan(e example, when string, wantSteps bool) state.Plan {
	h.Helper()
	plan, err := h.plan(e.state, e.watch)
	if err != nil || (len(plan.Steps) > 0) != wantSteps {
		h.Fatalf("%s the plan has %d steps (%+v), and the error %v", when, len(plan.Steps), plan, err)
	}
	return plan
}

func (h *testHost) refuses(e example) {
	before := h.snapshot(files.New())
	plan, err := h.plan(e.state, e.watch)
	if err == nil {
		_, err = h.apply(plan)
	}
	if err == nil || !strings.Contains(err.Error(), h.expand(e.refusal)) {
		h.Errorf("got the error %v, want one with %q", err, e.refusal)
	}
	if after := h.snapshot(files.New()); !maps.Equal(before, after) {
		h.Errorf("a failure changed the host from\n%q to\n%q", before, after)
	}
}

func (h *testHost) keepsTheContract(e example) {
	before := h.snapshot(files.New())
	if e.changes == "{}" {
		h.mustPlan(e, "at first", false)
		return
	}
	rehearsal := h.mustPlan(e, "at first", true)
	for _, step := range rehearsal.Steps {
		if step.Effect != nil {
			step.Effect.Assume()
		}
	}
	predicted := h.snapshot(h.view)
	h.mustPlan(e, "after a dry run", e.repeats || e.opaque)
	if after := h.snapshot(files.New()); !maps.Equal(before, after) {
		h.Fatalf("a dry run changed the host from\n%q to\n%q", before, after)
	}

	h.reset()
	changes, err := h.apply(h.mustPlan(e, "after the dry run is forgotten", true))
	if want := h.load(e.changes); err != nil || want != nil && !value.Equal(changes, want) {
		h.Errorf("got the changes %s and the error %v, want %s", value.Repr(changes), err, value.Repr(want))
	}
	onlyFiles := !e.opaque && slices.Contains([]string{"alias", "archive", "ini", "logrotate", "file", "host", "timezone", "ssh_auth"}, strings.Split(e.state, ".")[0])
	if actual := h.snapshot(files.New()); onlyFiles && !maps.Equal(predicted, actual) {
		h.Errorf("the dry run foresaw\n%q, but the real one gave\n%q", predicted, actual)
	}
	h.mustPlan(e, "after a real run", e.repeats)
}

func run(t *testing.T, examples []example) {
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			h := newTestHost(t, e.realHost)
			if e.system != nil {
				e.system(h)
			}
			h.sh(e.setup)
			h.addGrains(e.grains)
			for _, declaration := range e.earlier {
				plan, err := h.plan(declaration, false)
				if err == nil {
					_, err = h.apply(plan)
				}
				if err != nil {
					t.Fatal(err)
				}
			}
			if e.refusal != "" {
				h.refuses(e)
			} else {
				h.keepsTheContract(e)
			}
			h.sh(e.check)
		})
	}
}
