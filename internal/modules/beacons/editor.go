package beacons

import (
	"context"
	"fmt"
	"strings"

	"github.com/brine-project/brine/internal/agenda"
	"github.com/brine-project/brine/internal/beacon"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/value"
)

// Of returns a job's way to the beacons.
func Of(job *fn.Job) agenda.Remote { return agenda.Remote{Section: agenda.Beacons, Job: job} }

// An Editor works out changes to a minion's beacons.
type Editor struct {
	entries agenda.Entries
	catalog beacon.Catalog
}

// Edit reads the beacons, and lets work decide on a change.
func Edit(ctx context.Context, job *fn.Job, catalog beacon.Catalog, work func(Editor) (agenda.Edit, error)) (agenda.Edit, error) {
	entries, err := Of(job).Read(ctx)
	if err != nil {
		return agenda.Edit{}, err
	}
	return work(Editor{entries, catalog})
}

// Has reports whether a beacon is configured.
func (e Editor) Has(name string) bool { return e.entries.All().Has(name) }

// Put checks a beacon and adds it, or replaces the one of its name.
func (e Editor) Put(ctx context.Context, name string, entry value.Value) (agenda.Edit, error) {
	old, exists := e.entries.All().Lookup(name)
	if exists && value.Equal(old, entry) {
		return agenda.Unneeded("%s is configured as declared", name), nil
	}
	_, trial, err := e.catalog.Make(ctx, name, entry)
	if err != nil {
		return agenda.Edit{}, err
	}
	trial.Close()
	if !exists {
		return e.entries.Put(name, entry, "add", "Added")
	}
	edit, err := e.entries.Put(name, entry, "change", "Changed")
	edit.Changes = value.DictOf("diff", files.DiffText(lines(old), lines(entry)))
	return edit, err
}

func lines(entry value.Value) string {
	var text strings.Builder
	for _, item := range value.Listed(entry) {
		fields, _ := item.(*value.Dict)
		for name, setting := range fields.All() {
			fmt.Fprintf(&text, "%s:%s\n", value.Str(name), value.Str(setting))
		}
	}
	return text.String()
}

// Remove removes a beacon, if there is one.
func (e Editor) Remove(name string) (agenda.Edit, error) {
	if !e.Has(name) {
		return agenda.Unneeded("There is no beacon %s", name), nil
	}
	return e.entries.Put(name, nil, "remove", "Removed")
}

// Switch enables or disables a beacon.
func (e Editor) Switch(name string, on bool) (agenda.Edit, error) {
	entry := e.entries.All().Get(name)
	shared, _, err := beacon.Read(name, entry)
	if err != nil || shared.Enabled == on {
		return agenda.Unneeded("%s is so already", name), err
	}
	items := value.NewList()
	for _, item := range value.Listed(entry) {
		fields := item.(*value.Dict).Clone() // Read has checked that
		if fields.Delete("enabled"); fields.Len() > 0 {
			items.Append(fields)
		}
	}
	items.Append(value.DictOf("enabled", on))
	if on {
		return e.entries.Put(name, items, "enable", "Enabled")
	}
	return e.entries.Put(name, items, "disable", "Disabled")
}
