package client_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/cli/fleettest"
)

func call(target, function string, args ...client.Value) client.Command {
	return client.Command{Target: client.Target{Expression: target}, Calls: []client.Call{{Function: function, Args: args}}}
}

// roll returns the jobs that a rollout sent, and its outcomes in the order of their ids.
func roll(t *testing.T, c *client.Client, command client.Command, rollout client.Rollout) (sent, outcomes string) {
	t.Helper()
	var batches, lines []string
	rollout.OnJob = func(job client.Job) { batches = append(batches, strings.Join(job.Minions, "+")) }
	for ret, err := range c.Roll(t.Context(), command, rollout) {
		if err != nil {
			t.Fatal(err)
		}
		lines = append(lines, fmt.Sprintf("%s %s %d", ret.Minion, ret.Outcome, ret.Retcode))
	}
	slices.Sort(lines)
	return strings.Join(batches, " "), strings.Join(lines, ", ")
}

func TestRollouts(t *testing.T) {
	c, ping := connect(t), call("*", "test.ping")
	for name, test := range map[string]struct {
		command        client.Command
		rollout        client.Rollout
		sent, outcomes string
	}{
		"at once":       {ping, client.Rollout{}, "db1+web1", "db1 returned 0, web1 returned 0"},
		"a count":       {ping, client.Rollout{Batch: "1", BatchWait: time.Millisecond}, "db1 web1", "db1 returned 0, web1 returned 0"},
		"a small share": {ping, client.Rollout{Batch: "1%"}, "db1 web1", "db1 returned 0, web1 returned 0"},
		"a whole share": {ping, client.Rollout{Batch: "%100"}, "db1+web1", "db1 returned 0, web1 returned 0"},
		"a wide subset": {ping, client.Rollout{Subset: 5}, "db1+web1", "db1 returned 0, web1 returned 0"},
		"failing on":    {call("*", "test.exception"), client.Rollout{Batch: "1"}, "db1 web1", "db1 returned 1, web1 returned 1"},
		"failing hard":  {call("*", "test.exception"), client.Rollout{Batch: "1", FailHard: true}, "db1", "db1 returned 1, web1 skipped 1"},
	} {
		if sent, outcomes := roll(t, c, test.command, test.rollout); sent != test.sent || outcomes != test.outcomes {
			t.Errorf("%s: sent %q, with the outcomes %q", name, sent, outcomes)
		}
	}
	if sent, outcomes := roll(t, c, ping, client.Rollout{Subset: 1}); outcomes != sent+" returned 0" {
		t.Errorf("a subset of one: sent %q, with the outcomes %q", sent, outcomes)
	}
	for _, err := range c.Roll(t.Context(), call("*", "test.absent"), client.Rollout{Subset: 1}) {
		if !errors.Is(err, client.ErrNoMatch) {
			t.Errorf("a subset for an unknown function gives %v", err)
		}
	}
	for _, batch := range []string{"0", "-1", "x", "0%", "1.5", "NaN%"} {
		if (client.Rollout{Batch: batch}).Check() == nil {
			t.Errorf("the batch %q is taken", batch)
		}
	}
}

func TestTheLimitLeavesAMinionStillRunning(t *testing.T) {
	command := call("db1", "test.sleep", 2)
	command.Limit = 50 * time.Millisecond
	if _, outcomes := roll(t, connect(t), command, client.Rollout{}); outcomes != "db1 still running 1" {
		t.Errorf("got %q", outcomes)
	}
}

func TestSilentMinionsHaveReasons(t *testing.T) {
	fleet := fleettest.New(t, "{auto_accept: true, timeout: 0.3, gather_job_timeout: 1}")
	fleet.AddMinion("away", "").Stop()
	fleet.Daemon(fleettest.Master).AwaitLog("A minion has gone", 1)
	fleet.AddMinion("plain", "brine_link: false").Stop()
	fleet.AddMinion("slow", "brine_link: false")
	c, err := client.New(fleet.Path(fleettest.Master))
	fleet.Check(err)
	if _, outcomes := roll(t, c, call("*", "test.sleep", 2), client.Rollout{}); outcomes != "away not connected 1, plain no response 1, slow returned 0" {
		t.Errorf("got %q", outcomes)
	}
	for ret, err := range c.Roll(t.Context(), call("away", "test.ping"), client.Rollout{Batch: "1", Retries: 1, RetryWait: time.Millisecond}) {
		if err != nil || !ret.Failed() || !strings.Contains(ret.Reason(), "[Not connected]\nLast seen 2") {
			t.Errorf("got %+v, %v", ret, err)
		}
	}

	rollout := client.Rollout{Retries: 300, RetryWait: 100 * time.Millisecond, OnPlan: func([]string) { fleet.StartMinion("away", "") }}
	if sent, outcomes := roll(t, c, call("away", "test.ping"), rollout); sent != "away away" || outcomes != "away returned 0" {
		t.Errorf("with retries: sent %q, with the outcomes %q", sent, outcomes)
	}
}
