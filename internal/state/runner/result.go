package runner

import (
	"slices"
	"strconv"
	"time"

	"github.com/brine-project/brine/internal/secret"
	"github.com/brine-project/brine/internal/state/compile"
	"github.com/brine-project/brine/internal/value"
)

// Status is Salt's True, False or None.
type Status uint8

// The values of Status.
const (
	Succeeded Status = iota
	Failed
	Pending // a dry run found something to do
)

// Value returns the status as Salt reports it.
func (s Status) Value() value.Value {
	if s == Pending {
		return nil
	}
	return s == Succeeded
}

// Result is how one state ended.
type Result struct {
	Chunk    *compile.Chunk
	Name     value.Value // nil for the chunk's own
	Status   Status
	Changes  *value.Dict
	Comment  string
	Warnings []string
	Number   int
	Started  time.Time
	Duration time.Duration
	JID      string // of the job that a step of an orchestration started

	guarded   bool // onlyif, unless or creates kept it from running
	untouched bool // onchanges or onfail did
	unbound   bool // it could not be called
	rescued   bool // it failed, and a state with `onfail_stop: false` made up for that
	merged    bool // Changes is its own dict, and no longer a step's
}

func newResult(status Status, comment string) *Result {
	return &Result{Status: status, Comment: comment, Started: time.Now()}
}

// Skipped reports whether a guard, onchanges or onfail kept the state from being planned.
func (r *Result) Skipped() bool { return r.guarded || r.untouched }

func (r *Result) changed() bool { return r.Changes.Len() > 0 }

func (r *Result) say(comment string) {
	if r.Comment != "" && comment != "" {
		r.Comment += "\n"
	}
	r.Comment += comment
}

// note adds a step's changes, without altering the dicts that it is given.
func (r *Result) note(changes *value.Dict) {
	switch {
	case changes.Len() == 0:
	case r.Changes == nil:
		r.Changes = changes
	case r.merged:
		layOver(r.Changes, changes)
	default:
		r.Changes, r.merged = layOver(r.Changes.Clone(), changes), true
	}
}

// layOver is Merge that alters no inner dict. It copies only those that both have, as a state may have a step for each of many files.
func layOver(under, over *value.Dict) *value.Dict {
	for e := range over.Entries() {
		held, _ := under.Lookup(e.Key)
		if old, ok := held.(*value.Dict); ok {
			if inner, ok := e.Value.(*value.Dict); ok {
				e.Value = layOver(old.Clone(), inner)
			}
		}
		under.Put(e)
	}
	return under
}

// Results are in the order that the states were started.
type Results []*Result

// OK reports whether the run counts as a success.
func (rs Results) OK() bool {
	return !slices.ContainsFunc(rs, func(r *Result) bool { return r.Status == Failed && !r.rescued })
}

// Value returns the results in Salt's shape, by tag, without the secrets and without what no_log hides.
func (rs Results) Value(secrets *secret.Set) *value.Dict {
	byTag := value.NewDict(len(rs))
	for _, r := range rs {
		shown := r.masked(secrets)
		// Masking can make two tags alike, and no result may be lost.
		var tag value.Value = shown.Chunk.Tag()
		if byTag.Has(tag) {
			shown.Chunk.Name += " #" + strconv.Itoa(r.Number)
			tag = shown.Chunk.Tag()
		}
		byTag.Set(tag, shown.Value())
	}
	return byTag
}

func (r *Result) masked(secrets *secret.Set) Result {
	shown, chunk := *r, *r.Chunk
	shown.Chunk = &chunk
	if shown.Name == nil {
		shown.Name = chunk.Args.Get("name")
	}
	if hidden(&chunk) {
		if chunk.ID == chunk.Name {
			chunk.ID = secret.Mask
		}
		chunk.Name, shown.Name, shown.Warnings = secret.Mask, secret.Mask, nil
		shown.Comment = "The details are hidden by no_log."
		if r.changed() {
			shown.Changes = value.DictOf("hidden", "by no_log")
		}
		return shown
	}
	chunk.ID, chunk.Name = secrets.Text(chunk.ID), secrets.Text(chunk.Name)
	shown.Name, shown.Comment = secrets.Value(shown.Name), secrets.Text(r.Comment)
	if r.changed() {
		shown.Changes = secrets.Value(r.Changes).(*value.Dict)
	}
	shown.Warnings = slices.Clone(r.Warnings)
	for i, warning := range r.Warnings {
		shown.Warnings[i] = secrets.Text(warning)
	}
	return shown
}

func hidden(chunk *compile.Chunk) bool { return value.Truthy(chunk.Args.Get("no_log")) }

// Value returns the result in Salt's shape.
func (r *Result) Value() *value.Dict {
	const usualKeys = 10
	d, changes := value.NewDict(usualKeys), r.Changes
	if changes == nil {
		changes = &value.Dict{}
	}
	d.Set("name", r.Name)
	d.Set("changes", changes)
	d.Set("result", r.Status.Value())
	d.Set("comment", r.Comment)
	d.Set("__run_num__", r.Number)
	if len(r.Warnings) > 0 {
		d.Set("warnings", value.Strings(r.Warnings))
	}
	if r.unbound {
		return d
	}
	var sls value.Value
	if r.Chunk.SLS != "" {
		sls = r.Chunk.SLS
	}
	d.Set("__sls__", sls)
	d.Set("__id__", r.Chunk.ID)
	d.Set("start_time", r.Started.Format("15:04:05.000000"))
	d.Set("duration", float64(r.Duration.Microseconds())/1000)
	if r.JID != "" {
		d.Set("__jid__", r.JID)
	}
	if r.guarded {
		d.Set("skip_watch", true)
	}
	if r.untouched {
		d.Set("__state_ran__", false)
	}
	return d
}
