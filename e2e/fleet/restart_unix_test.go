//go:build unix

package fleet

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/cli/fleettest"
)

func TestAClientOutlastsARestartOfTheMaster(t *testing.T) {
	t.Parallel()
	const config = impatient + "sharedsecret: sesame\nexternal_auth: {sharedsecret: {dev: [cmd.run]}}\n"
	f := fleettest.New(t, config)
	f.Processes = true
	for _, id := range []string{"early", "late", "dies"} {
		f.AddMinion(id, fmt.Sprintf("grains: {gate: %s}", id))
	}
	// Each waits for a file with its own name.
	command := strings.Replace(gated(f), "-e go", "-e {{ grains.gate }}.go", 1)
	dev := clientOf(f, fleettest.Master).As(client.Credentials{Backend: "sharedsecret", Username: "dev", Password: "sesame"})
	run := must(dev.Run(t.Context(), client.Command{
		Target: only("*"), Timeout: time.Minute,
		Calls: []client.Call{{Function: "cmd.run", Args: []client.Value{command}, Kwargs: client.DictOf("template", "jinja")}},
	}))
	defer run.Close()
	awaitBegun(f, 3)
	f.Daemon(fleettest.Master).Stop()
	f.Daemon("dies").Kill()
	f.Write("early.go", "")
	f.StartMaster(config)
	awaitOutcome(t, f, storeOf(t, f, fleettest.Master), run.ID, "early") // which the client has missed
	f.Daemon("late").AwaitLog("ready for jobs", 2)

	got := map[string]string{}
	for ret, err := range run.Returns(t.Context()) {
		f.Check(err)
		got[ret.Minion] += fmt.Sprint(ret.Outcome, " ", ret.Value)
		f.Write("late.go", "")
	}
	if want := map[string]string{"early": "returned finished", "late": "returned finished", "dies": "lost <nil>"}; !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
	f.Write("dies.go", "")
}

func TestAClientGivesUpOnAMasterThatStaysAway(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t, impatient)
	f.AddMinion("m", "")
	run := must(clientOf(f, fleettest.Master).Run(t.Context(), client.Command{
		Target: only("m"), Calls: []client.Call{{Function: "cmd.run", Args: []client.Value{gated(f)}}},
		Timeout: time.Second / 4, GatherTimeout: time.Second / 4,
	}))
	defer run.Close()
	f.Daemon(fleettest.Master).Stop()
	var reasons []string
	var failure error
	for ret, err := range run.Returns(t.Context()) {
		if failure = errors.Join(failure, err); err == nil {
			reasons = append(reasons, ret.Reason())
		}
	}
	if len(reasons) != 1 || !strings.Contains(reasons[0], "The master went away") || failure == nil {
		t.Errorf("got %q, %v", reasons, failure)
	}
	f.Write("go", "")
}

func TestAClientDoesNotRepeatAPasswordThatIsRefused(t *testing.T) {
	t.Parallel()
	const config = impatient + "external_auth: {sharedsecret: {dev: [cmd.run]}}\nsharedsecret: "
	f := fleettest.New(t, config+"sesame")
	f.AddMinion("m", "")
	dev := clientOf(f, fleettest.Master).As(client.Credentials{Backend: "sharedsecret", Username: "dev", Password: "sesame"})
	run := must(dev.Run(t.Context(), client.Command{
		Target: only("m"), Timeout: 20 * time.Second, Calls: []client.Call{{Function: "cmd.run", Args: []client.Value{gated(f)}}},
	}))
	defer run.Close()
	defer f.Write("go", "")
	f.Daemon(fleettest.Master).Stop()
	f.StartMaster(config + "another")
	var failure error
	for _, err := range run.Returns(t.Context()) {
		failure = errors.Join(failure, err)
	}
	if !errors.Is(failure, client.ErrUnauthenticated) {
		t.Errorf("got %v", failure)
	}
}
