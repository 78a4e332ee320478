// Package cloud is the life cycle of machines: it finds, creates, bootstraps and destroys them through drivers.
package cloud

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"

	"github.com/brine-project/brine/internal/cloud/bootstrap"
	"github.com/brine-project/brine/internal/cloud/config"
	"github.com/brine-project/brine/internal/cloud/driver"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

// A Cloud carries out one Order.
type Cloud struct {
	Config *config.Config
	Master *Master
	Log    *slog.Logger
	// Progress is told what happens to each machine, by several goroutines at once.
	Progress func(name, news string)
	// Confirm is shown what is about to be done, and says whether to do it.
	Confirm func(plan string) bool
	// RenderFile is for maps, and RenderText for user data.
	RenderFile config.Render
	RenderText func(ctx context.Context, source *diag.Source, renderer string) (string, error)

	drivers sync.Map // by site, a func() (driver.Driver, error)
	builds  func() ([]bootstrap.Build, error)
}

// An Order is what a command line, a runner or a state asks for.
type Order struct {
	Do       string      `arg:"do"`
	Names    []string    `arg:"names"`
	Provider string      `arg:"provider"`
	Profile  string      `arg:"profile"`
	Options  *value.Dict `arg:"options"` // of each machine that is named
	Map      string      `arg:"map"`
	MapName  string      `arg:"map_pillar"`
	MapData  *value.Dict `arg:"map_data"`
	Hard     bool        `arg:"hard"`
	Action   string      `arg:"action"`
}

func (o Order) hasMap() bool { return o.Map != "" || o.MapName != "" || o.MapData != nil }

// ErrDeclined means that Confirm said no.
var ErrDeclined = errors.New("nothing was done")

// Do returns a result, which may come with an error when only some of the work succeeded.
func (c *Cloud) Do(ctx context.Context, o Order) (*value.Dict, error) {
	defer c.closeDrivers()
	c.builds = sync.OnceValues(func() ([]bootstrap.Build, error) { return bootstrap.FindBuilds(c.Master.ProgramsDir) })
	switch o.Do {
	case "list_providers", "list_profiles":
		return c.listConfigured(o)
	case "list_images":
		return c.listOffers(ctx, o.Provider, driver.Driver.Images)
	case "list_sizes":
		return c.listOffers(ctx, o.Provider, driver.Driver.Sizes)
	case "list_locations":
		return c.listOffers(ctx, o.Provider, driver.Driver.Locations)
	case "list_nodes", "list_nodes_full", "list_nodes_select":
		return c.query(ctx, o)
	case "create":
		return c.create(ctx, o)
	case "plan_create":
		return c.planCreate(ctx, o)
	case "bootstrap":
		return c.bootstrapHost(ctx, o)
	case "script":
		return c.script(ctx, o)
	case "destroy":
		return c.destroy(ctx, o)
	case "plan_destroy":
		return c.planDestroy(ctx, o)
	case "action":
		return c.act(ctx, o)
	}
	return nil, fmt.Errorf("salt-cloud cannot do '%s'", o.Do)
}

// open signs in to a site once.
func (c *Cloud) open(ctx context.Context, site config.Site) (driver.Driver, error) {
	get, _ := c.drivers.LoadOrStore(site.Key(), sync.OnceValues(func() (driver.Driver, error) {
		if err := site.Check(); err != nil {
			return nil, err
		}
		d, err := site.Kind.Open(ctx, site.Settings, c.Master)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", site, err)
		}
		return d, nil
	}))
	return get.(func() (driver.Driver, error))()
}

func (c *Cloud) closeDrivers() {
	for _, get := range c.drivers.Range {
		d, _ := get.(func() (driver.Driver, error))()
		if session, ok := d.(io.Closer); ok {
			session.Close()
		}
	}
}

// each calls work with 0 to count-1: in turn or, in a parallel run, pool_size at a time.
func (c *Cloud) each(count int, work func(i int)) {
	width := 1
	if c.Config.Parallel {
		width = max(1, c.Config.PoolSize)
	}
	var all sync.WaitGroup
	room := make(chan struct{}, width)
	for i := range count {
		room <- struct{}{}
		all.Go(func() {
			work(i)
			<-room
		})
	}
	all.Wait()
}

// announce tells the operator and the master's bus of a step. Events carry no options, and so no credentials.
func (c *Cloud) announce(p *config.Provider, name, step, news string, more ...value.Value) {
	c.Progress(name, news)
	data := value.DictOf("event", news, "name", name, "provider", p.String(), "driver", p.Kind.Name)
	data.Update(value.DictOf(more...))
	if err := c.Master.fire("salt/cloud/"+name+"/"+step, data); err != nil {
		c.Log.Warn("An event was not sent", "error", err)
	}
}

// under returns the part of a result that is a provider's.
func under(result *value.Dict, p *config.Provider) *value.Dict {
	for _, key := range []string{p.Alias, p.Kind.Name} {
		if result.Dict(key) == nil {
			result.Set(key, &value.Dict{})
		}
		result = result.Dict(key)
	}
	return result
}
