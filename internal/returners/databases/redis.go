package databases

import (
	"context"
	"errors"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/returners"
	"github.com/brine-project/brine/internal/value"
)

type redisNode struct {
	Host string `arg:"host" default:"salt"`
	Port string `arg:"port" default:"6379"`
}

type redisOptions struct {
	redisNode
	Socket   string        `arg:"unix_socket_path"`
	Database string        `arg:"db" default:"0"`
	Username string        `arg:"username"`
	Password string        `arg:"password"`
	Cluster  bool          `arg:"cluster_mode"`
	Nodes    []*value.Dict `arg:"cluster.startup_nodes"`
}

func (o redisOptions) client() (redis.UniversalClient, error) {
	if o.Cluster {
		cluster := &redis.ClusterOptions{Username: o.Username, Password: o.Password, ContextTimeoutEnabled: true}
		for _, fields := range o.Nodes {
			var node redisNode
			if err := bind.Decode(fields, &node); err != nil {
				return nil, err
			}
			cluster.Addrs = append(cluster.Addrs, net.JoinHostPort(node.Host, node.Port))
		}
		return redis.NewClusterClient(cluster), nil
	}
	number, err := strconv.Atoi(o.Database)
	if err != nil {
		return nil, errors.New("redis.db must be a number")
	}
	single := &redis.Options{Addr: net.JoinHostPort(o.Host, o.Port), DB: number, Username: o.Username, Password: o.Password, ContextTimeoutEnabled: true}
	if o.Socket != "" {
		single.Network, single.Addr = "unix", o.Socket
	}
	return redis.NewClient(single), nil
}

func openRedis(_ context.Context, job *fn.Job, options *value.Dict) (returners.Sink, error) {
	var o redisOptions
	var keep struct {
		Hours float64       `arg:"keep_jobs" default:"24"`
		Exact time.Duration `arg:"keep_jobs_seconds" default:"86400"`
	}
	if err := errors.Join(bind.Decode(options, &o), bind.Decode(job.Opts(), &keep)); err != nil {
		return returners.Sink{}, err
	}
	life := keep.Exact
	if life == 24*time.Hour {
		life = time.Duration(keep.Hours * float64(time.Hour))
	}
	client, err := o.client()
	if err != nil {
		return returners.Sink{}, err
	}
	return returners.Sink{Batch: batch, Release: func() { client.Close() }, Write: func(ctx context.Context, records []returners.Record) error {
		_, err := client.Pipelined(ctx, func(pipe redis.Pipeliner) error { return queueRecords(ctx, pipe, records, life) })
		if redis.HasErrorPrefix(err, "WRONGTYPE") {
			return returners.Refusal{Err: err}
		}
		return err
	}}, nil
}

func queueRecords(ctx context.Context, pipe redis.Pipeliner, records []returners.Record, life time.Duration) error {
	for _, r := range records {
		text, err := returners.JSON(r.Data)
		if err != nil {
			return err
		}
		jid, id, function := r.Data.Text("jid"), r.Data.Text("id"), jobs.FunctionNames(r.Data)
		if r.Kind == returners.Job {
			pipe.SetNX(ctx, "load:"+jid, text, life) // the first stands, as in the other databases
			continue
		}
		if pipe.HSet(ctx, "ret:"+jid, id, text); life > 0 {
			pipe.Expire(ctx, "ret:"+jid, life)
		}
		if !strings.Contains(function, ":") { // else it could be another minion's key
			pipe.Set(ctx, id+":"+function, jid, 0)
		}
		pipe.SAdd(ctx, "minions", id)
	}
	return nil
}
