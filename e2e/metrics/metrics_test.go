// Package metrics tests the metrics of whole fleets.
package metrics

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/host/hosttest"
	"github.com/brine-project/brine/internal/host/lock"
)

func TestMain(m *testing.M) {
	fleettest.ServeJobs()
	os.Exit(m.Run())
}

// A watched fleet has a master and the minion web1, with the addresses of their metrics.
type watched struct {
	*fleettest.Fleet
	master, minion string
}

func freeAddress() string { return fmt.Sprint("127.0.0.1:", hosttest.FreePort()) }

// start has one state pass, one fail, and one that would change.
func start(t *testing.T) watched {
	f := watched{master: freeAddress(), minion: freeAddress()}
	f.Fleet = fleettest.New(t, "auto_accept: true\nmetrics_listen: "+f.master)
	f.Write("salt/top.sls", "base: {'*': [site]}")
	f.Write("salt/site.sls", "a: test.succeed_without_changes\nb: test.fail_without_changes\nc: test.succeed_with_changes")
	f.AddMinion("web1", "metrics_listen: "+f.minion+`
loop_interval: 0.1
beacons: {status: [{interval: 1}]}
schedule: {ping: {function: test.true, seconds: 3600, run_on_start: true}}`)
	f.Run("salt", "web1", "state.apply")
	f.Run("salt", "web1", "state.apply", "test=True")
	f.await(f.master, `brine_pending_states{minion="web1"} 1`, `salt_scheduled_job_return_total{function="test.true",state="",success="true"} 1`)
	return f
}

func (f watched) get(address, path string) (status int, text string) {
	response, err := http.Get("http://" + address + path)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	f.Check(err)
	return response.StatusCode, string(body)
}

func (f watched) page(address string) string {
	_, text := f.get(address, "/metrics")
	return text
}

func (f watched) await(address string, lines ...string) {
	for _, line := range lines {
		f.Await(line, func() bool { return strings.Contains(f.page(address), "\n"+line+"\n") })
	}
}

func (f watched) awaitHealth(address string, want int) {
	f.Await(fmt.Sprint("/healthz to answer ", want), func() bool {
		status, _ := f.get(address, "/healthz")
		return status == want
	})
}

func TestBothDaemonsShowTheirFigures(t *testing.T) {
	f := start(t)
	f.await(f.master,
		`salt_new_job_total{function="state.apply",state="highstate"} 2`,
		`salt_expected_responses_total{function="state.apply",state="highstate"} 2`,
		`salt_function_responses_total{function="state.apply",state="highstate",success="false"} 2`,
		`salt_responses_total{minion="web1",success="false"} 2`,
		`salt_function_status{minion="web1",function="state.highstate",state="highstate"} 0`,
		`salt_health_minions_total 1`, `brine_connected_minions{protocol="link"} 1`, `brine_store_up 1`, `brine_sign_ins_total{result="accept"} 1`)
	f.await(f.minion, "saltstack_states_total 3", "saltstack_nonhigh_states 1", "saltstack_error_states 1", "brine_minion_highstate_success 0",
		fmt.Sprintf("brine_minion_connected{master=%q} 1", f.Address))
	f.awaitHealth(f.master, http.StatusOK)
	f.awaitHealth(f.minion, http.StatusOK)

	f.Write("salt/site.sls", "a: test.succeed_without_changes")
	f.RunAt("web1", "", "salt-call", "state.highstate")
	f.await(f.minion, "saltstack_states_total 1", "brine_minion_highstate_success 1")
	f.await(f.master, `salt_function_status{minion="web1",function="state.highstate",state="highstate"} 1`, `brine_pending_states{minion="web1"} 0`)
	f.Run("salt-run", "test.arg")
	f.await(f.master, `salt_function_responses_total{function="runner.test.arg",state="",success="true"} 1`)

	f.Daemon(fleettest.Master).Stop()
	f.awaitHealth(f.minion, http.StatusServiceUnavailable)
	f.await(f.minion, "brine_minion_disconnects_total 1")
}

func TestWhatCountsAsTheLatestHighstate(t *testing.T) {
	f := start(t)
	const status = `salt_function_status{minion="web1",function="state.highstate",state="highstate"} `
	f.Write("salt/site.sls", "c: test.succeed_with_changes\nd: test.succeed_with_changes")
	f.Run("salt", "web1", "state.test")
	f.Run("salt", "web1", "state.apply", "mock=True")
	f.await(f.master, `salt_function_responses_total{function="state.apply",state="highstate",success="true"} 1`, status+"0", `brine_pending_states{minion="web1"} 2`)
	f.await(f.minion, "saltstack_nonhigh_states 2")

	f.Run("plan", "web1", "-o", f.Path("site.plan"))
	f.Run("apply", f.Path("site.plan"))
	f.await(f.master, status+"1", `brine_pending_states{minion="web1"} 0`)
	f.await(f.minion, "saltstack_nonhigh_states 0")

	f.Write("salt/site.sls", "c: test.succeed_with_changes")
	f.Run("apply", f.Path("site.plan"))
	release, err := lock.Try(filepath.Join(f.Options("web1").Text("cachedir"), "state.lock"), `The function "state.apply" is running as PID 1`)
	f.Check(err)
	defer release()
	f.Run("salt", "web1", "state.apply")
	f.await(f.master, `salt_function_responses_total{function="state.apply_plan",state="highstate",success="false"} 1`,
		`salt_function_responses_total{function="state.apply",state="highstate",success="false"} 3`, status+"1")
	f.await(f.minion, "brine_minion_highstate_success 1", "saltstack_states_total 2")
}

func TestARemovedKeyTakesItsSeriesAlong(t *testing.T) {
	f := start(t)
	f.Daemon("web1").Stop()
	f.Run("salt-key", "-yd", "web1")
	f.Await("web1 to go", func() bool {
		page := f.page(f.master)
		return strings.Contains(page, "salt_health_minions_total 0\n") && !strings.Contains(page, "web1")
	})
}

func TestADaemonRefusesAnAddressThatItCannotServe(t *testing.T) {
	taken := freeAddress()
	f := fleettest.New(t, "metrics_listen: "+taken)
	for setting, want := range map[string]string{"9175": "metrics_listen is 9175, which is not HOST:PORT", taken: "cannot open metrics_listen"} {
		d := f.StartMinion("web1", "metrics_listen: "+setting)
		if status := d.Wait(); status != 1 || !strings.Contains(d.Log(), "test.conf:1") || !strings.Contains(d.Log(), want) {
			t.Errorf("%s: status %d, and the log:\n%s", setting, status, d.Log())
		}
	}
}

func TestTheExamplesPillarFeedsTheMetrics(t *testing.T) {
	f := watched{master: freeAddress()}
	f.Fleet = fleettest.New(t, "auto_accept: true\nmetrics_listen: "+f.master)
	f.Check(os.CopyFS(f.Dir, os.DirFS("../../examples/monitoring")))
	f.Write("salt/top.sls", "base: {'*': [site]}")
	f.Write("salt/site.sls", "a: test.succeed_with_changes")
	f.AddMinion("web1", "loop_interval: 0.1")
	f.Await("the beacon", func() bool { return strings.Contains(f.Run("salt", "web1", "beacons.list").Stdout, "status") })
	f.Run("salt", "web1", "schedule.run_job", "dry-highstate")
	f.await(f.master, `brine_pending_states{minion="web1"} 1`)
}
