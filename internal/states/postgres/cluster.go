package postgres

import (
	"context"
	"fmt"
	"path"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/modules/postgres"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/states/served"
	"github.com/brine-project/brine/internal/value"
)

type clusters struct{ host *machine.View }

// Cluster returns the states of postgres_cluster, which use Debian's tools.
func Cluster(host *machine.View) []*state.Function {
	m := clusters{host}
	return []*state.Function{
		state.Declare("present", m.planPresent, fn.Doc{Summary: "Have a cluster, on Debian and its kin.", Example: "main:\n  postgres_cluster.present:\n    - version: '15'"}),
		state.Declare("absent", m.planAbsent, fn.Doc{Summary: "Stop a cluster, and delete it with its data.", Example: "main:\n  postgres_cluster.absent:\n    - version: '15'"}),
	}
}

type clusterArgs struct {
	Name    string `arg:"name,required" doc:"The cluster."`
	Version string `arg:"version,required" doc:"PostgreSQL's major version."`
}

func (a clusterArgs) cluster() postgres.Cluster {
	return postgres.Cluster{Version: a.Version, Name: a.Name}
}

type newClusterArgs struct {
	clusterArgs
	postgres.ClusterSettings
}

// find fills in found when the cluster is found.
func (m clusters) find(ctx context.Context, a clusterArgs, found *value.Dict) served.Thing {
	return served.Thing{Host: m.host, Server: "postgres", Title: "Cluster " + a.Version + "/" + a.Name, Exists: func() (bool, error) {
		described, err := a.cluster().Find(ctx)
		found.Update(described)
		return described != nil, err
	}}
}

func (m clusters) planPresent(ctx context.Context, _ *state.Run, a newClusterArgs) (state.Plan, error) {
	found := &value.Dict{}
	create := served.Change{Do: a.cluster().Create(a.ClusterSettings).Do, Changes: value.DictOf(a.Version+"/"+a.Name, "Present")}
	return sweeping(m.find(ctx, a.clusterArgs, found).Present(create, func() (served.Change, error) {
		port, dataDir := value.Str(found.Get("port")), found.Text("datadir")
		if differs(a.Port, port) || a.DataDir != "" && path.Clean(a.DataDir) != dataDir {
			return served.Change{}, fmt.Errorf("the cluster has the port %s and the datadir %s, which this state cannot change", port, dataDir)
		}
		return served.Change{}, nil
	}))
}

func (m clusters) planAbsent(ctx context.Context, _ *state.Run, a clusterArgs) (state.Plan, error) {
	drop := a.cluster().Drop(true)
	return sweeping(m.find(ctx, a, &value.Dict{}).Absent(served.Change{Do: drop.Do, Changes: value.DictOf(a.Name, "Absent")}))
}

// sweeping marks a plan's steps: a cluster comes and goes with its files and its service.
func sweeping(plan state.Plan, err error) (state.Plan, error) {
	for i := range plan.Steps {
		plan.Steps[i].Sweeping = true
	}
	return plan, err
}
