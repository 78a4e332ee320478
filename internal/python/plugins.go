package python

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/value"
)

// Plugins is one job's view of the tree's own Python. It implements fn.Plugins, and is safe for concurrent use.
type Plugins struct {
	// Job is whose options, grains and pillar the modules see as they load. Set it before the first use.
	Job *fn.Job
	// StateNames lists the built-in states, for __states__.
	StateNames func() []string
	// Progress takes the events that a runner fires about its job.
	Progress func(suffix string, data *value.Dict)

	callable string // the kind of the functions in __salt__
	opts     *value.Dict
	options  func() (options, error)
	pool     *Pool
	ownPool  Pool
	listener listener
	current  atomic.Pointer[session]
}

// session is what has been found since the last sync.
type session struct {
	installed func() []string

	mu    sync.Mutex
	files map[string]map[string]string // by kind and module
	kinds map[string]*listing

	// callingOut counts the calls that files are making as they load.
	callingOut atomic.Int32
}

// listing is what Python says of one kind.
type listing struct {
	functions, failures *value.Dict
	err                 error
	loaded              chan struct{} // closed once the others are set
}

// New makes the Plugins for a job with these options. With a nil pool it keeps its own interpreters.
func New(opts *value.Dict, pool *Pool) *Plugins {
	p := &Plugins{opts: opts, pool: pool, callable: "modules", StateNames: func() []string { return nil }}
	if pool == nil {
		p.pool = &p.ownPool
	}
	p.options = sync.OnceValues(func() (o options, err error) { return o, bind.Decode(opts, &o) })
	p.Reload()
	return p
}

// Reload forgets what was found and loaded, after the files have changed.
func (p *Plugins) Reload() {
	p.current.Store(&session{
		files: map[string]map[string]string{}, kinds: map[string]*listing{},
		installed: sync.OnceValue(func() []string { o, _ := p.options(); return o.installed() }),
	})
}

// Close implements fn.Plugins.
func (p *Plugins) Close() {
	p.ownPool.Close()
	p.listener.close()
}

// Provides implements fn.Plugins.
func (p *Plugins) Provides(kind, module string) bool { return p.files(kind)[module] != "" }

// Has reports whether the tree has any files of a kind.
func (p *Plugins) Has(kind string) bool { return len(p.files(kind)) > 0 }

func (p *Plugins) files(kind string) map[string]string {
	s := p.current.Load()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.files[kind] == nil {
		s.files[kind] = filesIn(foldersOf(p.opts, kind))
	}
	return s.files[kind]
}

func (s *session) installedFolders(kind string) []string {
	var folders []string
	for _, pkg := range s.installed() {
		folders = append(folders, filepath.Join(pkg, kind))
	}
	return folders
}

// isShipped reports whether the library has modules of a kind, whatever the tree has.
func isShipped(kind string) bool { return kind == "renderers" || kind == "nornir" }

// list loads a kind's modules, once. Other goroutines wait for that, but a call that a file makes as it loads
// cannot, and finds the kind without functions.
func (p *Plugins) list(ctx context.Context, kind string) *listing {
	s := p.current.Load()
	s.mu.Lock()
	found, begun := s.kinds[kind]
	if !begun {
		found = &listing{loaded: make(chan struct{})}
		s.kinds[kind] = found
	}
	s.mu.Unlock()
	if begun {
		return s.await(found)
	}
	defer close(found.loaded)
	if isShipped(kind) || p.Has(kind) || len(filesIn(s.installedFolders(kind))) > 0 {
		answer, err := p.exchange(ctx, request{job: p.Job, message: value.DictOf("op", "describe", "kind", kind), loading: s})
		described, _ := answer.(*value.Dict)
		found.functions, found.failures, found.err = described.Dict("functions"), described.Dict("failures"), err
	}
	return found
}

func (s *session) await(l *listing) *listing {
	select {
	case <-l.loaded:
	default:
		if s.callingOut.Load() > 0 {
			return &listing{}
		}
		<-l.loaded
	}
	return l
}

// failure says why a module of a kind is missing, or is nil if there is no such file.
func (p *Plugins) failure(ctx context.Context, kind, module string) error {
	found := p.list(ctx, kind)
	file := diag.Pos{}
	if path := p.files(kind)[module]; path != "" {
		file.Source = &diag.Source{Name: p.shownName(path)}
	}
	if described := found.failures.Dict(module); described != nil {
		return diag.At(diag.Execution, diag.Pos{}, withFile(p.errorOf(described), file))
	}
	if found.err != nil && (file.Known() || isShipped(kind)) {
		return diag.At(diag.Execution, file, found.err)
	}
	return nil
}

func withFile(err *diag.Error, file diag.Pos) *diag.Error {
	err.Pos = err.Pos.Or(file)
	return err
}

// Names returns the dotted names of a kind's functions, sorted, and why any of its files did not load.
func (p *Plugins) Names(ctx context.Context, kind string) (names []string, failures []error) {
	for _, module := range slices.Sorted(maps.Keys(p.files(kind))) {
		if err := p.failure(ctx, kind, module); err != nil {
			failures = append(failures, err)
		}
	}
	return slices.Sorted(slices.Values(p.list(ctx, kind).functions.Names())), failures
}

// Call implements fn.Plugins.
func (p *Plugins) Call(ctx context.Context, job *fn.Job, call fn.PluginCall) (value.Value, error) {
	if !p.list(ctx, call.Kind).functions.Has(call.Name) {
		module, _, _ := strings.Cut(call.Name, ".")
		if err := p.failure(ctx, call.Kind, module); err != nil {
			return nil, err
		}
		return nil, diag.Errorf(diag.Unknown, call.Args.Pos, "there is no %s among the %s", call.Name, call.Kind)
	}
	return p.call(ctx, request{job: job}, call, nil)
}

// call runs a function that is known to exist. Names are further globals for its module.
func (p *Plugins) call(ctx context.Context, r request, call fn.PluginCall, names *value.Dict) (value.Value, error) {
	r.message = value.DictOf("op", "call", "kind", call.Kind, "name", call.Name, "args", value.NewList(call.Args.Positional...),
		"kwargs", call.Args.Keywords.Clone(), "offered", call.Offered.Clone(), "names", names.Clone())
	answer, err := p.exchange(ctx, r)
	if err != nil {
		return nil, err
	}
	ended, _ := answer.(*value.Dict)
	if retcode, _ := ended.Get("retcode").(int); retcode != 0 {
		r.job.SetRetcode(retcode)
	}
	return ended.Get("result"), nil
}

// errorOf turns a description of an exception into an error with its places.
func (p *Plugins) errorOf(described *value.Dict) *diag.Error {
	err := &diag.Error{Msg: described.Text("message")}
	if value.Truthy(described.Get("argument")) {
		err.Kind = diag.Argument
	}
	for _, place := range value.Listed(described.Get("places")) {
		parts := append(value.Listed(place), nil, nil, nil)
		line, _ := parts[1].(int)
		text, _ := parts[2].(string)
		source := &diag.Source{Name: p.shownName(value.Str(parts[0])), Text: strings.Repeat("\n", max(0, line-1)) + text}
		if err.Pos.Known() {
			err.Via = append(err.Via, source.Locate(line, 0))
		} else {
			err.Pos = source.Locate(line, 0)
		}
	}
	return err
}

// shownName gives a synced file the name that it has in the tree.
func (p *Plugins) shownName(path string) string {
	o, _ := p.options()
	if inTree, ok := strings.CutPrefix(path, o.Synced+string(filepath.Separator)); ok {
		return "_" + filepath.ToSlash(inTree)
	}
	return path
}
