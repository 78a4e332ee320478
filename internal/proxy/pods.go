package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/kube"
	"github.com/brine-project/brine/internal/metrics"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/ssh"
	"github.com/brine-project/brine/internal/value"
)

type podsSettings struct {
	kube.Login
	Type          string      `arg:"proxytype"`
	Selector      *string     `arg:"selector"`
	Namespace     string      `arg:"namespace"`
	AllNamespaces bool        `arg:"all_namespaces"`
	Container     string      `arg:"container"`
	Autosign      *value.Dict `arg:"autosign_grains"`
	GatherGrains  bool        `arg:"gather_grains"`
	Dir           string      `arg:"thin_dir" default:"/tmp/.brine"`
	ProgramsDir   string      `arg:"ssh_programs_dir"`
}

// A podsDriver is the driver kubernetes. It runs a minion for each running pod that a label selector matches.
type podsDriver struct {
	plain
	podsSettings
	process    *process
	controller *value.Dict // its own options
	log        *slog.Logger
	programs   *ssh.Programs
	cluster    *kube.Client
	trouble    atomic.Pointer[error]
	signIns    chan struct{} // the turns to sign a pod in
	// functions are those of a minion that run in the pod, by module.
	functions map[string][]*fn.Function

	stop    context.CancelFunc
	running sync.WaitGroup
	mu      sync.Mutex
	pods    map[string]*pod // by id, until the master has dropped the key
}

func (s *standIn) newPodsDriver(opts *value.Dict) (driver, error) {
	d := &podsDriver{process: s.process, controller: s.opts, log: s.log, pods: map[string]*pod{}, stop: func() {},
		signIns: make(chan struct{}, parallelConnects)}
	settings := opts.Dict("proxy")
	if err := bind.SignatureOf[podsSettings]().Bind("the proxytype kubernetes", bind.Args{Keywords: settings}, &d.podsSettings); err != nil {
		return nil, kube.Unquoted(err)
	}
	if d.Selector == nil {
		return nil, diag.Errorf(diag.Config, settings.Pos("proxytype"), "the proxytype kubernetes needs a selector").WithHint("such as  selector: app=web,  or '' for every pod")
	}
	if d.AllNamespaces && d.Namespace != "" {
		return nil, diag.Errorf(diag.Config, settings.Pos("namespace"), "namespace and all_namespaces cannot both be given")
	}
	d.programs = ssh.NewPrograms(d.ProgramsDir, s.opts.Text("cachedir"))
	var err error
	d.functions, err = functionsForPods()
	return d, err
}

func (d *podsDriver) Secrets() (secrets []string) {
	for _, token := range d.Autosign.All() {
		secrets = append(secrets, value.Str(token))
	}
	if d.Data != "" {
		secrets = append(secrets, d.Data)
	}
	return secrets
}

