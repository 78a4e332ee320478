package nr

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/nornir"
	"github.com/brine-project/brine/internal/nornir/check"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

// examining says which tests the results are put to.
type examining struct {
	Tests       value.Value  `arg:"tests,keyword" doc:"Tests of the results, as in a suite of nr.test; for nr.test, the keys of host data that hold suites."`
	Subset      nornir.Words `arg:"subset,keyword" doc:"Run only the tests whose names match a glob."`
	FailedOnly  bool         `arg:"failed_only,keyword" doc:"Leave out the tests that pass."`
	RemoveTasks bool         `arg:"remove_tasks,keyword" default:"true" doc:"With tests, return their verdicts alone."`
}

// suites are tests by the host's name.
type suites map[string][]*check.Test

// sharedSuites reads the option tests.
func (e examining) sharedSuites(ctx context.Context, t *templates, hosts []nornir.Host) (suites, error) {
	if !value.Truthy(e.Tests) {
		return nil, nil
	}
	return e.readSuites(ctx, t, hosts, func(h nornir.Host) (value.Value, error) { return hostsPart(e.Tests, h), nil })
}

// hostsPart takes a mapping to be by host.
func hostsPart(suite value.Value, h nornir.Host) value.Value {
	if byHost, ok := suite.(*value.Dict); ok && !byHost.Has("test") {
		return byHost.Get(h.Name())
	}
	return suite
}

func (e examining) readSuites(ctx context.Context, t *templates, hosts []nornir.Host, writtenFor func(nornir.Host) (value.Value, error)) (suites, error) {
	reader := suiteReader{templates: t, subset: e.Subset, files: map[string]string{}, chosen: map[string]map[string]bool{}}
	all := suites{}
	for _, h := range hosts {
		written, err := writtenFor(h)
		if err == nil {
			all[h.Name()], err = reader.read(ctx, h, written)
		}
		if err != nil {
			return nil, fmt.Errorf("the tests of %s: %w", h.Name(), err)
		}
	}
	return all, nil
}

// judge puts verdicts in place of the results.
func (e examining) judge(all suites, visits []*nornir.Visit) {
	if all == nil {
		return
	}
	for _, v := range visits {
		v.Results = check.Judge(all[v.Host.Name()], v.Results, !e.RemoveTasks)
		if e.FailedOnly {
			v.Results = slices.DeleteFunc(v.Results, func(r nornir.Result) bool { return check.Of(r) == check.Pass })
		}
	}
}

// A suiteReader remembers what is the same for all hosts.
type suiteReader struct {
	*templates
	subset []string
	files  map[string]string
	chosen map[string]map[string]bool
}

func (r suiteReader) read(ctx context.Context, h nornir.Host, written value.Value) (tests []*check.Test, err error) {
	items, err := r.expand(ctx, h, written)
	if err != nil {
		return nil, err
	}
	for i, item := range items {
		test, err := r.readTest(ctx, h, item)
		if err != nil {
			return nil, fmt.Errorf("test %d: %w", i+1, err)
		}
		if test != nil && (r.subset == nil || slices.ContainsFunc(r.subset, func(glob string) bool { return pyre.Fnmatch(glob, test.Name) })) {
			tests = append(tests, test)
		}
	}
	return tests, nil
}

// expand renders a suite. A text in it, or the file that the text names, is YAML that holds more tests.
func (r suiteReader) expand(ctx context.Context, h nornir.Host, written value.Value) (items []value.Value, err error) {
	rendered, err := r.renderAll(ctx, h, value.DictOf("suite", written))
	for _, item := range value.Listed(rendered.Get("suite")) {
		if text, ok := item.(string); !ok {
			items = append(items, item)
		} else if more, err := yaml.Load(text, nil, yaml.LimitsFrom(r.job.Opts())); err != nil {
			return nil, err
		} else {
			items = append(items, value.Listed(more)...)
		}
	}
	return items, err
}

// readTest returns nil for a test whose own filters leave the host out.
func (r suiteReader) readTest(ctx context.Context, h nornir.Host, item value.Value) (*check.Test, error) {
	fields, err := check.Fields(item)
	if err != nil {
		return nil, err
	}
	for _, key := range []string{"pattern", "schema"} {
		if url := fields.Text(key); isURL(url) {
			text, err := r.download(ctx, url)
			if fields.Set(key, text); err != nil {
				return nil, err
			}
		}
	}
	test, err := check.NewTest(fields, r.devices.Masked)
	if err == nil {
		// Any other would change devices, or run tests without end.
		err = device.OneOf("function", functionOf(test.Call), "nr.cli", "nr.tping", "nr.task", "nr.http", "nr.nc", "nr.gnmi", "nr.snmp", "nr.file", "nr.cfg_gen")
	}
	if err != nil || test.Filters == nil {
		return test, err
	}
	if chosen, err := r.choose(ctx, test.Filters); !chosen[h.Name()] {
		return nil, err
	}
	return test, nil
}

func (r suiteReader) download(ctx context.Context, url string) (string, error) {
	if _, known := r.files[url]; !known {
		file, err := r.fetch(ctx, r.job, url, r.Saltenv)
		if err != nil {
			return "", err
		}
		r.files[url] = file.Text
	}
	return r.files[url], nil
}

func (r suiteReader) choose(ctx context.Context, written *value.Dict) (map[string]bool, error) {
	key := value.Repr(written)
	if r.chosen[key] == nil {
		var filters nornir.Filters
		readErr := device.ReadOptions("cli", written, &filters)
		hosts, err := r.devices.Select(ctx, filters)
		if err := cmp.Or(readErr, err); err != nil {
			return nil, err
		}
		r.chosen[key] = map[string]bool{}
		for _, h := range hosts {
			r.chosen[key][h.Name()] = true
		}
	}
	return r.chosen[key], nil
}
