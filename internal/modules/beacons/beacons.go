// Package beacons reads and changes the beacons of a running minion.
package beacons

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/brine-project/brine/internal/agenda"
	"github.com/brine-project/brine/internal/beacon"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

type module struct {
	catalog beacon.Catalog
	// ownKinds names the kinds in a tree's _beacons.
	ownKinds func(context.Context) []string
}

// New returns the module's functions.
func New(catalog beacon.Catalog, ownKinds func(context.Context) []string) []*fn.Function {
	m := module{catalog, ownKinds}
	doc := fn.Docs("beacons")
	return []*fn.Function{
		fn.ReadOnly("list", list, doc("List the beacons.", "list return_yaml=False")),
		fn.Acting("list_available", m.listAvailable, doc("List the kinds of beacon.", "list_available")),
		fn.Acting("add", m.put(false), doc("Start a beacon.", "add memusage '[{percent: 90%}]'")),
		fn.Acting("modify", m.put(true), doc("Replace a beacon's settings.", "modify memusage '[{percent: 80%}]'")),
		fn.Acting("delete", m.delete, doc("Remove a beacon.", "delete memusage")),
		fn.Acting("enable_beacon", m.switchOne(true), doc("Start a beacon again.", "enable_beacon memusage")),
		fn.Acting("disable_beacon", m.switchOne(false), doc("Stop a beacon, and keep its settings.", "disable_beacon memusage")),
		fn.Acting("enable", switchAll(true, "start", "Started"), doc("Start all beacons again.", "enable")),
		fn.Acting("disable", switchAll(false, "stop", "Stopped"), doc("Stop all beacons.", "disable")),
		fn.Acting("reset", m.reset, doc("Remove every beacon that does not come from pillar.", "reset")),
		fn.Acting("save", save, doc("Save the beacons that do not come from pillar, in minion.d/beacons.conf.", "save")),
	}
}

type asYAML struct {
	YAML bool `arg:"return_yaml" default:"true" doc:"Return YAML text."`
}

type listArgs struct {
	asYAML
	Pillar bool `arg:"include_pillar" default:"true" doc:"Those from pillar."`
	Own    bool `arg:"include_opts" default:"true" doc:"Those from the configuration, and from jobs."`
}

func list(ctx context.Context, job *fn.Job, a listArgs) (value.Value, error) {
	entries, err := Of(job).Read(ctx)
	if !a.Pillar {
		entries.Pillar = nil
	}
	if !a.Own {
		entries.Own = nil
	}
	if a.YAML && err == nil {
		return agenda.Beacons.YAML(entries.All())
	}
	return entries.All(), err
}

func (m module) listAvailable(ctx context.Context, _ *fn.Job, a asYAML) (value.Value, error) {
	names := slices.AppendSeq(m.ownKinds(ctx), maps.Keys(m.catalog.Builtin))
	slices.Sort(names)
	kinds := value.Strings(slices.Compact(names))
	if a.YAML {
		return yaml.Dump(value.DictOf("beacons", kinds), yaml.Style{Flow: yaml.FlowNever})
	}
	return kinds, nil
}

type dryRun struct {
	Test bool `arg:"test,keyword" doc:"Only say what would change."`
}

type named struct {
	Name string `arg:"name,required" doc:"The beacon's name."`
	dryRun
}

func (m module) report(ctx context.Context, job *fn.Job, dry dryRun, work func(Editor) (agenda.Edit, error)) (*value.Dict, error) {
	edit, err := Edit(ctx, job, m.catalog, work)
	return Of(job).Report(edit, err, dry.Test), nil
}

type putArgs struct {
	Name  string      `arg:"name,required" doc:"The beacon's name, which is its kind unless beacon_module gives that."`
	Entry value.Value `arg:"beacon_data,required" doc:"Its settings, as in the option beacons."`
	dryRun
}

func (m module) put(replace bool) fn.Body[putArgs, *value.Dict] {
	return func(ctx context.Context, job *fn.Job, a putArgs) (*value.Dict, error) {
		return m.report(ctx, job, a.dryRun, func(e Editor) (agenda.Edit, error) {
			switch {
			case e.Has(a.Name) && !replace:
				return agenda.Unneeded("%s is already configured: beacons.modify changes it", a.Name), nil
			case !e.Has(a.Name) && replace:
				return agenda.Unneeded("%s is not configured: beacons.add starts it", a.Name), nil
			}
			return e.Put(ctx, a.Name, a.Entry)
		})
	}
}

func (m module) delete(ctx context.Context, job *fn.Job, a named) (*value.Dict, error) {
	return m.report(ctx, job, a.dryRun, func(e Editor) (agenda.Edit, error) { return e.Remove(a.Name) })
}

func (m module) switchOne(on bool) fn.Body[named, *value.Dict] {
	return func(ctx context.Context, job *fn.Job, a named) (*value.Dict, error) {
		return m.report(ctx, job, a.dryRun, func(e Editor) (agenda.Edit, error) {
			if !e.Has(a.Name) {
				return agenda.Edit{}, fmt.Errorf("there is no beacon %s", a.Name)
			}
			return e.Switch(a.Name, on)
		})
	}
}

func switchAll(on bool, would, did string) fn.Body[dryRun, *value.Dict] {
	return func(_ context.Context, job *fn.Job, a dryRun) (*value.Dict, error) {
		edit := agenda.Edit{Change: agenda.Change{Set: value.DictOf("enabled", on)}, Would: "Would " + would + " the beacons", Did: did + " the beacons"}
		return Of(job).Report(edit, nil, a.Test), nil
	}
}

func (m module) reset(ctx context.Context, job *fn.Job, a dryRun) (*value.Dict, error) {
	return m.report(ctx, job, a, func(e Editor) (agenda.Edit, error) {
		edit := agenda.Edit{Change: agenda.Change{Set: value.NewDict(0)}, Would: "Would remove the beacons", Did: "Removed the beacons"}
		for name := range e.entries.Own.All() {
			edit.Set.Set(name, nil)
		}
		return edit, nil
	})
}

func save(_ context.Context, job *fn.Job, a dryRun) (*value.Dict, error) {
	file := agenda.Beacons.File(job.Opts())
	return Of(job).Report(agenda.Edit{Change: agenda.Change{Save: true}, Would: "Would save the beacons in " + file, Did: "Saved the beacons in " + file}, nil, a.Test), nil
}
