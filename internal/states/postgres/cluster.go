package postgres

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/proc"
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

type newClusterArgs struct {
	clusterArgs
	Port        string `arg:"port" doc:"Its port; by default the next free one."`
	Encoding    string `arg:"encoding" doc:"Its default character set."`
	Locale      string `arg:"locale" doc:"Its default locale."`
	DataDir     string `arg:"datadir" doc:"The folder for its data."`
	GroupAccess bool   `arg:"allow_group_access" doc:"Let the owner's group read the data."`
	Checksums   bool   `arg:"data_checksums" doc:"Keep checksums of the data."`
	SegmentSize string `arg:"wal_segsize" doc:"Megabytes in each file of the write-ahead log."`
}

type cluster struct{ port, dataDir string }

// find fills in *found when the cluster is found.
func (m clusters) find(ctx context.Context, a clusterArgs, found *cluster) served.Thing {
	return served.Thing{Host: m.host, Server: "postgres", Title: "Cluster " + a.Version + "/" + a.Name, Exists: func() (bool, error) {
		if err := cmp.Or(machine.Word("a version", a.Version), machine.Word("a cluster's name", a.Name)); err != nil {
			return false, err
		}
		if err := machine.Need(ctx, "pg_lsclusters"); err != nil {
			return false, machine.NotReady(err)
		}
		out, err := proc.Tool("pg_lsclusters", "--no-header").Output(ctx)
		for line := range strings.Lines(out) {
			if f := strings.Fields(line); len(f) > 5 && f[0] == a.Version && f[1] == a.Name {
				*found = cluster{port: f[2], dataDir: f[5]}
				return true, err
			}
		}
		return false, err
	}}
}

func (a newClusterArgs) create() proc.Command {
	args := []string{"pg_createcluster"}
	option := func(name, setting string) {
		if setting != "" {
			args = append(args, name+"="+setting)
		}
	}
	option("--port", a.Port)
	option("--locale", a.Locale)
	option("--encoding", a.Encoding)
	option("--datadir", a.DataDir)
	args = append(args, a.Version, a.Name, "--")
	option("--wal-segsize", a.SegmentSize)
	if a.GroupAccess {
		args = append(args, "--allow-group-access")
	}
	if a.Checksums {
		args = append(args, "--data-checksums")
	}
	return proc.Command{Args: args, Dir: "/"} // not a Tool, whose locale would become the cluster's
}

func (m clusters) planPresent(ctx context.Context, _ *state.Run, a newClusterArgs) (state.Plan, error) {
	var found cluster
	create := served.Change{Do: a.create().Do, Changes: value.DictOf(a.Version+"/"+a.Name, "Present")}
	return sweeping(m.find(ctx, a.clusterArgs, &found).Present(create, func() (served.Change, error) {
		if differs(a.Port, found.port) || a.DataDir != "" && path.Clean(a.DataDir) != found.dataDir {
			return served.Change{}, fmt.Errorf("the cluster has the port %s and the datadir %s, which this state cannot change", found.port, found.dataDir)
		}
		return served.Change{}, nil
	}))
}

func (m clusters) planAbsent(ctx context.Context, _ *state.Run, a clusterArgs) (state.Plan, error) {
	drop := proc.Tool("pg_dropcluster", "--stop", a.Version, a.Name)
	return sweeping(m.find(ctx, a, new(cluster)).Absent(served.Change{Do: drop.Do, Changes: value.DictOf(a.Name, "Absent")}))
}

// sweeping marks a plan's steps: a cluster comes and goes with its files and its service.
func sweeping(plan state.Plan, err error) (state.Plan, error) {
	for i := range plan.Steps {
		plan.Steps[i].Sweeping = true
	}
	return plan, err
}
