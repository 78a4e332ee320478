// Package check puts the results of tasks to salt-nornir's tests.
package check

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/nornir"
	"github.com/brine-project/brine/internal/value"
)

// The verdicts. Error means that there was nothing to test, or that it was of the wrong kind.
const (
	Pass  = "PASS"
	Fail  = "FAIL"
	Error = "ERROR"
)

type keys struct {
	Kind string `arg:"test,required"`
	// Task names the result to test: for nr.cli, the command.
	Task string `arg:"task"`
	Name string `arg:"name"`
	// Call is the function that nr.test gets the result from, with its arguments. Filters leave hosts out. Both may be nil.
	Call    *value.Dict `arg:"salt"`
	Filters *value.Dict `arg:"cli"`

	Pattern      value.Value `arg:"pattern"`
	Count        *int        `arg:"count"`
	AtLeast      *int        `arg:"count_ge"`
	AtMost       *int        `arg:"count_le"`
	Negated      bool        `arg:"revert"`
	Regexp       bool        `arg:"use_re"`
	Schema       value.Value `arg:"schema"`
	AllowUnknown bool        `arg:"allow_unknown" default:"true"`
	Message      string      `arg:"err_msg"`
	Path         string      `arg:"path"`
	ReportAll    bool        `arg:"report_all"`
	AllTasks     bool        `arg:"use_all_tasks,unsupported"`
	// Others are the user's own notes, and are returned with the verdict.
	Others *value.Dict `arg:",extra"`
}

// A Test is one item of a suite.
type Test struct {
	keys
	Written *value.Dict
	masked  func(string) string
	examine func(output value.Value) ([]finding, error)
}

// A finding is the outcome for one piece of output. It passes if it has no complaint.
type finding struct {
	complaint      value.Value
	criteria, name string
}

// IsKey reports whether a test has a key of this name.
func IsKey(name string) bool { return bind.SignatureOf[keys]().Has(name) }

// Fields returns a copy of a test as a mapping. It may be written as a list of task, test, pattern and name.
func Fields(item value.Value) (*value.Dict, error) {
	if fields, ok := item.(*value.Dict); ok {
		return fields.Clone(), nil
	}
	parts, _ := value.Sequence(item)
	if len(parts) != 3 && len(parts) != 4 {
		return nil, mistake("a test must be a mapping, or a list of task, test, pattern and name, not %s", value.Describe(item))
	}
	fields := &value.Dict{}
	for i, part := range parts {
		fields.Set([]string{"task", "test", "pattern", "name"}[i], part)
	}
	return fields, nil
}

// NewTest checks a test, before any device is asked. masked hides the passwords in a text.
func NewTest(fields *value.Dict, masked func(string) string) (t *Test, err error) {
	t = &Test{Written: fields, masked: masked}
	if kind := fields.Text("test"); kind == "eval" || kind == "custom" {
		return nil, mistake("Brine has no test '%s', which is Python code", kind).
			WithHint("use contains_re, or path with equal or cerberus; nr.task runs a task of your own")
	}
	if err := device.ReadOptions("a test", fields, &t.keys); err != nil {
		return nil, err
	}
	t.takeCallKeys()
	for _, key := range t.Others.Names() {
		if near := diag.Nearest(key, bind.SignatureOf[keys]().Names()); near != "" {
			return nil, mistake("a test has no key '%s'", key).WithHint("did you mean '%s'?", near)
		}
	}
	if t.Task == "" && t.Call.Text("function") == "" {
		return nil, mistake("a test needs a task: the command, or the name of the result")
	}
	t.Name = cmp.Or(t.Name, fmt.Sprintf("%s %s %.9s..", t.Task, t.Kind, masked(value.Str(t.Pattern))))
	t.examine, err = t.examiner()
	return t, err
}

// takeCallKeys moves filters and plugin, which may also stand beside a test's own keys, to where they count.
func (t *Test) takeCallKeys() {
	move := func(key string, into **value.Dict) {
		if v, given := t.Others.Delete(key); given {
			*into = (*into).Clone()
			(*into).Set(key, v)
		}
	}
	for _, filter := range bind.SignatureOf[nornir.Filters]().Names() {
		move(filter, &t.Filters)
	}
	move("plugin", &t.Call)
}

