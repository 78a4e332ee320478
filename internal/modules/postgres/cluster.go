package postgres

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/value"
)

// Cluster is one of the servers that Debian's tools keep.
type Cluster struct {
	Version string `arg:"version,required" doc:"PostgreSQL's major version."`
	Name    string `arg:"name" default:"main" doc:"The cluster."`
}

// ClusterSettings describe a new cluster.
type ClusterSettings struct {
	Port        string `arg:"port" doc:"Its port; by default the next free one."`
	Encoding    string `arg:"encoding" doc:"Its default character set."`
	Locale      string `arg:"locale" doc:"Its default locale."`
	DataDir     string `arg:"datadir" doc:"The folder for its data."`
	GroupAccess bool   `arg:"allow_group_access" doc:"Let the owner's group read the data."`
	Checksums   bool   `arg:"data_checksums" doc:"Keep checksums of the data."`
	SegmentSize string `arg:"wal_segsize" doc:"Megabytes in each file of the write-ahead log."`
}

// Create is the command that makes the cluster.
func (c Cluster) Create(a ClusterSettings) proc.Command {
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
	args = append(args, c.Version, c.Name, "--")
	option("--wal-segsize", a.SegmentSize)
	if a.GroupAccess {
		args = append(args, "--allow-group-access")
	}
	if a.Checksums {
		args = append(args, "--data-checksums")
	}
	return proc.Command{Args: args, Dir: "/"} // not a Tool, whose locale would become the cluster's
}

// Drop is the command that deletes the cluster, with its data.
func (c Cluster) Drop(stop bool) proc.Command {
	if stop {
		return proc.Tool("pg_dropcluster", "--stop", c.Version, c.Name)
	}
	return proc.Tool("pg_dropcluster", c.Version, c.Name)
}

// Find describes the cluster, or returns nil.
func (c Cluster) Find(ctx context.Context) (*value.Dict, error) {
	if err := cmp.Or(machine.Word("a version", c.Version), machine.Word("a cluster's name", c.Name)); err != nil {
		return nil, err
	}
	all, err := clusters(ctx)
	return all.Dict(c.Version + "/" + c.Name), err
}

func clusters(ctx context.Context) (*value.Dict, error) {
	if err := machine.Need(ctx, "pg_lsclusters"); err != nil {
		return nil, err
	}
	out, err := proc.Tool("pg_lsclusters", "--no-header").Output(ctx)
	all := &value.Dict{}
	for line := range strings.Lines(out) {
		if f := strings.Fields(line); len(f) > 6 {
			port, _ := strconv.Atoi(f[2])
			all.Set(f[0]+"/"+f[1], value.DictOf("port", port, "status", f[3], "user", f[4], "datadir", f[5], "log", f[6]))
		}
	}
	return all, err
}

func clusterFunctions() []*fn.Function {
	doc := fn.Docs("postgres")
	return []*fn.Function{
		fn.Acting("cluster_list", clusterList, doc("List the clusters, on Debian and its kin.", "cluster_list verbose=True")),
		fn.Acting("cluster_exists", clusterExists, doc("Report whether a cluster exists.", "cluster_exists 15")),
		fn.Acting("cluster_create", clusterCreate, doc("Create a cluster.", "cluster_create 15 reports port=5433")),
		fn.Acting("cluster_remove", clusterRemove, doc("Delete a cluster, with its data.", "cluster_remove 15 reports stop=True")),
	}
}

type clusterListArgs struct {
	Verbose bool `arg:"verbose" doc:"Describe each."`
}

func clusterList(ctx context.Context, _ *fn.Job, a clusterListArgs) (value.Value, error) {
	all, err := clusters(ctx)
	if err != nil || !a.Verbose {
		return value.Strings(all.Names()), err
	}
	return all, nil
}

func clusterExists(ctx context.Context, _ *fn.Job, a Cluster) (bool, error) {
	found, err := a.Find(ctx)
	return found != nil, err
}

// change runs one of Debian's tools on the cluster, and reports as Salt does.
func (c Cluster) change(ctx context.Context, command proc.Command) (*value.Dict, error) {
	if _, err := c.Find(ctx); err != nil {
		return nil, err
	}
	out, err := command.Output(ctx)
	return value.DictOf("retcode", 0, "stdout", strings.TrimSpace(out), "stderr", ""), err
}

type clusterCreateArgs struct {
	Cluster
	ClusterSettings
}

func clusterCreate(ctx context.Context, _ *fn.Job, a clusterCreateArgs) (*value.Dict, error) {
	return a.change(ctx, a.Create(a.ClusterSettings))
}

type clusterRemoveArgs struct {
	Cluster
	Stop bool `arg:"stop" doc:"Stop it first."`
}

func clusterRemove(ctx context.Context, _ *fn.Job, a clusterRemoveArgs) (*value.Dict, error) {
	return a.change(ctx, a.Drop(a.Stop))
}
