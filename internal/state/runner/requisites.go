package runner

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/state/phrase"
)

// verdict is what a state's requisites say about it.
type verdict struct {
	result   *Result // set when the state is not to run
	triggers []*node // the watched states that changed
	required []*node
}

// weigh runs what a state depends on, and decides whether the state runs. For
// a preview it leaves out the states that are waiting to hear that preview.
func (r *run) weigh(ctx context.Context, n *node, preview bool) verdict {
	var targets [kinds][]*node
	var lost []error
	for k := range kinds {
		if k == prerequired && preview {
			continue
		}
		for _, ref := range r.graph.references(n, k.String()) {
			found := r.graph.find(ref)
			if len(found) == 0 {
				lost = append(lost, r.graph.notFound(k.String(), ref))
			}
			as := k
			if (k == watch || k == watchAny) && (n.function == nil || !n.function.Reacts) {
				as = k - watch + require
			}
			targets[as] = append(targets[as], found...)
		}
	}
	if lost != nil {
		return verdict{result: newResult(Failed, errors.Join(lost...).Error())}
	}
	if err := r.runTargets(ctx, n, &targets, preview); err != nil {
		return verdict{result: newResult(Failed, err.Error())}
	}
	if r.halted {
		return verdict{result: newResult(Failed, "")}
	}
	return judge(&targets)
}

func (r *run) runTargets(ctx context.Context, n *node, targets *[kinds][]*node, preview bool) error {
	busy := &n.weighing
	if preview {
		busy = &n.previewing
	}
	*busy = true
	defer func() { *busy = false }()
	for k := range kinds {
		for _, t := range targets[k] {
			switch {
			case k == prereq && !t.previewing:
				r.previewState(ctx, t)
			case k == prereq || t.weighing && t.result == nil:
				return diag.Errorf(diag.Requisite, n.Args.Pos(k.String()).Or(n.Pos),
					"Recursive requisite found: '%s' waits for '%s' (%s), which is waiting for it", n.ID, t.ID, t.Pos).
					WithHint("remove one requisite on the cycle; a glob, a bare ID or `sls:` may match the state itself")
			default:
				r.visit(ctx, t)
			}
		}
	}
	return nil
}

// previewState asks, for a prereq, whether a state would do anything. Its plan is
// dropped and made afresh on its turn, as the host will have moved on.
func (r *run) previewState(ctx context.Context, n *node) {
	if n.preview != nil {
		return
	}
	v := r.weigh(ctx, n, true)
	if n.preview = v.result; n.preview != nil {
		return
	}
	c := r.newCall(n, v)
	c.mode = previewing
	n.preview, _ = c.invoke(ctx)
}

func judge(targets *[kinds][]*node) verdict {
	if failed := failedRequisites(targets); len(failed) > 0 {
		return verdict{result: newResult(Failed, phrase.RequisiteFailed+": "+strings.Join(failed, ", "))}
	}
	if len(targets[prereq]) > 0 && !slices.ContainsFunc(targets[prereq], wouldAct) {
		return verdict{result: newResult(Succeeded, "No changes detected")}
	}
	skip := func(comment string) verdict {
		result := newResult(Succeeded, comment)
		result.untouched = true
		return verdict{result: result}
	}
	for _, k := range []kind{onfail, onfailAny} {
		if len(targets[k]) > 0 && !slices.ContainsFunc(targets[k], unsuccessful) {
			return skip("State was not run because onfail req did not change")
		}
	}
	if slices.ContainsFunc(targets[onfailAll], successful) {
		return skip("State was not run because onfail req did not change")
	}
	if len(targets[onchanges])+len(targets[onchangesAny]) > 0 &&
		!slices.ContainsFunc(targets[onchanges], changed) && !slices.ContainsFunc(targets[onchangesAny], changed) {
		return skip("State was not run because none of the onchanges reqs changed")
	}
	v := verdict{required: targets[require]}
	for _, t := range slices.Concat(targets[watch], targets[watchAny]) {
		if changed(t) {
			v.triggers = append(v.triggers, t)
		}
	}
	return v
}

// failedRequisites names the failures that stop a state. One good target makes up for the others of an _any.
func failedRequisites(targets *[kinds][]*node) []string {
	var names []string
	for k := range kinds {
		switch k {
		case onfail, onfailAny, onfailAll:
			continue
		case requireAny, watchAny:
			if slices.ContainsFunc(targets[k], ranWell) {
				continue
			}
		case onchangesAny:
			if slices.ContainsFunc(targets[k], changed) {
				continue
			}
		}
		for _, t := range targets[k] {
			if k == prereq && t.preview.Status == Failed || k != prereq && t.outcome().Status == Failed {
				names = append(names, t.label())
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (n *node) label() string {
	if hidden(n.Chunk) && n.ID == n.Name {
		return "the state at " + n.Pos.String()
	}
	return strings.TrimPrefix(n.SLS+"."+n.ID, ".")
}

func wouldAct(n *node) bool     { return n.preview.Status == Pending }
func successful(n *node) bool   { return n.outcome().Status == Succeeded }
func unsuccessful(n *node) bool { return !successful(n) }
func ranWell(n *node) bool      { return n.outcome().Status != Failed && !n.result.untouched }
func changed(n *node) bool      { return n.outcome().Status != Failed && n.result.changed() }