func (t *Test) examiner() (func(value.Value) ([]finding, error), error) {
	kind := t.Kind
	if kind == "cerberus" {
		t.Schema = cmp.Or(t.Schema, t.Pattern)
		return t.validator()
	} else if strings.HasPrefix(kind, "!") || strings.HasPrefix(kind, "n") {
		kind, t.Negated = kind[1:], true
	}
	if kinds := []string{"contains", "contains_re", "contains_lines", "contains_lines_re", "equal", "cerberus"}; !slices.Contains(kinds[:5], kind) {
		return nil, mistake("there is no test '%s'", t.Kind).WithHint("use one of %s", strings.Join(kinds, ", "))
	} else if t.Pattern == nil {
		return nil, mistake("the test %s needs a pattern", t.Kind)
	} else if kind == "equal" {
		return t.equal, nil
	}
	t.Regexp = t.Regexp || strings.HasSuffix(kind, "_re")
	return t.searcher(strings.HasPrefix(kind, "contains_lines"))
}

func mistake(format string, args ...any) *diag.Error {
	return diag.Errorf(diag.Argument, diag.Pos{}, format, args...)
}

// Of returns a result's verdict, or "" if it is not a test's.
func Of(r nornir.Result) string {
	if verdict, _ := r.Value.(string); r.More.Has("criteria") {
		return verdict
	}
	return ""
}

// Judge returns the verdicts on one host's results. Of the results themselves, failures that no verdict tells of are kept,
// and changes too.
func Judge(tests []*Test, results []nornir.Result, keepAll bool) []nornir.Result {
	var verdicts []nornir.Result
	told := map[int]bool{}
	for _, t := range tests {
		i := t.subject(results)
		if i < 0 {
			verdicts = append(verdicts, t.verdict(Error, finding{complaint: "There is no result named '" + t.Task + "' to test"}))
		} else if told[i] = true; results[i].Err != nil {
			r := t.verdict(Error, finding{complaint: results[i].Err.Error()})
			r.Err = results[i].Err
			verdicts = append(verdicts, r)
		} else {
			verdicts = append(verdicts, t.judge(results[i].Value)...)
		}
	}
	var kept []nornir.Result
	for i, r := range results {
		if keepAll || r.Changed || r.Err != nil && !told[i] {
			kept = append(kept, r)
		}
	}
	return append(kept, verdicts...)
}

// subject finds the result that a test is about, or else the failure that kept it from coming.
func (t *Test) subject(results []nornir.Result) int {
	if i := slices.IndexFunc(results, func(r nornir.Result) bool { return r.Name == strings.TrimSpace(t.Task) }); i >= 0 {
		return i
	} else if len(results) == 1 && t.Call.Text("function") != "" {
		return 0
	}
	return slices.IndexFunc(results, func(r nornir.Result) bool { return r.Err != nil })
}

func (t *Test) judge(output value.Value) (verdicts []nornir.Result) {
	findings, err := t.find(output, strings.FieldsFunc(t.Path, func(c rune) bool { return c == '.' }))
	if err == nil && len(findings) == 0 {
		err = errors.New("the result has nothing to test")
	}
	if err != nil {
		return []nornir.Result{t.verdict(Error, finding{complaint: err.Error()})}
	}
	for _, f := range findings {
		if f.complaint != nil {
			verdicts = append(verdicts, t.verdict(Fail, f))
		} else if t.Path == "" || t.ReportAll {
			verdicts = append(verdicts, t.verdict(Pass, f))
		}
	}
	if verdicts == nil {
		return []nornir.Result{t.verdict(Pass, finding{})}
	}
	return verdicts
}

// find follows a path of keys, indices and *, and examines what it leads to.
func (t *Test) find(data value.Value, path []string) (findings []finding, err error) {
	if len(path) == 0 {
		return t.examine(data)
	}
	items, isList := value.Sequence(data)
	if !isList || path[0] != "*" {
		child, found := value.Child(data, path[0])
		if !found {
			return nil, errors.New("the result has nothing at " + strconv.Quote(path[0]) + " of the path " + t.Path)
		}
		items = []value.Value{child}
	}
	for _, item := range items {
		more, err := t.find(item, path[1:])
		if err != nil {
			return nil, err
		}
		findings = append(findings, more...)
	}
	return findings, nil
}

func (t *Test) verdict(verdict string, f finding) nornir.Result {
	r := nornir.Result{Name: cmp.Or(f.name, t.Name), Value: verdict, More: t.Others.Clone()}
	r.More.Update(value.DictOf("task", t.Task, "test", t.Kind, "criteria", f.criteria, "success", verdict == Pass))
	for _, key := range []string{"count", "count_ge", "count_le"} {
		if t.Written.Has(key) {
			r.More.Set(key, t.Written.Get(key))
		}
	}
	if verdict == Fail && t.Message != "" {
		f.complaint = t.Message
	}
	if verdict != Pass {
		r.Err = errors.New(value.Str(f.complaint))
		r.More.Set("exception", f.complaint)
	}
	return r
}
