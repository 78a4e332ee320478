package policy

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/brine-project/brine/internal/policy"
	"github.com/brine-project/brine/internal/value"
)

func TestWhatRulesSay(t *testing.T) {
	s := install(t)
	rules := policy.New(policy.Settings{Dir: s.rules, Timeout: time.Minute, Offline: true})
	defer rules.Close()
	input := value.DictOf("name", "a", "args", value.DictOf(1, math.NaN(), "bytes", value.Bytes("b"), "big", 1<<53+1))
	const head = "package brine.state\n"
	for text, want := range map[string]string{
		head + `deny contains "b" if true` + "\n" + `deny contains input.name`: "[[a b]] <nil>",
		"\ufeffpackage brine.state\r\n\r\ndeny contains \"saved\" if true\r\n": "[[saved]] <nil>",
		head + `deny contains input.args`:                                      `{"1":"nan","big":9007199254740993,"bytes":"b"}`,
		head + `deny contains "no" if input.name == "b"`:                       "[[]] <nil>",
		head + `deny contains "no" if input.fun == "cmd.run"`:                  "undefined ref: input.fun",
		head + `deny contains "no" if startswith(input.args.big, "1")`:         "operand 1 must be string",
		head + `deny if true`:                                                      "site.rego:2: deny must be a set of reasons",
		head + `deny contains "no" if opa.runtime().env`:                           "undefined function opa.runtime",
		head + `allow := false`:                                                    "has a rule deny in the package",
		"package brine.states\n" + `deny contains "no"`:                            "site.rego:2: deny is never asked in this package",
		"package brine.job\n" + `deny contains "not offline" if opa.runtime().env`: "[[]] <nil>",
		"": "site.rego",
	} {
		s.setRules(text)
		if got := fmt.Sprintln(rules.Judge(t.Context(), policy.States, nil, []*value.Dict{input})); !strings.Contains(got, want) {
			t.Errorf("%s\ngave %s, want %s", text, got, want)
		}
	}
}

func TestARuleWithoutEndIsCutOff(t *testing.T) {
	s := install(t)
	s.setRules(`package brine.job
deny contains "never" if { some a in numbers.range(1, 9999); some b in numbers.range(1, 9999); some c in numbers.range(1, 9999); a + b + c == 0 }`)
	rules := policy.New(policy.Settings{Dir: s.rules, Timeout: 300 * time.Millisecond})
	defer rules.Close()
	if err := rules.Admit(t.Context(), policy.Job{Calls: []policy.Call{{Function: "test.ping"}}}); err == nil || !strings.Contains(err.Error(), "longer than policy_timeout") {
		t.Errorf("got %v", err)
	}
}
