package minion

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/brine-project/brine/internal/agent"
	builtin "github.com/brine-project/brine/internal/builtin/minion"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/scope"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/metrics"
	"github.com/brine-project/brine/internal/spool"
	"github.com/brine-project/brine/internal/value"
)

// unaskedField marks a job that no master published. It holds the id that its return is sent under, or unsent.
const (
	unaskedField = "brine_unasked"
	unsent       = "unsent"
)

// returnPatience is how long a return that is only in memory waits for a master that is away.
const returnPatience = 10 * time.Minute

// A worker runs jobs and returns their results, in the daemon or in a job's own process.
type worker struct {
	opts  *value.Dict
	agent *agent.Agent
	log   *slog.Logger
	parse WordParser
}

func (w worker) alone() bool { return w.opts.Text("master_type") == "disable" }

func (w worker) usesMasterFiles() bool { return w.opts.Text("file_client") != "local" && !w.alone() }

func (w worker) environment(facts, pillar *value.Dict, daemon builtin.Daemon) builtin.Environment {
	env := builtin.Environment{Opts: w.opts, Grains: facts, Pillar: pillar, Log: w.log, Daemon: daemon}
	if w.usesMasterFiles() {
		env.Files, env.Pillars, env.Tops, env.Request = w.agent.Files(), w.agent, w.agent.Tops, w.agent.Request
	}
	return env
}

// An outcome is the result of one function.
type outcome struct {
	result    value.Value
	retcode   int
	outputter string
}

func failure(format string, args ...any) outcome {
	return outcome{result: fmt.Sprintf(format, args...), retcode: 1, outputter: "nested"}
}

// fields returns the outcome as a return carries it.
func (o outcome) fields() *value.Dict {
	fields := value.DictOf("return", o.result, "retcode", o.retcode, "success", o.retcode == 0)
	if o.outputter != "" {
		fields.Set("out", o.outputter)
	}
	return fields
}

// perform runs a job, gives deliver the fields of its return that tell how it went, and meanwhile calls its returners.
// job is one that was made from env and has run nothing, or nil.
func (w worker) perform(ctx context.Context, env builtin.Environment, job *fn.Job, load *value.Dict, deliver func(fields *value.Dict)) {
	calls, compound, err := jobs.Calls(load)
	if err == nil {
		job, err = w.prepare(ctx, env, job, load, calls)
	}
	if err != nil {
		deliver(failure("ERROR: %v", err).fields())
		return
	}
	defer job.Close()
	ctx = scope.Begin(ctx)
	fields := w.callAll(ctx, job, env, calls, compound)
	if env.Passwords != nil {
		fields.Update(value.DictOf("return", env.Passwords.Value(fields.Get("return")), "fun_args", env.Passwords.Value(load.Get("arg"))))
	}
	if files, ok := env.Files.(interface{ Commits() *value.Dict }); ok && files.Commits() != nil {
		fields.Set("brine_commits", files.Commits())
	}
	ret := returnOf(load, fields)
	ret.Update(value.DictOf("id", w.opts.Get("id"), "jid", load.Get("jid")))
	for _, name := range []string{"ret_config", "ret_kwargs"} {
		if load.Has(name) {
			ret.Set(name, load.Get(name))
		}
	}
	if value.Truthy(w.opts.Get("cache_jobs")) {
		if err := jobs.NewCache(w.opts.Text("cachedir")).Keep(ret); err != nil {
			w.log.Warn("A return cannot be kept for cache_jobs", "jid", job.ID, "error", err)
		}
	}
	if err := metrics.NoteReturn(w.opts, ret); err != nil {
		w.log.Warn("The metrics will not show this highstate", "jid", job.ID, "error", err)
	}
	var delivery sync.WaitGroup // so that neither a master nor a returner that is away holds up the other
	defer delivery.Wait()
	delivery.Go(func() { deliver(fields) })
	w.sender(job).Send(ctx, load.Text("ret")+","+w.opts.Text("return"), ret)
}

func (w worker) callAll(ctx context.Context, job *fn.Job, env builtin.Environment, calls []jobs.Call, compound bool) *value.Dict {
	if !compound {
		return w.call(ctx, job, env, calls[0]).fields()
	}
	var results, retcodes, successes []value.Value
	for _, call := range calls {
		o := w.call(ctx, job, env, call)
		results, retcodes, successes = append(results, o.result), append(retcodes, o.retcode), append(successes, o.retcode == 0)
	}
	return value.DictOf("return", w.byCall(calls, results), "retcode", w.byCall(calls, retcodes), "success", w.byCall(calls, successes))
}

// byCall gives a field of a compound job by function or, so that one may be called twice, as a list.
func (w worker) byCall(calls []jobs.Call, each []value.Value) value.Value {
	if value.Truthy(w.opts.Get("multifunc_ordered")) {
		return value.NewList(each...)
	}
	named := value.NewDict(len(calls))
	for i, call := range calls {
		named.Set(call.Function, each[i])
	}
	return named
}

