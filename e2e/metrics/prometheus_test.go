//go:build integration

package metrics

import (
	"encoding/json"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

const shipped = "../../examples/monitoring/"

func promtool(t *testing.T, stdin string, words ...string) {
	t.Helper()
	command := exec.Command("promtool", words...)
	command.Stdin = strings.NewReader(stdin)
	if out, err := command.CombinedOutput(); err != nil {
		t.Errorf("promtool %v: %v\n%s", words, err, out)
	}
}

func (f watched) read(name string) string {
	text, err := os.ReadFile(shipped + name)
	f.Check(err)
	return string(text)
}

// startPrometheus runs it with the shipped configuration, pointed at the fleet.
func (f watched) startPrometheus(t *testing.T) (address string) {
	address = freeAddress()
	f.Write("prometheus/alerts.yml", f.read("alerts.yml"))
	f.Write("prometheus/prometheus.yml", strings.NewReplacer("30s", "1s", "127.0.0.1:2112", f.master, "127.0.0.1:9175", f.minion).Replace(f.read("prometheus.yml")))
	server := exec.Command("prometheus", "--config.file", f.Path("prometheus/prometheus.yml"),
		"--storage.tsdb.path", f.Path("prometheus/data"), "--web.listen-address", address)
	f.Check(server.Start())
	t.Cleanup(func() { _, _ = server.Process.Kill(), server.Wait() })
	return address
}

func (f watched) awaitResult(prometheus, query string) {
	f.Await("a result of "+query, func() bool {
		var answer struct{ Data struct{ Result []any } }
		_, text := f.get(prometheus, "/api/v1/query?query="+url.QueryEscape(query))
		return json.Unmarshal([]byte(text), &answer) == nil && len(answer.Data.Result) > 0
	})
}

func TestPrometheusScrapesBothDaemons(t *testing.T) {
	f := start(t)
	f.Run("salt", "web1", "state.sls", "odd \"name\\\n\xff")
	f.Run("salt", "web1", "state.sls", "odd \"name\\\n")
	promtool(t, f.page(f.master), "check", "metrics")
	promtool(t, f.page(f.minion), "check", "metrics")

	prometheus := f.startPrometheus(t)
	f.awaitResult(prometheus, "sum(up) == 2")
	f.awaitResult(prometheus, `salt_new_job_total{state="odd \"name\\\n"} == 1`)
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	f.Check(json.Unmarshal([]byte(f.read("dashboard.json")), &dashboard))
	if len(dashboard.Panels) == 0 {
		t.Fatal("the dashboard has no panels")
	}
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			f.awaitResult(prometheus, strings.ReplaceAll(target.Expr, "$__rate_interval", "5m"))
		}
	}
	for _, name := range regexp.MustCompile(`\b(brine|salt|process)_\w+`).FindAllString(f.read("alerts.yml"), -1) {
		f.awaitResult(prometheus, name)
	}
}

func TestTheAlertRules(t *testing.T) {
	promtool(t, "", "check", "config", shipped+"prometheus.yml")
	promtool(t, "", "test", "rules", shipped+"alerts_test.yml")
}
