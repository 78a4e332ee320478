// Package kubernetes holds the states for the objects of a Kubernetes or OpenShift cluster.
package kubernetes

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/kube"
	module "github.com/brine-project/brine/internal/modules/kubernetes"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

// New returns the states.
func New(host *machine.View, clusters *module.Clusters) []*state.Function {
	w := wiring{host, clusters}
	return slices.Concat(w.manifests(), w.kinds(), w.labels())
}

type wiring struct {
	host     *machine.View
	clusters *module.Clusters
}

// A cluster is what one planner has to work with.
type cluster struct {
	module.Session
	host    *machine.View
	saltenv string
	// pending are the writes that come first and have not been made: those of a dry run's earlier states, and then this plan's.
	pending []kube.Write
}

func declare[A module.WithLogin](w wiring, name string, plan func(*cluster, context.Context, A) (state.Plan, error), summary, id string, arguments ...string) *state.Function {
	return state.Declare(name, func(ctx context.Context, run *state.Run, a A) (state.Plan, error) {
		session, err := w.clusters.Session(ctx, run.Job, a.LoginOf())
		if err != nil {
			return state.Plan{}, awaiting(err)
		}
		c := &cluster{Session: session, host: w.host, saltenv: run.Saltenv}
		c.pending = slices.Clip(c.assumedWrites())
		planned, err := plan(c, ctx, a)
		return planned, awaiting(err)
	}, fn.StateDocs("kubernetes")(summary, id, name, arguments...))
}

// awaiting lets a dry run wait for the command or the package that may yet bring the cluster or its kubeconfig.
func awaiting(err error) error {
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "dial" || errors.Is(err, fs.ErrNotExist) {
		return state.Missing("%v", err)
	}
	return err
}

func (c *cluster) assumedWrites() []kube.Write {
	writes, _ := machine.Assumed[[]kube.Write](c.host, "kubernetes "+c.Server)
	return writes
}

// An assumption is the effect of a step in a dry run. The step's Report does the real work. A write without a body is a deletion.
type assumption struct {
	cluster *cluster
	write   kube.Write
}

func (assumption) Apply(context.Context) error { return nil }

func (a assumption) Assume() {
	a.cluster.host.Assume("kubernetes "+a.cluster.Server, append(a.cluster.assumedWrites(), a.write))
}

// lastPending returns the latest pending write of an object.
func (c *cluster) lastPending(ref kube.Ref) (kube.Write, bool) {
	for _, w := range slices.Backward(c.pending) {
		if w.Ref == ref {
			return w, true
		}
	}
	return kube.Write{}, false
}

// waitsForPending reports whether a refusal may be for want of something pending, such as a namespace or a definition.
func (c *cluster) waitsForPending(ref kube.Ref, err error) bool {
	refusal, refused := errors.AsType[*kube.Error](err)
	return refused && slices.ContainsFunc(c.pending, func(w kube.Write) bool {
		lacking := refusal.Status == http.StatusNotFound || refusal.Status == http.StatusForbidden
		named := strings.Contains(refusal.Message, `"`+w.Name+`" not found`) || strings.Contains(refusal.Message, "name "+w.Name+" was found")
		return w.Body != nil && (lacking && named || slices.Contains(kube.Defined(w.Body), ref.Resource))
	})
}

// A report makes a state's changes of a write's diff.
type report func(diff string) *value.Dict

// planWrite adds a step to plan, unless the server says that the write would change nothing.
func (c *cluster) planWrite(ctx context.Context, plan *state.Plan, w kube.Write, changes report) error {
	earlier, touched := c.lastPending(w.Ref)
	if touched && value.Equal(earlier.Body.Clone(), w.Body) {
		return nil
	}
	live, after, err := c.Foresee(ctx, w)
	var remark string
	switch {
	case touched && earlier.Body == nil:
		live, after.Object = nil, w.Body
	case c.waitsForPending(w.Ref, err):
		after.Object, remark = live.Copy(), ", which the server can check only after the changes before it"
		after.Object.Merge(w.Body, false)
	case err != nil:
		return failure(w, err)
	case kube.Leaving(live):
		return failure(w, errors.New("it is being deleted: try again when it is gone"))
	case live == nil: // what the server would choose, such as an address, differs from run to run
		after.Object = w.Body
	}
	plan.Warnings = append(plan.Warnings, after.Warnings...)
	diff, err := kube.Diff(live, after.Object)
	if err != nil || diff == "" {
		return err
	}
	verb := "updated"
	if live == nil {
		verb = "created"
	}
	c.add(plan, w, state.Step{Would: fmt.Sprintf("%s would be %s%s", w.Ref, verb, remark), Did: fmt.Sprintf("%s was %s", w.Ref, verb), Changes: changes(diff)})
	return nil
}

func failure(w kube.Write, err error) error {
	return diag.Errorf(diag.Execution, kube.PosOf(w.Body), "%s: %w", w.Ref, err)
}

func (c *cluster) add(plan *state.Plan, w kube.Write, step state.Step) {
	step.Effect = assumption{c, w}
	step.Report = func(ctx context.Context) (_ state.Outcome, err error) {
		if w.Body == nil {
			_, err = c.Delete(ctx, w.Ref)
		} else {
			_, err = c.Write(ctx, w, false)
		}
		if err != nil {
			err = failure(w, err)
		}
		return state.Outcome{}, err
	}
	plan.Steps, c.pending = append(plan.Steps, step), append(c.pending, w)
}

// planDeletion adds a step to plan, unless the object is gone or going. key is that of its changes.
func (c *cluster) planDeletion(ctx context.Context, plan *state.Plan, ref kube.Ref, key string) error {
	live, err := c.Get(ctx, ref)
	if earlier, touched := c.lastPending(ref); touched {
		live = earlier.Body
	}
	switch {
	case err != nil || live == nil:
	case kube.Leaving(live):
		plan.Comment = ref.String() + " is being deleted"
	default:
		c.add(plan, kube.Write{Ref: ref}, state.Step{Would: ref.String() + " would be deleted", Did: ref.String() + " was deleted",
			Changes: value.DictOf(key, value.DictOf("new", "absent", "old", "present"))})
	}
	return err
}
