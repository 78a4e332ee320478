package fn

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/value"
)

// Data is what a job starts from. The job never changes these dicts: it copies each when it first reads it.
type Data struct {
	Opts, Grains *value.Dict
	Pillar       func(context.Context) (*value.Dict, error) // nil for an empty pillar
}

// Job holds what belongs to one job. Modules get everything else from their constructors.
type Job struct {
	ID string
	// Publication is the job as it was asked for (fun, arg, jid, tgt, user...), or nil.
	Publication *value.Dict
	Functions   *Registry[*Function]
	Plugins     Plugins
	Log         *slog.Logger

	opts, grains, pillar *ownDict
	retcode              *atomic.Int32
}

// NewJob makes a job.
func NewJob(functions *Registry[*Function], data Data, log *slog.Logger) *Job {
	return &Job{
		Functions: functions, Plugins: noPlugins{}, Log: log, retcode: new(atomic.Int32),
		opts: copyOf(data.Opts), grains: copyOf(data.Grains), pillar: &ownDict{load: data.Pillar},
	}
}

// Close ends what the job started for itself, such as an interpreter. Its forks share that.
func (j *Job) Close() { j.Plugins.Close() }

// Call runs the function called name.
func (j *Job) Call(ctx context.Context, name string, args bind.Args) (value.Value, error) {
	f, err := j.Functions.Lookup(name)
	if err != nil {
		return nil, err
	}
	return f.Call(ctx, j, args)
}

// Opts returns the job's own options, which it may change.
func (j *Job) Opts() *value.Dict { return j.opts.must() }

// Grains returns the job's own grains, which it may change.
func (j *Job) Grains() *value.Dict { return j.grains.must() }

// Pillar returns the job's own pillar, which it may change. Errors in pillar
// files are a list under the key "_errors"; err is a failure to get any pillar.
func (j *Job) Pillar(ctx context.Context) (*value.Dict, error) { return j.pillar.get(ctx) }

// SetGrains gives the job new grains, which it then owns.
func (j *Job) SetGrains(grains *value.Dict) { j.grains.set(grains) }

// SetPillar gives the job a new pillar, which it then owns.
func (j *Job) SetPillar(pillar *value.Dict) { j.pillar.set(pillar) }

// SetRetcode sets the job's exit status, for a function that has a result and yet failed.
func (j *Job) SetRetcode(code int) { j.retcode.Store(int32(code)) }

// Retcode returns what SetRetcode last set, or 0.
func (j *Job) Retcode() int { return int(j.retcode.Load()) }

// Fork returns a job with its own exit status and its own copies of j's data.
// It may run beside j.
func (j *Job) Fork() *Job {
	fork := *j
	fork.opts, fork.grains, fork.pillar = j.opts.fork(), j.grains.fork(), j.pillar.fork()
	fork.retcode = new(atomic.Int32)
	return &fork
}

// ownDict is a private copy of a shared dict, made when it is first read.
type ownDict struct {
	mu   sync.Mutex
	load func(context.Context) (*value.Dict, error)
	dict *value.Dict
}

func copyOf(shared *value.Dict) *ownDict {
	return &ownDict{load: func(context.Context) (*value.Dict, error) { return shared, nil }}
}

func (o *ownDict) get(ctx context.Context) (*value.Dict, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.dict != nil {
		return o.dict, nil
	}
	var shared *value.Dict
	if o.load != nil {
		var err error
		if shared, err = o.load(ctx); err != nil {
			return nil, err
		}
	}
	o.dict = shared.Copy()
	return o.dict, nil
}

// must is get for a dict that copyOf made, which cannot fail.
func (o *ownDict) must() *value.Dict {
	dict, _ := o.get(context.Background())
	return dict
}

func (o *ownDict) set(dict *value.Dict) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.dict = dict
}

func (o *ownDict) fork() *ownDict {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.dict == nil {
		return &ownDict{load: o.load}
	}
	return &ownDict{dict: o.dict.Copy()}
}
