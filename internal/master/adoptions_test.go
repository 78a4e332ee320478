package master_test

import (
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/value"
)

func TestAScheduledReturnThatIsSentAgainCountsOnce(t *testing.T) {
	f := fleettest.New(t, autoAccept)
	for i, id := range []string{"web", "db", "web"} {
		if i == 2 {
			f.Daemon(fleettest.Master).Stop()
			f.StartMaster(autoAccept)
		}
		a := signedIn(t, f, id, "")
		for _, own := range []string{"1", "1", "2", "1"} {
			f.Check(a.Return(t.Context(), value.DictOf("jid", jobs.AssignID, jobs.OwnIDField, own, "fun", "test.echo", "return", "nightly"), 0))
		}
	}
	for _, words := range [][]string{{"jobs.list_jobs"}, {"event.replay", "1h", "salt/job/*/ret/*"}} {
		if got := f.Run("salt-run", append(words, "--out=json")...).Stdout; strings.Count(got, `"test.echo"`) != 4 || strings.Contains(got, jobs.OwnIDField) {
			t.Errorf("want two jobs of each minion in:\n%s", got)
		}
	}
}
