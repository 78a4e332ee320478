package master

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"runtime/debug"
	"sync"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/audit"
	"github.com/brine-project/brine/internal/bind"
	builtin "github.com/brine-project/brine/internal/builtin/master"
	"github.com/brine-project/brine/internal/builtin/minion"
	"github.com/brine-project/brine/internal/builtin/sources"
	"github.com/brine-project/brine/internal/dispatch"
	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/scope"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/master/masking"
	"github.com/brine-project/brine/internal/pillar"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/python"
	"github.com/brine-project/brine/internal/render"
	"github.com/brine-project/brine/internal/state/runner"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/store/open"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// maxNesting bounds how deeply runners, orchestrations and pillar templates may call each other.
const maxNesting = 20

// The Office runs the master's own functions: in the daemon, and in salt-run, which needs no daemon.
type Office struct {
	env     builtin.Environment
	records func() (*records, error)
	client  func() (*client.Client, error)
	ids     *jobs.IDs
	fire    func(tag string, data *value.Dict)
	// report is fire for an event that the audit trail must hear.
	report func(tag string, data *value.Dict)
	// forGuests is what the hosts of salt-ssh may read.
	forGuests func() (*content, error)
	// OnProgress, if set, is also told of the events that a job fires about itself.
	OnProgress func(data *value.Dict)

	// Jobs that Start has begun end with life, and are waited for.
	life    context.Context
	started sync.WaitGroup
}

// records is what an Office needs of the store. salt-run opens that only for the functions that use it.
type records struct {
	db     store.Store
	roster *roster
}

func newOffice(life context.Context, opts *value.Dict, log *slog.Logger, open func() (*records, error), pillars func() (*pillar.Compiler, error)) *Office {
	o := &Office{records: open, ids: new(jobs.IDs), life: life, client: sync.OnceValues(func() (*client.Client, error) { return client.FromOptions(opts) })}
	o.forGuests = sync.OnceValues(o.openGuestContent)
	known := knowledge{open, event.MasterSockets(opts.Text("sock_dir"))}
	templates, interpreters := render.NewCache(), new(python.Pool)
	grains := sync.OnceValues(func() (*value.Dict, error) { return minion.CollectGrains(life, opts, log) })
	o.env = builtin.Environment{
		Opts: opts, Log: log, Out: io.Discard, Store: known.store, Replay: known.replay, Pillars: pillars, Minions: known, Interpreters: interpreters,
		Host: func() (minion.Environment, error) {
			own, grainsErr := grains()
			compiler, err := pillars()
			local := opts.Clone()
			local.Set("file_client", "local")
			return minion.Environment{Opts: local, Grains: own, Log: log, Pillars: compiler, Templates: templates, Interpreters: interpreters}, errors.Join(grainsErr, err)
		},
	}
	return o
}

// OpenOffice makes the Office of a command. What its functions print goes to out. Call release when it is done with.
func OpenOffice(ctx context.Context, opts *value.Dict, log *slog.Logger, out io.Writer) (o *Office, release func()) {
	var db store.Store
	o = newOffice(ctx, opts, log, sync.OnceValues(func() (*records, error) {
		found, err := openRecords(context.WithoutCancel(ctx), opts, log)
		if found != nil {
			db = found.db
		}
		return found, err
	}), sync.OnceValues(func() (*pillar.Compiler, error) {
		return sources.NewPillars(opts, render.NewCache(), o.env.Interpreters, log)
	}))
	o.env.Out = out
	o.fire = func(tag string, data *value.Dict) {
		err := event.Send(event.MasterSockets(opts.Text("sock_dir")), tag, data)
		if errors.Is(err, event.ErrNoDaemon) {
			err = audit.Leave(opts.Text("pki_dir"), tag, data)
		}
		if err != nil {
			log.Warn("The master was not told of this job", "error", err)
		}
	}
	o.report = o.fire
	return o, func() {
		if o.env.Interpreters.Close(); db != nil {
			db.Close()
		}
	}
}

