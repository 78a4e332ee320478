package master

import (
	"context"
	"errors"
	"log/slog"
	"runtime"

	"github.com/brine-project/brine/internal/agent"
	builtin "github.com/brine-project/brine/internal/builtin/minion"
	"github.com/brine-project/brine/internal/builtin/sources"
	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/fileserver"
	"github.com/brine-project/brine/internal/fileserver/git"
	"github.com/brine-project/brine/internal/host/scope"
	"github.com/brine-project/brine/internal/master/fileservice"
	"github.com/brine-project/brine/internal/master/masking"
	"github.com/brine-project/brine/internal/pillar"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/policy"
	"github.com/brine-project/brine/internal/python"
	"github.com/brine-project/brine/internal/render"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/top"
	"github.com/brine-project/brine/internal/value"
)

// content is what minions read from the master: files, pillar and the options for state runs.
type content struct {
	options
	opts        *value.Dict
	files       *fileserver.Server
	fileService *fileservice.Service
	pillars     *pillar.Compiler
	// renders bounds the memory that templates can take at once. They often wait on commands.
	renders turns
	rules   *policy.Evaluator // nil without a policy
	office  *Office
	roster  *roster
	secrets *masking.Keeper
	bus     *event.Bus
	log     *slog.Logger
}

func newContent(opts *value.Dict, o options, r *roster, secrets *masking.Keeper, bus *event.Bus, log *slog.Logger) (*content, error) {
	files, err := fileserver.Open(opts, log)
	if err != nil {
		return nil, err
	}
	pillars, err := sources.NewPillars(opts, render.NewCache(), new(python.Pool), log)
	if err != nil {
		return nil, err
	}
	rules, err := policy.Open(opts)
	return &content{
		options: o, opts: opts, files: files, pillars: pillars, rules: rules, roster: r, secrets: secrets, bus: bus, log: log,
		fileService: fileservice.New(files, o.HashType, log), renders: newTurns(4 * runtime.GOMAXPROCS(0)),
	}, err
}

func (c *content) commands() map[string]command {
	table := map[string]command{}
	salts, links := c.fileService.Commands()
	for name, run := range salts {
		table[name] = command{run: run, inVersion2: anonymous, failure: failed}
	}
	for name, run := range links {
		table[name] = command{run: run, failure: failed}
	}
	table["_pillar"] = command{run: c.pillar, inVersion2: byClaim, private: true, failure: failed}
	table["_master_tops"] = command{run: c.tops, failure: failed}
	table["_master_opts"] = command{run: c.stateOptions, inVersion2: anonymous, failure: failed}
	table[policy.Command] = command{run: c.judgeStates, failure: failed}
	return table
}

// keepFresh runs for as long as the master does.
func (c *content) keepFresh(ctx context.Context) {
	git.KeepFresh(ctx, append(c.files.Remotes(), c.pillars.Remotes()...))
}

// pillar compiles a minion's own pillar. The grains are only its claims, but for the id.
func (c *content) pillar(ctx context.Context, id string, load *value.Dict) (value.Value, error) {
	if value.Truthy(load.Get("ext")) {
		return nil, errors.New("a minion may not choose an external pillar: on_demand_ext_pillar is not supported")
	}
	grains := load.Dict("grains").Clone()
	grains.Set("id", id)
	request := pillar.Request{
		ID: id, Grains: grains, Override: load.Dict("pillar_override"), Fresh: value.Truthy(load.Get("clean_cache")),
		Notes: true, Explain: load.Text("brine_explain"),
	}
	for field, env := range map[string]*string{"saltenv": &request.Saltenv, "pillarenv": &request.Pillarenv} {
		var ok bool
		if *env, ok = fileservice.EnvOf(load, field); !ok && *env != "" {
			return nil, errors.New("the " + field + " is not the name of an environment")
		}
	}
	noted, err := c.compile(ctx, request)
	if err != nil {
		return nil, err
	}
	proper, notes := pillar.WithoutNotes(noted)
	secrets := c.secrets.Learn(ctx, id, notes.Secrets)
	if c.KeepMinionData && request.Override.Len() == 0 {
		c.remember(ctx, id, store.MinionData{Grains: grains, Pillar: proper}, secrets)
	}
	switch {
	case !value.Truthy(load.Get("brine_notes")):
		return proper, nil
	case c.rules != nil:
		return pillar.Judged(noted), nil
	}
	return noted, nil
}

func (c *content) compile(ctx context.Context, request pillar.Request) (*value.Dict, error) {
	if err := c.renders.take(ctx); err != nil {
		return nil, err
	}
	defer c.renders.release()
	return c.pillars.Compile(scope.Begin(c.office.Within(ctx, pki.CurrentUser())), request)
}

func (c *content) remember(ctx context.Context, id string, data store.MinionData, secrets []string) {
	if err := c.roster.remember(ctx, id, data, secrets); err != nil {
		c.log.Error("Cannot store a minion's grains and pillar", "id", id, "error", err)
	} else if c.MinionDataEvents {
		c.bus.Fire("minion/refresh/"+id, value.DictOf("Minion data cache refresh", id))
	}
}

// tops asks master_tops which states a minion gets.
func (c *content) tops(ctx context.Context, id string, load *value.Dict) (value.Value, error) {
	if c.opts.Dict("master_tops").Len() == 0 {
		return value.NewDict(0), nil
	}
	job, err := builtin.NewJob(builtin.Environment{
		Opts: c.opts, Grains: load.Dict("opts").Dict("grains"), Log: c.log, Files: c.files.Client(), Pillar: value.NewDict(0),
	})
	if err != nil {
		return nil, err
	}
	defer job.Close()
	return top.External(scope.Begin(ctx), job, id)
}

func (c *content) stateOptions(ctx context.Context, _ string, _ *value.Dict) (value.Value, error) {
	envs, _ := c.files.Client().Envs(ctx) // the minion hears of a failure when it asks for files
	roots := value.NewDict(len(envs))
	for _, env := range envs {
		roots.Set(env, value.NewList())
	}
	reply := value.DictOf("file_roots", roots)
	for _, name := range agent.StateOptions() {
		reply.Set(name, c.opts.Get(name))
	}
	return reply, nil
}
