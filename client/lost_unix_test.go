//go:build unix

package client_test

import (
	"strings"
	"syscall"
	"testing"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/cli/fleettest"
)

func TestAMinionThatFreezesWithAJobIsLost(t *testing.T) {
	fleet := fleettest.New(t, "{auto_accept: true, gather_job_timeout: 1}")
	fleet.Processes = true
	minion := fleet.AddMinion("frozen", "")
	minion.Signal(syscall.SIGSTOP)
	defer minion.Signal(syscall.SIGCONT)
	c, err := client.New(fleet.Path(fleettest.Master))
	fleet.Check(err)
	var got []client.Return
	for ret, err := range c.Roll(t.Context(), call("frozen", "test.ping"), client.Rollout{Retries: 2}) { // it may have run the job, so it is not tried again
		fleet.Check(err)
		got = append(got, ret)
	}
	if len(got) != 1 || got[0].Outcome != client.Lost || !got[0].Failed() || !strings.Contains(got[0].Reason(), "Last seen 2") {
		t.Errorf("got %+v", got)
	}
}
