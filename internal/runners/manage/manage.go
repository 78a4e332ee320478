// Package manage is the runner that says which minions are there.
package manage

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/dispatch"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/version"
)

// Connected returns the address of each minion that has a connection to a master.
type Connected func(ctx context.Context) (map[string]string, error)

// New returns the runner's functions.
func New(connected Connected) []*fn.Function {
	doc := fn.RunnerDocs("manage")
	functions := []*fn.Function{
		fn.Acting("status", status, doc("Ping minions, and list those that are up and those that are down.", "status")),
		fn.Acting("up", up, doc("List the minions that answer a ping.", "up tgt='web*'")),
		fn.Acting("down", down, doc("List the minions that do not.", "down removekeys=True")),
		fn.Acting("versions", versions, doc("Group minions by how their release of Salt compares with the one that the master follows.", "versions")),
	}
	for _, name := range []string{"list_state", "present", "joined", "allowed", "alived", "reaped"} {
		functions = append(functions, fn.ReadOnly(name, connected.present, doc("List the minions that are connected, without asking them.", name+" show_ip=True")))
	}
	for _, name := range []string{"list_not_state", "not_present"} {
		functions = append(functions, fn.ReadOnly(name, connected.absent, doc("List the accepted minions that are not connected.", name)))
	}
	return functions
}

type pingArgs struct {
	Target        value.Value   `arg:"tgt" default:"*" doc:"The minions."`
	Kind          string        `arg:"tgt_type" default:"glob" doc:"How to read the target."`
	Timeout       time.Duration `arg:"timeout" doc:"Seconds before a silent minion of Salt's is asked after."`
	GatherTimeout time.Duration `arg:"gather_job_timeout" doc:"Seconds that it then has to answer."`
}

func (a pingArgs) ping(ctx context.Context, job *fn.Job) (up, down []string, err error) {
	answers, err := dispatch.Of(ctx, job.Opts()).Gather(ctx, dispatch.Request{
		Aim: dispatch.Aim{Target: a.Target, Kind: a.Kind}, Function: "test.ping", Manner: dispatch.Manner{Timeout: a.Timeout, GatherTimeout: a.GatherTimeout},
	})
	for _, answer := range answers {
		if answer.Outcome == client.Returned {
			up = append(up, answer.Minion)
		} else {
			down = append(down, answer.Minion)
		}
	}
	return up, down, err
}

type statusArgs struct {
	Output bool `arg:"output" default:"true" doc:"Changes nothing, as in Salt."`
	pingArgs
}

func status(ctx context.Context, job *fn.Job, a statusArgs) (*value.Dict, error) {
	up, down, err := a.ping(ctx, job)
	return value.DictOf("up", value.Strings(up), "down", value.Strings(down)), err
}

func up(ctx context.Context, job *fn.Job, a pingArgs) ([]string, error) {
	up, _, err := a.ping(ctx, job)
	return up, err
}

type downArgs struct {
	RemoveKeys bool `arg:"removekeys" doc:"Delete their keys."`
	pingArgs
}

func down(ctx context.Context, job *fn.Job, a downArgs) ([]string, error) {
	_, down, err := a.ping(ctx, job)
	if err != nil || !a.RemoveKeys || len(down) == 0 {
		return down, err
	}
	exactly := value.DictOf(string(pki.Accepted), value.Strings(down)) // an id may look like a glob
	return down, dispatch.Of(ctx, job.Opts()).Order(ctx, jobs.Order{Kind: jobs.Wheel, Function: "key.delete_dict", Args: bind.Positional(exactly)}).Err
}

func versions(ctx context.Context, job *fn.Job, _ fn.NoArgs) (*value.Dict, error) {
	answers, err := dispatch.Of(ctx, job.Opts()).Gather(ctx, dispatch.Request{Aim: dispatch.Aim{Target: "*"}, Function: "test.version"})
	groups := value.NewDict(0)
	for _, answer := range answers {
		label, release := "Minion offline", value.Value(false)
		if !answer.Failed() {
			order := slices.Compare(numbersOf(value.Str(answer.Value)), numbersOf(version.Salt))
			label, release = []string{"Minion requires update", "Up to date", "Minion newer than master"}[order+1], answer.Value
		}
		if !groups.Has(label) {
			groups.Set(label, value.NewDict(0))
		}
		groups.Dict(label).Set(answer.Minion, release)
	}
	groups.Set("Master", version.Salt)
	return groups, err
}

func numbersOf(release string) (numbers []int) {
	for _, digits := range strings.FieldsFunc(release, func(r rune) bool { return r < '0' || r > '9' }) {
		n, _ := strconv.Atoi(digits) // one that is too long sorts last
		numbers = append(numbers, n)
	}
	return numbers
}

type presentArgs struct {
	Subset []string `arg:"subset" doc:"Consider only these ids."`
	ShowIP bool     `arg:"show_ip" doc:"Give the address of each that is connected."`
}

func (a presentArgs) leavesOut(id string) bool {
	return a.Subset != nil && !slices.Contains(a.Subset, id)
}

func (connected Connected) present(ctx context.Context, _ *fn.Job, a presentArgs) (value.Value, error) {
	addresses, err := connected(ctx)
	maps.DeleteFunc(addresses, func(id, _ string) bool { return a.leavesOut(id) })
	if a.ShowIP {
		return addresses, err
	}
	return slices.Sorted(maps.Keys(addresses)), err
}

func (connected Connected) absent(ctx context.Context, job *fn.Job, a presentArgs) ([]string, error) {
	addresses, err := connected(ctx)
	if err != nil {
		return nil, err
	}
	ids, err := pki.Registry{Dir: job.Opts().Text("pki_dir")}.List(pki.Accepted)
	return slices.DeleteFunc(ids, func(id string) bool {
		_, present := addresses[id]
		return present || a.leavesOut(id)
	}), err
}
