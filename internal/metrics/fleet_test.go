package metrics

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/value"
)

func returned(id, function string, fields ...value.Value) event.Event {
	ret := value.DictOf("id", id, "fun", function, "return", true, "retcode", 0, "success", true)
	ret.Update(value.DictOf(fields...))
	return event.Event{Tag: jobs.ReturnTag("1", id), Data: ret}
}

func states(n int, result value.Value) *value.Dict {
	all := value.NewDict(n)
	for i := range n {
		all.Set(fmt.Sprint(i), value.DictOf("name", "x", "changes", value.NewDict(0), "result", result, "comment", "", "duration", 250.0))
	}
	return all
}

func expect(t *testing.T, f *Fleet, lines ...string) (page string) {
	t.Helper()
	var p Page
	f.Write(&p)
	for _, line := range lines {
		if !strings.Contains(p.text.String(), "\n"+line+"\n") {
			t.Errorf("no line %s in\n%s", line, &p.text)
		}
	}
	return p.text.String()
}

func TestTheStateLabel(t *testing.T) {
	for _, c := range []struct {
		function string
		args     []value.Value
		want     string
		dry      bool
	}{
		{"state.apply", nil, "highstate", false},
		{"state.apply", []value.Value{value.DictOf("__kwarg__", true, "test", true)}, "highstate", true},
		{"state.apply", []value.Value{"test=True", "web"}, "web", true},
		{"state.apply", []value.Value{"test=yes"}, "highstate", true},
		{"state.sls", []value.Value{value.DictOf("mods", value.NewList("a", "b"))}, "a,b", false},
		{"state.single", []value.Value{"pkg.installed", "vim"}, "pkg.installed", false},
		{"cmd.run", []value.Value{"secret"}, "", false},
	} {
		if got, dry := callOf(value.DictOf("fun", c.function, "fun_args", value.NewList(c.args...))); got.state != c.want || dry != c.dry {
			t.Errorf("%s %v: %q, %v", c.function, c.args, got.state, dry)
		}
	}
}

func TestAFailedStateFailsAReturnThatClaimsSuccess(t *testing.T) {
	f := NewFleet(Limits{10, 10})
	f.Hear(returned("web", "state.highstate", "return", states(6, false), "schedule", "nightly"))
	f.Hear(returned("web", "state.highstate", "return", states(6, true), "arg", value.NewList("test=True")))
	expect(t, f, `salt_scheduled_job_return_total{function="state.highstate",state="highstate",success="false"} 1`,
		`salt_function_status{minion="web",function="state.highstate",state="highstate"} 0`,
		`salt_job_duration_seconds{function="state.highstate",state="highstate"} 1.5`)
}

func TestLabelsAreBounded(t *testing.T) {
	f := NewFleet(Limits{Calls: 20, Minions: 5})
	f.Hear(returned("web0", strings.Repeat("x", 300)))
	f.Hear(returned("web0", "\xff"))
	for i := range 1000 {
		f.Hear(returned(fmt.Sprint("web", i), fmt.Sprint("f.", i)))
	}
	f.Hear(event.Event{Tag: jobs.NewTag("2"), Data: value.DictOf("fun", "pkg.upgrade", "minions", value.NewList("a", "b"))})
	f.Hear(returned("web0", "pkg.upgrade"))
	page := expect(t, f, `salt_function_responses_total{function="other",state="other",success="true"} 995`,
		`salt_function_responses_total{function="pkg.upgrade",state="",success="true"} 1`,
		`brine_metrics_overflows_total{label="function"} 995`, `brine_metrics_overflows_total{label="minion"} 995`)
	if lines := strings.Count(page, "\n"); lines > 100 {
		t.Errorf("%d lines", lines)
	}
}

func TestOnlyAStatusBeaconIsAHeartbeat(t *testing.T) {
	f := NewFleet(Limits{10, 10})
	f.Hear(event.Event{Tag: "salt/beacon/web/status/2026-01-01T00:00:00", Data: value.DictOf("id", "web")})
	f.Hear(event.Event{Tag: "salt/beacon/db/load/", Data: value.DictOf("id", "db")})
	if web, db := f.minions["web"], f.minions["db"]; web.heartbeat == 0 || db.heartbeat != 0 || db.heard == 0 {
		t.Errorf("%+v", f.minions)
	}
	if f.Enrol([]string{"new"}, time.Hour); len(f.minions) != 3 || f.minions["new"].heartbeat == 0 {
		t.Errorf("within the grace: %+v", f.minions)
	}
	if f.Enrol([]string{"new", "web"}, 0); len(f.minions) != 2 {
		t.Errorf("without grace: %+v", f.minions)
	}
}

func TestAHistogramIsCumulative(t *testing.T) {
	var h Histogram
	var p Page
	h.Since(time.Now().Add(-3 * time.Minute))
	h.Since(time.Now().Add(-time.Hour))
	p.Histogram("took", "Help.", "a").Spread(&h, "b")
	for _, line := range []string{`took_bucket{a="b",le="120"} 0`, `took_bucket{a="b",le="600"} 1`, `took_bucket{a="b",le="+Inf"} 2`, `took_count{a="b"} 2`} {
		if !strings.Contains(p.text.String(), line+"\n") {
			t.Errorf("no line %s in\n%s", line, &p.text)
		}
	}
}

func BenchmarkHear(b *testing.B) {
	for name, e := range map[string]event.Event{
		"ping": returned("web", "test.ping"), "500 states": returned("web", "state.apply", "return", states(500, true)),
	} {
		b.Run(name, func(b *testing.B) {
			for f := NewFleet(Limits{1000, 20000}); b.Loop(); {
				f.Hear(e)
			}
		})
	}
}

func BenchmarkWrite10000Minions(b *testing.B) {
	f := NewFleet(Limits{1000, 20000})
	for i := range 10_000 {
		f.Hear(returned(fmt.Sprint("web", i), "state.apply", "return", states(1, true)))
	}
	for b.Loop() {
		f.Write(new(Page))
	}
}
