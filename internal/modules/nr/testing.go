package nr

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/nornir"
	"github.com/brine-project/brine/internal/nornir/check"
	"github.com/brine-project/brine/internal/value"
)

func (m module) testFunctions() []*fn.Function {
	declared := fn.Declare[testArgs]("test", fn.Docs("nr")("Run commands, and test their output.", "test 'show ntp' contains 192.0.2.1"))
	return []*fn.Function{fn.Foreign(declared, func(ctx context.Context, job *fn.Job, args bind.Args) (value.Value, error) {
		var a testArgs
		if err := declared.Signature().Bind("nr.test", args, &a); err != nil {
			return nil, err
		}
		return m.test(ctx, job, a, args.Keywords)
	})}
}

type testArgs struct {
	Commands  []string    `arg:"commands" doc:"The command of a single test."`
	Test      string      `arg:"test" doc:"contains, contains_re, contains_lines, contains_lines_re, equal or cerberus; ! or n before it negates."`
	Pattern   value.Value `arg:"pattern" doc:"What to look for, or the URL of a file with it."`
	Name      string      `arg:"name" doc:"The test's name."`
	Suite     value.Value `arg:"suite,keyword" doc:"A list of tests, or the URL of a template that gives one."`
	Strict    bool        `arg:"strict,keyword" doc:"With tests, a host that lacks a key is an error."`
	DryRun    bool        `arg:"dry_run,keyword" doc:"Return each host's tests, and run none."`
	WithSuite bool        `arg:"return_tests_suite,keyword" doc:"Return the tests beside the results."`
	common
	Others *value.Dict `arg:",extra" doc:"Further keys of the single test, such as count, and arguments of nr.cli."`
}

func (m module) test(ctx context.Context, job *fn.Job, a testArgs, keywords *value.Dict) (value.Value, error) {
	hosts, all, err := m.suitesFor(ctx, job, a)
	if err != nil {
		return nil, err
	} else if a.DryRun {
		return describeSuites(hosts, all), nil
	}
	probes := probesFor(hosts, all)
	if len(probes) == 0 {
		return nil, mistake("there are no tests to run: no host matched, or the suite is empty")
	}
	passed, byHost := a.passedOn(keywords), map[string]*nornir.Visit{}
	for _, p := range probes {
		visits, err := p.run(ctx, job, passed)
		if err != nil {
			return nil, err
		}
		a.judge(p.suites, visits)
		for _, v := range visits {
			if earlier := byHost[v.Host.Name()]; earlier != nil {
				v.Results = append(earlier.Results, v.Results...)
			}
			byHost[v.Host.Name()] = v
		}
	}
	var visits []*nornir.Visit
	for _, h := range hosts {
		if v := byHost[h.Name()]; v != nil {
			visits = append(visits, v)
		}
	}
	last, _ := a.Last.(int)
	m.archive(a.keeping, max(last, 1), visits)
	a.ByHost, a.Details = a.ByHost && keywords.Has("to_dict"), cmp.Or(a.Details, new(true))
	results := m.present(ctx, job, a.common, visits)
	if a.WithSuite {
		return value.DictOf("results", results, "suite", describeSuites(hosts, all)), nil
	}
	return results, nil
}

func (m module) suitesFor(ctx context.Context, job *fn.Job, a testArgs) ([]nornir.Host, suites, error) {
	if !value.Truthy(a.Tests) && !value.Truthy(a.Suite) && (a.Test == "" || len(a.Commands) == 0) {
		return nil, nil, mistake("nr.test needs a command, a test and a pattern, or a suite").WithHint("nr.test 'show version' contains 15.2")
	}
	hosts, err := m.devices.Choose(ctx, a.Filters)
	if err != nil {
		return nil, nil, err
	}
	t, err := m.newTemplates(ctx, job, a.rendering)
	if err != nil {
		return nil, nil, err
	}
	all, err := a.readSuites(ctx, t, hosts, a.writtenFor)
	return hosts, all, err
}

