package fleet

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/agent"
	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/spool"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/store/open"
	"github.com/brine-project/brine/internal/value"
)

func TestMain(m *testing.M) {
	fleettest.ServeJobs()
	os.Exit(m.Run())
}

const impatient = "auto_accept: true\ngather_job_timeout: 3\n"

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func clientOf(f *fleettest.Fleet, master string) *client.Client {
	return must(client.FromOptions(f.Options(master)))
}

func storeOf(t *testing.T, f *fleettest.Fleet, master string) store.Store {
	db := must(open.Store(t.Context(), f.Options(master)))
	t.Cleanup(func() { db.Close() })
	return db
}

func publish(t *testing.T, f *fleettest.Fleet, target client.Target, function string, args ...client.Value) string {
	command := client.Command{Target: target, Calls: []client.Call{{Function: function, Args: args}}}
	return must(clientOf(f, fleettest.Master).Publish(t.Context(), command)).ID
}

func only(id string) client.Target { return client.Target{Expression: id} }

// awaitOutcome waits until the store has an outcome of a job for a minion, other than that it is running.
func awaitOutcome(t *testing.T, f *fleettest.Fleet, db store.Store, jid, id string) (standing jobs.Standing, result value.Value) {
	f.Await("an outcome for "+id, func() bool {
		if ret, err := db.Return(t.Context(), jid, id); err == nil {
			standing, result = jobs.Standing{Outcome: jobs.Returned}, ret.Load.Get("return")
		} else {
			standing = jobs.StandingOf(must(db.Standings(t.Context(), jid)).Dict(id))
		}
		return standing.Outcome != "" && standing.Outcome != jobs.StillRunning
	})
	return standing, result
}

// gated is a command that notes each of its runs in the file began, and then waits for the file go.
func gated(f *fleettest.Fleet) string {
	return fmt.Sprintf("cd %q; echo $PPID >>began; for i in $(seq 1200); do [ -e go -o ! -e began ] && break; sleep .05; done; echo finished", f.Dir)
}

// awaitBegun returns the ids of the processes of n gated jobs.
func awaitBegun(f *fleettest.Fleet, n int) (pids []string) {
	f.Await("the job to begin", func() bool {
		noted, _ := os.ReadFile(f.Path("began"))
		pids = strings.Fields(string(noted))
		return len(pids) >= n
	})
	return pids
}

func openJobs(f *fleettest.Fleet, id string) []string {
	return spool.Spool{Dir: filepath.Join(agent.DataDir(f.Options(id)), "spool")}.Open()
}
