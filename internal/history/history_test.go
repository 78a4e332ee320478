package history_test

import (
	"fmt"
	"testing"

	"github.com/brine-project/brine/internal/history"
	"github.com/brine-project/brine/internal/history/historytest"
	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
)

func TestTheRunsInAReturn(t *testing.T) {
	const states = `{"pkg_|-tools_|-a_|-installed": {"result": true, "duration": 1.0}, "pkg_|-tools_|-b_|-installed": {"result": false, "duration": 2}}`
	for load, want := range map[string]string{
		`"fun": "state.highstate", "return": ` + states:                                                                   "highstate false [pkg.installed tools failed 3]",
		`"fun": "state.sls", "fun_args": ["web,db", "test=True"], "return": ` + states:                                    "db,web true [pkg.installed tools failed 3]",
		`"fun": "state.apply", "fun_args": [{"__kwarg__": true, "mods": "web", "saltenv": "qa"}], "return": {}`:           "web saltenv=qa false []",
		`"fun": ["test.ping", "state.test"], "fun_args": [[], ["web"]], "return": {"test.ping": true, "state.test": {}}`:  "web true []",
		`"fun": "state.apply_plan", "return": {"stale": {"states": {"cmd_|-x_|-a_|-b_|-run": {"result": null}}}}`:         "highstate true [cmd.run x would change 0]",
		`"fun": "state.apply", "fun_args": ["mock=True"], "return": ` + states:                                            "",
		`"fun": "state.show_sls", "return": ` + states:                                                                    "",
		`"fun": "state.apply", "fun_args": 7, "return": {"a_|-b": 1, "a_|-b_|-c_|-d": [], "stale": 3}, "metadata": "odd"`: "",
	} {
		parsed, err := json.Load("{"+load+"}", nil)
		if err != nil {
			t.Fatal(err)
		}
		got, fields := "", parsed.(*value.Dict)
		for _, run := range history.RunsIn(store.Return{Function: fields.Text("fun"), Load: fields}) {
			var results []string
			for _, r := range run.Results {
				results = append(results, fmt.Sprint(r.State, r.Outcome, r.Milliseconds))
			}
			got += fmt.Sprintf("%s %v %v", run.Scope, run.Dry, results)
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", load, got, want)
		}
	}
}

func TestALimitKeepsTheLatestRunsAndSaysSo(t *testing.T) {
	h := historytest.New(t)
	for range 3 {
		h.Add(map[string]*value.Dict{"web1": historytest.Highstate(), "db1": historytest.Highstate()})
	}
	for limit, want := range map[int]string{4: "23 true", 7: "123 false"} {
		jids := ""
		extent, err := history.Read(t.Context(), h, history.Window{Limit: limit, Minions: "web*"}, func(run history.Run) { jids += run.JID })
		if got := fmt.Sprint(jids, " ", extent.Value().Has("note")); err != nil || got != want {
			t.Errorf("with a limit of %d: %s, %v", limit, got, err)
		}
	}
}
