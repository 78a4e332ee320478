package nr

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/fn"
	nrmodule "github.com/brine-project/brine/internal/modules/nr"
	"github.com/brine-project/brine/internal/nornir"
	"github.com/brine-project/brine/internal/nornir/check"
	"github.com/brine-project/brine/internal/value"
)

// The marks that a host gets for a step, besides a test's verdicts. pending is a rehearsal's, and counts as a pass.
const (
	skipped = "SKIP"
	pending = "PENDING"
)

// A pass is one walk through a workflow: the rehearsal, or the real one.
type pass struct {
	workflow
	job   *fn.Job
	hosts []string
	// rehearsal is the pass before this one, or nil if this is it.
	rehearsal *pass

	details *value.List
	marks   map[string][]mark // by host
	// passed has, for each step or test, whether each host that it ran on passed.
	passed           map[string]map[string]bool
	touched, stopped map[string]bool
	unforeseen       map[string]bool // by step
	// acted names the steps that changed something, or may have.
	acted []string
}

// A mark is how one host fared in one step or test.
type mark struct {
	name, verdict string
	err           error
	// condition says that it is a test which only decides what is run.
	condition bool
}

func (w workflow) newPass(job *fn.Job, hosts []string, rehearsal *pass) *pass {
	return &pass{
		workflow: w, job: job, hosts: hosts, rehearsal: rehearsal, details: value.NewList(), marks: map[string][]mark{},
		passed: map[string]map[string]bool{}, touched: map[string]bool{}, stopped: map[string]bool{}, unforeseen: map[string]bool{},
	}
}

func (p *pass) rehearsing() bool { return p.rehearsal == nil }

func (p *pass) run(ctx context.Context) {
	keys := value.NewList()
	for _, s := range p.steps {
		p.runStep(ctx, s)
		keys.Append(s.Name)
	}
	for call, used := range map[string]bool{"clear_hcache": p.HostCache, "clear_dcache": p.DataCache} {
		keywords := value.DictOf("cache_keys", keys)
		if call == "clear_hcache" {
			keywords.Set("FL", value.Strings(p.hosts))
		}
		if !used {
			continue
		} else if _, err := p.job.Call(ctx, "nr.nornir", bind.Args{Positional: []value.Value{call}, Keywords: keywords}); err != nil {
			p.job.Log.Warn("The results of a workflow's steps stay cached: " + err.Error())
		}
	}
}

func (p *pass) runStep(ctx context.Context, s step) {
	filters, keywords := p.arguments(s)
	hosts, err := p.choose(ctx, s, filters)
	p.passed[s.Name] = map[string]bool{}
	var seen nrmodule.Seen
	if err == nil && len(hosts) > 0 {
		seen, err = p.call(ctx, s, hosts, keywords)
	}
	byHost := map[string][]nornir.Result{}
	for _, v := range seen.Visits {
		byHost[v.Host.Name()] = append(byHost[v.Host.Name()], v.Results...)
	}
	chosen := setOf(hosts)
	for _, host := range p.hosts {
		switch {
		case chosen[host] && err != nil:
			p.note(s, host, p.markOf(s, host, nornir.Result{Err: err}, check.Error), false)
		case chosen[host]:
			p.noteResults(s, host, byHost[host], !value.Truthy(keywords.Get("dry_run")))
		case p.ReportAll || value.Truthy(p.SumTable):
			p.marks[host] = append(p.marks[host], mark{name: s.Name, verdict: skipped})
		}
	}
	if err != nil {
		seen.Returned = err.Error()
	} else if len(hosts) == 0 {
		seen.Returned = &value.Dict{}
	}
	if s.Report && (len(hosts) > 0 || p.ReportAll) {
		p.details.Append(value.DictOf(s.Name, seen.Returned))
	}
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

func takesHosts(function string) bool {
	return slices.Contains([]string{"nr.cli", "nr.cfg", "nr.cfg_gen", "nr.task", "nr.tping", "nr.test", "nr.nc", "nr.http", "nr.snmp", "nr.gnmi", "nr.do"}, function)
}

// arguments parts a step's keywords into its own filters and the rest.
func (p *pass) arguments(s step) (filters, keywords *value.Dict) {
	filters, keywords = &value.Dict{}, &value.Dict{}
	if takesHosts(s.Function) {
		keywords.Set("add_details", true)
		for cache, used := range value.DictOf("hcache", p.HostCache, "dcache", p.DataCache).All() {
			if used == true {
				keywords.Set(cache, s.Name)
			}
		}
		keywords.Update(p.Keywords)
	}
	if s.Function == "nr.test" && len(s.Args) < 4 {
		keywords.Set("name", s.Name)
	}
	if keywords.Update(s.Keywords); s.Function == "nr.test" {
		keywords.Set("failed_only", false)
	}
	for _, name := range bind.SignatureOf[nornir.Filters]().Names() {
		if filter, given := keywords.Delete(name); given {
			filters.Set(name, filter)
		}
	}
	return filters, keywords
}

// choose returns the hosts that the step's filters and gates let through. With an error, they are those that it is an error for.
func (p *pass) choose(ctx context.Context, s step, filters *value.Dict) ([]string, error) {
	hosts := slices.DeleteFunc(slices.Clone(p.hosts), func(host string) bool { return p.stopped[host] })
	matching, err := hostsMatching(ctx, p.job, filters)
	if err := cmp.Or(err, p.unknown(s.gates()), ctx.Err()); err != nil {
		return hosts, err
	}
	matches := setOf(matching)
	return slices.DeleteFunc(hosts, func(host string) bool {
		passed, failed := p.outcomeIs(host, true), p.outcomeIs(host, false)
		return !matches[host] || !all(s.PassAll, passed) || !all(s.FailAll, failed) ||
			len(s.PassAny) > 0 && !slices.ContainsFunc(s.PassAny, passed) || len(s.FailAny) > 0 && !slices.ContainsFunc(s.FailAny, failed)
	}), nil
}

// unknown finds a name of no step or test. If a suite was run on no host, its tests' names cannot be known.
func (p *pass) unknown(names []string) error {
	for _, s := range p.steps {
		if ran, reached := p.passed[s.Name]; reached && len(ran) == 0 && s.Function == "nr.test" {
			return nil
		}
	}
	for _, name := range names {
		if p.passed[name] == nil {
			return noSuchStep(name, slices.Sorted(maps.Keys(p.passed)))
		}
	}
	return nil
}

func (p *pass) outcomeIs(host string, want bool) func(name string) bool {
	return func(name string) bool {
		passed, ran := p.passed[name][host]
		return ran && passed == want
	}
}

func all(names []string, holds func(string) bool) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return !holds(name) })
}