func (a testArgs) writtenFor(h nornir.Host) (value.Value, error) {
	if value.Truthy(a.Tests) {
		return a.inInventory(h)
	} else if value.Truthy(a.Suite) {
		return hostsPart(a.Suite, h), nil
	}
	tests := value.NewList()
	for _, command := range a.Commands {
		fields := value.DictOf("task", command, "test", a.Test, "pattern", a.Pattern, "name", a.Name)
		for key, v := range a.Others.All() {
			if check.IsKey(value.Str(key)) {
				fields.Set(key, v)
			}
		}
		tests.Append(fields)
	}
	return tests, nil
}

func (a testArgs) inInventory(h nornir.Host) (value.Value, error) {
	tests := value.NewList()
	for _, path := range value.Listed(a.Tests) {
		key, rest, nested := strings.Cut(value.Str(path), ".")
		found, _ := h.Data(key)
		if nested {
			found, _ = value.Traverse(found, rest, ".")
		}
		if list, ok := found.(*value.List); ok {
			tests.Append(list.Items...)
		} else if a.Strict {
			return nil, mistake("its data has no list at '%s'", value.Str(path))
		}
	}
	return tests, nil
}

// passedOn are the keywords that concern getting the output, and not testing or returning it.
func (a testArgs) passedOn(keywords *value.Dict) *value.Dict {
	single := !value.Truthy(a.Tests) && !value.Truthy(a.Suite)
	names := slices.Concat(bind.SignatureOf[processing]().Names(), bind.SignatureOf[nornir.Overrides]().Names(), []string{"saltenv", "event_progress"})
	passed := &value.Dict{}
	for _, name := range keywords.Names() {
		if slices.Contains(names, name) || a.Others.Has(name) && (!single || !check.IsKey(name)) {
			passed.Set(name, keywords.Get(name))
		}
	}
	return passed
}

func describeSuites(hosts []nornir.Host, all suites) *value.Dict {
	byHost := &value.Dict{}
	for _, h := range hosts {
		tests := value.NewList()
		for _, test := range all[h.Name()] {
			tests.Append(test.Written)
		}
		byHost.Set(h.Name(), tests)
	}
	return byHost
}

// A probe is one call that gets the output for some tests.
type probe struct {
	// call is the tests' key salt: the function, and its arguments.
	call   *value.Dict
	hosts  []string
	suites suites
}

func probesFor(hosts []nornir.Host, all suites) (probes []*probe) {
	byCall := map[string]*probe{}
	for _, name := range nornir.Names(hosts) {
		for _, test := range all[name] {
			key := value.Repr(test.Call.Clone())
			if byCall[key] == nil {
				byCall[key] = &probe{call: test.Call, suites: suites{}}
				probes = append(probes, byCall[key])
			}
			p := byCall[key]
			if p.suites[name] = append(p.suites[name], test); len(p.suites[name]) == 1 {
				p.hosts = append(p.hosts, name)
			}
		}
	}
	return probes
}

func functionOf(call *value.Dict) string {
	return "nr." + strings.TrimPrefix(cmp.Or(call.Text("function"), "cli"), "nr.")
}

func (p *probe) run(ctx context.Context, job *fn.Job, passed *value.Dict) ([]*nornir.Visit, error) {
	keywords := p.call.Clone()
	keywords.Delete("function")
	keywords.Update(passed)
	keywords.Set("FL", value.Strings(p.hosts))
	function := functionOf(p.call)
	if function == "nr.cli" {
		// One call for all keeps the hosts in parallel, whatever their commands.
		keywords.Update(value.DictOf("commands", `{{ asked[host.name] | join("\n") }}`, "context", value.DictOf("asked", p.commands())))
	}
	call := Watch
	if ctx.Value(rehearsalKey{}) != nil {
		call = Rehearse
	}
	seen, err := call(ctx, job, function, bind.Args{Keywords: keywords})
	if err == nil && seen.Visits == nil {
		err = mistake("%s gives no results by host, so they cannot be tested", function)
	}
	return seen.Visits, err
}

func (p *probe) commands() *value.Dict {
	byHost := value.NewDict(len(p.hosts))
	for name, tests := range p.suites {
		var commands []value.Value
		for _, test := range tests {
			commands = value.AppendMissing(commands, []value.Value{test.Task})
		}
		byHost.Set(name, value.NewList(commands...))
	}
	return byHost
}