func (d *podsDriver) Connect(ctx context.Context, _ *fn.Job) (err error) {
	if d.cluster, err = kube.Open(ctx, d.Login); err != nil {
		return err
	}
	all := kube.Builtin("Pod").In(cmp.Or(d.Namespace, d.cluster.Namespace), "")
	if d.AllNamespaces {
		all.Namespace = ""
	}
	life, stop := context.WithCancel(context.WithoutCancel(ctx)) // it outlives the job that brought the pillar
	first := make(chan error, 1)
	d.stop = stop
	d.running.Go(func() {
		d.cluster.Follow(life, all, *d.Selector, kube.Follower{
			All: func(pods []*value.Dict) { d.seeAll(life, pods) },
			One: func(object *value.Dict, gone bool) { d.see(life, object, gone) },
			Trouble: func(err error) {
				select {
				case first <- err:
				default:
				}
				d.noteTrouble(err)
			},
		})
	})
	select {
	case err := <-first:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// noteTrouble logs only the first of a run of failures.
func (d *podsDriver) noteTrouble(err error) {
	if err == nil {
		d.trouble.Store(nil)
	} else if d.trouble.Swap(&err) == nil {
		d.log.Error("Cannot follow the pods; their minions stay as they are meanwhile", "error", err)
	}
}

func (d *podsDriver) Ping(context.Context, *fn.Job) (value.Value, error) {
	if err := d.trouble.Load(); err != nil {
		return nil, fmt.Errorf("cannot follow the pods: %w", *err)
	}
	return true, nil
}

// Close stops the minions and leaves their keys, as the pods are still there.
func (d *podsDriver) Close(context.Context, *fn.Job) error {
	d.stop()
	if d.running.Wait(); d.cluster != nil {
		d.cluster.Close()
	}
	return nil
}

// idOf ends with the namespace and the controller, which a pod's author cannot choose, so that a top file can go by them.
func (d *podsDriver) idOf(object *value.Dict) string {
	about := object.Dict("metadata")
	return about.Text("name") + "." + about.Text("namespace") + "." + d.controller.Text("id")
}

func isRunning(object *value.Dict) bool {
	return object.Dict("status").Text("phase") == "Running" && !kube.Leaving(object)
}

// keysDir holds a folder for each pod whose key a master may have. It is the record of what to clear up after a stop.
func (d *podsDriver) keysDir() string {
	return filepath.Join(d.controller.Text("pki_dir"), "pods", d.controller.Text("id"))
}

func (d *podsDriver) seeAll(ctx context.Context, objects []*value.Dict) {
	running := map[string]*value.Dict{}
	recorded, err := os.ReadDir(d.keysDir())
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		d.log.Error("Cannot tell which pods went while the proxy was down", "error", err)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, folder := range recorded {
		running[folder.Name()] = nil
	}
	for id := range d.pods {
		running[id] = nil
	}
	for _, object := range objects {
		if isRunning(object) {
			running[d.idOf(object)] = object
		}
	}
	for id, object := range running {
		d.tell(ctx, id, object)
	}
}

func (d *podsDriver) see(ctx context.Context, object *value.Dict, gone bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if id := d.idOf(object); !gone && isRunning(object) {
		d.tell(ctx, id, object)
	} else if d.pods[id] != nil {
		d.tell(ctx, id, nil)
	}
}

// tell gives an id its pod, or nil for none. d.mu is held.
func (d *podsDriver) tell(ctx context.Context, id string, object *value.Dict) {
	if err := pki.CheckID(id); err != nil {
		d.log.Warn("A pod cannot be a minion", "reason", err)
		return
	}
	p := d.pods[id]
	if p == nil {
		p = &pod{podsDriver: d, id: id, log: d.log.With("id", id), news: make(chan struct{}, 1)}
		d.pods[id] = p
		defer d.running.Go(func() { p.live(ctx) })
	}
	p.object.Store(object)
	select {
	case p.news <- struct{}{}:
	default:
	}
}

// forget drops a pod that has gone, unless another has since taken its name.
func (d *podsDriver) forget(p *pod) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if p.object.Load() != nil {
		return false
	}
	delete(d.pods, p.id)
	return true
}

// optionsOf gives a pod's minion folders of its own, which can be removed whole.
func (d *podsDriver) optionsOf(ctx context.Context, id string) (*value.Dict, error) {
	opts, err := d.process.Options(ctx, id)
	if err != nil {
		return nil, err
	}
	for _, name := range []string{metrics.Option, "engines", "autosign_grains"} {
		opts.Delete(name)
	}
	cache := filepath.Join(d.controller.Text("cachedir"), "pods", id)
	opts.Update(value.DictOf("proxy", value.DictOf("proxytype", "kubernetes"), "pki_dir", filepath.Join(d.keysDir(), id),
		"cachedir", cache, "extension_modules", filepath.Join(cache, "extmods")))
	return opts, trustAlike(d.controller.Text("pki_dir"), opts.Text("pki_dir"))
}
