package check

import (
	"errors"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/nornir"
	"github.com/brine-project/brine/internal/secret"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

func load(t *testing.T, text string) value.Value {
	v, err := yaml.Load(text, nil, yaml.LimitsFrom(nil))
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func read(t *testing.T, text string) (*Test, error) {
	fields, err := Fields(load(t, text))
	if err != nil {
		return nil, err
	}
	return NewTest(fields, new(secret.Words).Text)
}

func TestVerdicts(t *testing.T) {
	results := []nornir.Result{
		{Name: "ntp", Value: "ntp server a\nntp server b\n"},
		{Name: "ports", Value: load(t, "[{name: e1, mtu: 9000, tags: [x], peer: {up: true}}, {name: e2, mtu: 1500, tags: [1], peer: {}}]")},
	}
	for written, want := range map[string]string{
		"[ntp, contains, server a]":                                             "PASS",
		"[ntp, contains, server c]":                                             "FAIL Pattern not in output",
		"[ntp, '!contains', server a]":                                          "FAIL Pattern in output",
		"[ntp, ncontains_re, 'server [c-z]']":                                   "PASS",
		"[ntp, contains_re, '^server']":                                         "FAIL Regex pattern not in output",
		`[ntp, contains_lines, "server b\r\n\r\nserver a"]`:                     "PASS",
		"[ntp, ncontains_lines, [server c, server b]]":                          "FAIL Pattern in output",
		"[ntp, contains_lines_re, ['r a$', 'r b$']]":                            "FAIL Regex pattern not in output",
		"[ntp, nequal, other]":                                                  "PASS",
		"{task: ntp, test: contains, pattern: server, count: 2}":                "PASS",
		"{task: ntp, test: contains, pattern: server, count_ge: 3}":             "FAIL Pattern not in output greater or equal 3 times",
		"{task: ntp, test: contains, pattern: x, err_msg: no x}":                "FAIL no x",
		"[absent, ncontains, x]":                                                "ERROR There is no result named 'absent' to test",
		"{task: ports, test: equal, path: '*.mtu', pattern: 9000}":              "FAIL Pattern and output not equal",
		"{task: ports, test: equal, path: 0.mtu, pattern: 9000}":                "PASS",
		"{task: ports, test: nequal, path: '*.mtu', pattern: 1, report_all: 1}": "PASS; PASS",
		"{task: ports, test: nequal, path: 0.speed, pattern: 1}":                `ERROR the result has nothing at "speed" of the path 0.speed`,
		"[ports, cerberus, {mtu: {type: integer, min: 9000}}]":                  "PASS; FAIL {'mtu': ['min value is 9000']}",
		"[ports, cerberus, {name: {regex: e, allowed: [e1]}}]": `FAIL {'name': ["value does not match regex 'e'"]}; ` +
			`FAIL {'name': ['unallowed value e2', "value does not match regex 'e'"]}`,
		"[ports, cerberus, {tags: {type: list, schema: {type: string}}, peer: {schema: {up: {required: true}}}}]": "PASS; " +
			"FAIL {'tags': [{0: ['must be of string type']}], 'peer': [{'up': ['required field']}]}",
		"[ntp, cerberus, {a: {}}]": "ERROR cerberus tests a mapping or a list of them, and the result has str",
	} {
		test, err := read(t, written)
		if err != nil {
			t.Errorf("%s: %v", written, err)
			continue
		}
		var got []string
		for _, r := range Judge([]*Test{test}, results, false) {
			if got = append(got, Of(r)); r.Err != nil {
				got[len(got)-1] += " " + r.Err.Error()
			}
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("%s gave %q, want %s", written, got, want)
		}
	}
}

func TestNoTestPassesOnAFailureOrHidesAChange(t *testing.T) {
	test, _ := read(t, "[ntp, ncontains, x]")
	refused := errors.New("connection refused")
	got := Judge([]*Test{test}, []nornir.Result{{Name: "push", Changed: true}, {Name: "task", Err: refused}}, false)
	if len(got) != 2 || !got[0].Changed || Of(got[1]) != Error || !errors.Is(got[1].Err, refused) {
		t.Errorf("got %+v", got)
	}
}

func TestMistakes(t *testing.T) {
	for written, want := range map[string]string{
		"{task: a, test: eval, expr: 'True'}":                "no test 'eval', which is Python",
		"[a, contain, x]":                                    "there is no test 'contain'",
		"{task: a, test: contains, patern: x}":               "did you mean 'pattern'",
		"{task: a, test: contains}":                          "needs a pattern",
		"{test: contains, pattern: x}":                       "needs a task",
		"[a, contains]":                                      "must be a mapping, or a list of task",
		"[a, cerberus, {mtu: {schema: {b: {anyof: [{}]}}}}]": "the rules for 'b': Brine's cerberus has no argument 'anyof'",
		"[a, cerberus, {mtu: {type: int}}]":                  "'type' cannot be 'int'",
	} {
		if _, err := read(t, written); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %s", written, err, want)
		}
	}
}
