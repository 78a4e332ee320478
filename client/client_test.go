package client_test

import (
	"errors"
	"log"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/value"
)

// TestMain runs one fleet for all tests and examples.
func TestMain(m *testing.M) {
	fleettest.ServeJobs()
	dir, err := os.MkdirTemp("", "client")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	fleet := fleettest.Start(dir, "{auto_accept: true, sharedsecret: sesame, external_auth: {sharedsecret: {dev: [test.ping]}}}", log.Fatal)
	defer fleet.Stop()
	fleet.AddMinion("web1", "grains: {role: web}")
	fleet.AddMinion("db1", "grains: {role: db}")
	fleet.Check(os.Setenv("SALT_CONFIG_DIR", fleet.Path(fleettest.Master)))
	m.Run()
}

func connect(t *testing.T) *client.Client {
	t.Helper()
	c, err := client.New("")
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestGoValuesTravelAndMissingMinionsAreNamed(t *testing.T) {
	run, err := connect(t).Run(t.Context(), client.Command{
		Target: client.Target{Expression: "db1,ghost", Type: client.IDs},
		Calls: []client.Call{{
			Function: "test.arg_clean",
			Args:     []client.Value{int8(1), []string{"a"}, "text=[1]"},
			Kwargs:   client.DictOf("m", map[string]uint{"k": 2}),
		}},
	})
	if err != nil {
		t.Fatal(err)
	}
	defer run.Close()
	var got []string
	for ret, err := range run.Returns(t.Context()) {
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, ret.Minion+" "+string(ret.Outcome)+" "+value.Repr(ret.Value))
	}
	want := []string{"ghost no response None", "db1 returned {'args': [1, ['a']], 'kwargs': {'text': [1], 'm': {'k': 2}}}"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestFaultyCommandsAreRefused(t *testing.T) {
	c, ping := connect(t), []client.Call{{Function: "test.ping"}}
	if _, err := c.Publish(t.Context(), client.Command{Target: client.Target{Expression: "nobody"}, Calls: ping}); !errors.Is(err, client.ErrNoMatch) {
		t.Errorf("no match gives %v", err)
	}
	for want, command := range map[string]client.Command{
		"no function":    {Target: client.Target{Expression: "*"}},
		"cannot be sent": {Calls: []client.Call{{Function: "test.echo", Args: []client.Value{make(chan int)}}}},
		"absent":         {Target: client.Target{Expression: "absent", Type: client.Nodegroup}, Calls: ping},
		"[web":           {Target: client.Target{Expression: "[web", Type: client.Regex}, Calls: ping},
	} {
		if _, err := c.Publish(t.Context(), command); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// A caller that pages its output is busy for longer than any timeout.
func TestASlowCallerLosesNoReturn(t *testing.T) {
	const patience = 300 * time.Millisecond
	fleet := fleettest.New(t, "{auto_accept: true, timeout: 0.3, gather_job_timeout: 0.3}")
	for _, id := range []string{"a", "b", "c", "d", "e", "f"} {
		fleet.AddMinion(id, "")
	}
	c, err := client.New(fleet.Path(fleettest.Master))
	fleet.Check(err)
	run, err := c.Run(t.Context(), client.Command{Target: client.Target{Expression: "*"}, Calls: []client.Call{{Function: "test.ping"}}})
	fleet.Check(err)
	defer run.Close()
	fleet.Daemon(fleettest.Master).AwaitLog("jid="+run.ID, 1+len(run.Minions))
	for ret, err := range run.Returns(t.Context()) {
		if err != nil || ret.Outcome != client.Returned {
			t.Errorf("got %+v, %v", ret, err)
		}
		time.Sleep(patience)
	}
}

func TestClosingARunEndsTheWaitForItsReturns(t *testing.T) {
	run, err := connect(t).Run(t.Context(), client.Command{
		Target: client.Target{Expression: "web1"}, Calls: []client.Call{{Function: "test.sleep", Args: []client.Value{2}}},
	})
	if err != nil {
		t.Fatal(err)
	}
	go run.Close()
	var failures int
	for ret, err := range run.Returns(t.Context()) {
		if failures++; err == nil {
			t.Errorf("a closed run gave %+v", ret)
		}
	}
	if failures != 1 {
		t.Errorf("it ended with %d errors", failures)
	}
}