func (w worker) prepare(ctx context.Context, env builtin.Environment, job *fn.Job, load *value.Dict, calls []jobs.Call) (_ *fn.Job, err error) {
	if executors := value.Listed(load.Get("module_executors")); len(executors) > 0 && !value.Equal(executors[0], "direct_call") {
		return nil, errors.New("the job was not run: Brine does not support module_executors")
	}
	if env.Harmless && load.Text("ret")+w.opts.Text("return") != "" {
		return nil, errors.New("the job was not run: a minion of a swarm calls no returner")
	}
	runsStates := func(call jobs.Call) bool { return strings.HasPrefix(call.Function, "state.") }
	if w.usesMasterFiles() && slices.ContainsFunc(calls, runsStates) {
		if env.Opts, err = w.agent.WithStateOptions(ctx, env.Opts); err != nil {
			return nil, err
		}
		job = nil // it has the former options
	}
	if job == nil {
		if job, err = builtin.NewJob(env); err != nil {
			return nil, err
		}
	}
	job.ID, job.Publication = load.Text("jid"), load
	return job, nil
}

func (w worker) call(ctx context.Context, job *fn.Job, env builtin.Environment, call jobs.Call) (o outcome) {
	defer func() {
		if fault := recover(); fault != nil {
			w.log.Error("A bug in Brine ended a function", "function", call.Function, "panic", fault, "stack", string(debug.Stack()))
			o = failure("ERROR: a bug in Brine ended %s: %v. The minion's log has the details; please report it.", call.Function, fault)
		}
	}()
	if blackedOut(env, call.Function) {
		return failure("ERROR executing '%s': minion_blackout is set. Add the function to minion_blackout_whitelist, "+
			"or remove the setting and run saltutil.refresh_pillar.", call.Function)
	}
	job.SetRetcode(0)
	own := value.Listed(value.Copy(value.Tuple(call.Args))) // the function may change them, and the return repeats them
	keyword := w.keyword
	if job.Publication.Has(unaskedField) { // its arguments come from YAML, and are what they seem
		keyword = func(string) *value.Dict { return nil }
	}
	if user := w.sudoUser(call.Function); user != "" && !env.Harmless {
		return w.callThroughSudo(ctx, user, call.Function, jobs.Unpack(own, keyword))
	}
	f, err := job.Functions.Lookup(call.Function)
	if err != nil {
		return failure("%v", err)
	}
	result, err := f.Call(ctx, job, jobs.Unpack(own, keyword))
	switch {
	case err == nil:
		return outcome{result, jobs.RetcodeOf(job, result), f.Outputter}
	case ctx.Err() != nil:
		return failure("ERROR: a signal stopped %s before it had finished", call.Function)
	case diag.KindOf(err) == diag.Argument:
		return failure("ERROR executing '%s': %v", call.Function, err)
	}
	w.log.Error("A function failed", "jid", job.ID, "function", call.Function, "error", err)
	return failure("ERROR: %v", err)
}

func (w worker) keyword(word string) *value.Dict {
	if !strings.Contains(word, "=") {
		return nil
	}
	return w.parse([]string{word}, nil).Keywords
}

// blackedOut reports whether the pillar or the grains put a brake on a function.
func blackedOut(env builtin.Environment, function string) bool {
	for _, data := range []*value.Dict{env.Pillar, env.Grains} {
		if value.Truthy(data.Get("minion_blackout")) && function != "saltutil.refresh_pillar" &&
			!value.Contains(value.Listed(data.Get("minion_blackout_whitelist")), function) {
			return true
		}
	}
	return false
}

// deliver sends the return of a job. With a claim it is first put in the spool, where the courier finds it if this fails.
func (w worker) deliver(ctx context.Context, claim *spool.Claim, load, fields *value.Dict) {
	jid, ret := load.Text("jid"), returnOf(load, fields)
	if claim == nil {
		if err := w.send(ctx, load, ret, returnPatience); err != nil {
			w.log.Error("The result of a job is lost", "jid", jid, "error", err)
		}
		return
	}
	claim.Master, claim.Job = w.agent.Master(), load // which a full disk may have kept out
	for try := 0; ctx.Err() == nil || try == 0; try++ {
		unkept := claim.Keep(ret)
		if unkept != nil && try == 0 {
			w.log.Warn("A return cannot be put in the spool, and waits in memory", "jid", jid, "error", unkept)
		}
		if w.send(ctx, load, ret, 0) == nil {
			if err := claim.Done(); err != nil {
				w.log.Warn("A job cannot be taken out of the spool", "jid", jid, "error", err)
			}
			return
		}
		if unkept == nil {
			return
		}
		pause(ctx, roundInterval)
	}
}

// send gives a return to the master. If its result cannot travel, the reason does.
func (w worker) send(ctx context.Context, load, ret *value.Dict, patience time.Duration) error {
	if load.Get(unaskedField) == unsent {
		return nil
	}
	give := func(ret *value.Dict) error {
		if load.Get(unaskedField) == jobs.AssignID {
			ret = ret.Clone()
			ret.Set(jobs.OwnIDField, load.Get("jid"))
		}
		return w.agent.Return(ctx, ret, patience)
	}
	err := give(ret)
	if errors.Is(err, agent.ErrUnsendable) {
		err = give(returnOf(load, failure("ERROR: the job ran, but %v", err).fields()))
	}
	return err
}

func returnOf(load, fields *value.Dict) *value.Dict {
	ret := value.DictOf("jid", load.Get("jid"), "fun", load.Get("fun"), "fun_args", load.Get("arg"))
	for _, name := range []string{"user", "master_id", "metadata", "schedule"} {
		if load.Has(name) {
			ret.Set(name, load.Get(name))
		}
	}
	if load.Has(unaskedField) {
		ret.Set("jid", load.Get(unaskedField))
	}
	ret.Update(fields)
	return ret
}