func (p *pass) call(ctx context.Context, s step, hosts []string, keywords *value.Dict) (nrmodule.Seen, error) {
	if takesHosts(s.Function) {
		keywords.Set("FL", value.Strings(hosts))
	}
	args := bind.Args{Positional: s.Args, Keywords: keywords}
	if p.rehearsing() {
		return nrmodule.Rehearse(ctx, p.job, s.Function, args)
	}
	p.job.SetRetcode(0)
	seen, err := nrmodule.Watch(ctx, p.job, s.Function, args)
	if err == nil && p.job.Retcode() != 0 && !slices.ContainsFunc(seen.Visits, (*nornir.Visit).Failed) {
		err = errors.New(s.Function + " failed: " + shown(seen.Returned))
	}
	return seen, err
}

// noteResults gives a host a mark for each test, and one for all its other results.
func (p *pass) noteResults(s step, host string, results []nornir.Result, sent bool) {
	var tests []mark
	var task nornir.Result
	for _, r := range results {
		if verdict := check.Of(r); verdict != "" {
			m := p.markOf(s, host, r, verdict)
			m.name, m.condition = r.Name, verdict == check.Fail && !p.touched[host] && p.gatesOn(r.Name, s.Name)
			tests = append(tests, m)
		} else {
			task.Changed, task.Err = task.Changed || r.Changed && sent && (p.rehearsing() || !r.Foreseen), errors.Join(task.Err, r.Err)
		}
	}
	acts := task.Changed || !p.rehearsing() && p.rehearsal.unforeseen[s.Name] && task.Err == nil
	if len(tests) == 0 || task.Err != nil || acts {
		p.note(s, host, p.markOf(s, host, task, check.Fail), acts)
	}
	for _, m := range tests {
		p.note(s, host, m, false)
	}
}

// markOf allows for what a rehearsal cannot know: after a change that it has not made, a step may fail that would pass.
func (p *pass) markOf(s step, host string, r nornir.Result, ifFailed string) mark {
	switch {
	case p.rehearsing() && errors.Is(r.Err, device.ErrNoDryRun):
		p.unforeseen[s.Name] = true
		return mark{name: s.Name, verdict: pending}
	case p.rehearsing() && (r.Err != nil && p.touched[host] || r.Err == nil && r.Changed):
		return mark{name: s.Name, verdict: pending}
	case r.Err != nil:
		return mark{name: s.Name, verdict: ifFailed, err: r.Err}
	}
	return mark{name: s.Name, verdict: check.Pass}
}

func (p *pass) gatesOn(names ...string) bool {
	return slices.ContainsFunc(p.steps, func(s step) bool {
		return slices.ContainsFunc(s.gates(), func(gate string) bool { return slices.Contains(names, gate) })
	})
}

func (p *pass) note(s step, host string, m mark, acts bool) {
	p.marks[host] = append(p.marks[host], m)
	for _, name := range []string{m.name, s.Name} {
		if p.passed[name] == nil {
			p.passed[name] = map[string]bool{}
		}
		p.passed[name][host] = m.err == nil && !p.outcomeIs(host, false)(name)
	}
	p.stopped[host] = p.stopped[host] || m.err != nil && s.StopIfFail
	if acts || m.verdict == pending && p.unforeseen[s.Name] {
		if p.touched[host] = true; !slices.Contains(p.acted, s.Name) {
			p.acted = append(p.acted, s.Name)
		}
	}
}
