package instance

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/brine-project/brine/internal/audit"
	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/console"
	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/hub/local"
	"github.com/brine-project/brine/internal/console/hub/redis"
	"github.com/brine-project/brine/internal/console/remote"
	"github.com/brine-project/brine/internal/console/work"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/host/notify"
	"github.com/brine-project/brine/internal/store/postgres"
	"github.com/brine-project/brine/internal/value"
)

// A Central is the console of many masters, with its connections to PostgreSQL and Redis.
type Central struct {
	console.Options
	console.Setting
	own   centralOptions
	trail *postgres.Store
	redis *redis.Hub // nil without one
}

type centralOptions struct {
	Postgres     string        `arg:"postgres"`
	Redis        string        `arg:"redis"`
	KeepAuditFor time.Duration `arg:"keep_audit_seconds"`
}

// CentralOptionNames returns the keys that OpenCentral reads.
func CentralOptionNames() []string {
	return slices.Concat(console.OptionNames(), bind.SignatureOf[centralOptions]().Names())
}

// CentralDataDir returns the folder of an instance's own files.
func CentralDataDir(opts *value.Dict) string {
	return filepath.Join(opts.Text("root_dir"), "var", "lib", "brine", "console")
}

// OpenCentral takes the options of the file console. PostgreSQL must be up; Redis need not be.
func OpenCentral(ctx context.Context, opts *value.Dict, log *slog.Logger) (_ *Central, err error) {
	c := &Central{Setting: console.Setting{DataDir: CentralDataDir(opts), Hub: local.New(), Log: log}}
	c.Options, err = console.ReadOptions(opts)
	if err = errors.Join(err, bind.Decode(opts, &c.own)); err != nil {
		return nil, err
	}
	if c.own.Postgres == "" {
		return nil, diag.Errorf(diag.Config, diag.Pos{}, "%s does not set the option postgres", opts.Text("conf_file")).
			WithHint("give a connection string; or, for a console without PostgreSQL, put  console: {listen: HOST:PORT}  in a master's configuration")
	}
	if c.own.Redis != "" {
		if c.redis, err = redis.New(c.own.Redis, log); err != nil {
			return nil, diag.At(diag.Config, opts.Pos("redis"), err)
		}
		c.Hub = c.redis
	}
	if c.trail, err = postgres.Open(ctx, c.own.Postgres); err != nil {
		c.closeHub()
		return nil, err
	}
	c.Postgres, c.Audit = c.own.Postgres, c.trail
	return c, nil
}

// Close ends the connections.
func (c *Central) Close() error {
	c.closeHub()
	return c.trail.Close()
}

func (c *Central) closeHub() {
	if c.redis != nil {
		c.redis.Close()
	}
}

// Run is one instance, until ctx ends.
func (c *Central) Run(ctx context.Context) error {
	i, err := Open(ctx, c.Options, c.Setting)
	if err != nil {
		return err
	}
	defer i.Close()
	database, err := db.OpenPostgres(c.Postgres)
	if err != nil {
		return err
	}
	defer database.Close()
	notify.Ready(c.Log)
	masters, err := remote.NewHandler(ctx, i.Door(), database, c.Log)
	if err != nil {
		return err
	}
	i.Mount("POST "+remote.Path, masters)
	i.Mount("GET /health", c.health(database))
	var parts sync.WaitGroup
	defer parts.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	parts.Go(func() { c.keepTrailShort(ctx) })
	return i.Run(ctx)
}

// health is for a load balancer. An instance without Redis is slower, and still of use.
func (c *Central) health(database *db.DB) http.HandlerFunc {
	const patience = 3 * time.Second
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), patience)
		defer cancel()
		w.Header().Set("Content-Type", "application/json")
		ofPostgres, ofRedis := "up", "up"
		if database.Exec(ctx, "SELECT 1") != nil {
			ofPostgres = "down"
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		if c.redis == nil {
			ofRedis = "unused"
		} else if !c.redis.Up() {
			ofRedis = "down"
		}
		fmt.Fprintf(w, "{\"postgres\": %q, \"redis\": %q}\n", ofPostgres, ofRedis)
	}
}

func (c *Central) keepTrailShort(ctx context.Context) {
	for more := c.own.KeepAuditFor > 0; more; more = work.Pause(ctx, nil, 24*time.Hour) {
		if err := audit.Prune(ctx, c.trail, time.Now().Add(-c.own.KeepAuditFor), c.Log); err != nil && ctx.Err() == nil {
			c.Log.Error("Cannot clear away old audit records", "error", err)
		}
	}
}