func openRecords(ctx context.Context, opts *value.Dict, log *slog.Logger) (*records, error) {
	o, err := readOptions(opts)
	if err != nil {
		return nil, err
	}
	own, err := pki.LoadPair(o.PKIDir, pki.MasterPair, o.KeySize)
	if err != nil {
		return nil, fmt.Errorf("%w: run this as the master's user", err)
	}
	key, err := wire.DeriveKey(own.Derive, storeKeyPurpose)
	if err != nil {
		return nil, err
	}
	db, err := open.Store(ctx, opts)
	if err != nil {
		return nil, err
	}
	r, err := newRoster(opts, o, pki.Registry{Dir: o.PKIDir}, db, masking.NewKeeper(o.SecretGlobs, key, db, log), nil)
	return &records{db, r}, err
}

// Functions returns a job in which to look up those of a kind. The caller closes it.
func (o *Office) Functions(kind jobs.Kind) *fn.Job { return builtin.NewJob(o.env, kind, nil) }

// Start begins a job, which outlives ctx and ends with the master. done gets its one result.
func (o *Office) Start(ctx context.Context, order jobs.Order) (jid string, done <-chan jobs.Result) {
	order.JID = cmp.Or(order.JID, o.ids.Next())
	result := make(chan jobs.Result, 1)
	o.started.Go(func() {
		ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
		defer cancel()
		defer context.AfterFunc(o.life, cancel)()
		result <- o.Run(ctx, order)
	})
	return order.JID, result
}

// Run runs a job to its end, stores it, and announces it.
func (o *Office) Run(ctx context.Context, order jobs.Order) jobs.Result {
	return o.run(scope.Begin(ctx), order, 0)
}

// Within lets the templates and functions under ctx call runners, and publish, in a user's name.
func (o *Office) Within(ctx context.Context, user string) context.Context {
	return o.within(ctx, user, 0, nil)
}

func (o *Office) within(ctx context.Context, user string, depth int, heard func(id string)) context.Context {
	outer := dispatch.Of(ctx, nil)
	return dispatch.With(jobs.Instigated(ctx, user), dispatch.Master{
		Client: o.client,
		Order: func(ctx context.Context, order jobs.Order) jobs.Result {
			order.User = user
			return o.run(ctx, order, depth+1)
		},
		SSH: func(ctx context.Context, r dispatch.Request) ([]client.Return, error) {
			return o.gatherOverSSH(ctx, user, r)
		},
		Heard: func(id string) {
			for _, tell := range []func(string){heard, outer.Heard} {
				if tell != nil {
					tell(id)
				}
			}
		},
	})
}

func (o *Office) run(ctx context.Context, order jobs.Order, depth int) jobs.Result {
	order.JID, order.Metadata = cmp.Or(order.JID, o.ids.Next()), jobs.Caused(ctx, order.Metadata)
	confided, ctx := masking.NewConfidences(ctx)
	d := newDocket(ctx, o, order, confided)
	job := builtin.NewJob(o.env, order.Kind, d.progress)
	defer job.Close()
	job.ID, job.Publication = order.JID, value.DictOf("fun", d.name, "jid", order.JID, "user", order.User, "tag", order.Kind.Tag(order.JID))
	f, err := job.Functions.Lookup(order.Function)
	if err = cmp.Or(err, jobs.CheckID(order.JID)); depth > maxNesting {
		err = fmt.Errorf("%s is %d calls deep: does it call itself?", d.name, depth)
	}
	if err == nil && order.Kind == jobs.Wheel && !f.Signature().Has("match") {
		order.Args.Keywords.Delete("match") // dashboards send it to every wheel function, as Salt lets them
	}
	// A template may look something up for each minion, and that is no job.
	d.unrecorded = depth > 0 && (err != nil || f.ReadOnly)
	d.open()
	var result value.Value
	if err == nil {
		ctx = runner.Observed(o.within(ctx, order.User, depth, d.hear), runner.Observer{Ended: func(e runner.Ending) { d.addStep(e.Shown()) }})
		result, err = call(ctx, job, f, order.Args)
	}
	return d.close(result, job.Retcode(), err)
}

// call keeps a fault in one function from taking the master down.
func call(ctx context.Context, job *fn.Job, f *fn.Function, args bind.Args) (result value.Value, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			job.Log.Error("A function crashed", "function", f.Name, "stack", string(debug.Stack()))
			err = fmt.Errorf("%s crashed, which is a fault in Brine: %v", f.Name, fault)
		}
	}()
	return f.Call(ctx, job, args)
}
