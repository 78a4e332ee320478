package accounts

import (
	"cmp"
	"context"
	"fmt"
)

// AddGroup creates a group.
type AddGroup struct {
	DB        *DB
	Name      string
	GID       *int // nil for the next free one
	System    bool
	NonUnique bool // the gid may be another group's too
}

// Apply creates the group.
func (a AddGroup) Apply(ctx context.Context) error { return a.DB.editor.addGroup(ctx, a) }

// Assume lets the view show the group.
func (a AddGroup) Assume() {
	a.DB.mu.Lock()
	defer a.DB.mu.Unlock()
	if a.GID == nil {
		a.GID = new(guessID(a.DB, &a.DB.groups, a.System))
	}
	a.DB.groups.assume(a.Name, &Group{Name: a.Name, Passwd: "x", GID: *a.GID})
}

// SetGID renumbers a group.
type SetGID struct {
	DB        *DB
	Name      string
	GID       int
	NonUnique bool
}

// Apply renumbers the group.
func (s SetGID) Apply(ctx context.Context) error { return s.DB.editor.setGID(ctx, s) }

// check refuses a gid that is taken, for the tools that do not.
func (s SetGID) check(ctx context.Context) error {
	if s.NonUnique {
		return nil
	}
	return checkFree(ctx, s.DB.Group, s.GID, s.Name)
}

// Assume lets the view show the new id.
func (s SetGID) Assume() { s.DB.assumeGroup(s.Name, func(g *Group) { g.GID = s.GID }) }

// SetMembers gives a group exactly these members.
type SetMembers struct {
	DB      *DB
	Name    string
	Members []string
}

// Apply sets the members.
func (s SetMembers) Apply(ctx context.Context) error { return s.DB.editor.setMembers(ctx, s) }

// Assume lets the view show the members.
func (s SetMembers) Assume() { s.DB.assumeGroup(s.Name, func(g *Group) { g.Members = s.Members }) }

func (db *DB) existingGroup(ctx context.Context, key string) (*Group, error) {
	group, err := db.Group(ctx, key)
	if group == nil {
		return nil, cmp.Or(err, fmt.Errorf("the group '%s' does not exist", key))
	}
	return group, nil
}

func (db *DB) assumeGroup(name string, change func(*Group)) {
	db.mu.Lock()
	defer db.mu.Unlock()
	if group := known(&db.groups, name); group != nil {
		changed := *group
		change(&changed)
		db.groups.assume(name, &changed)
	}
}

// RemoveGroup deletes a group.
type RemoveGroup struct {
	DB   *DB
	Name string
}

// Apply deletes the group.
func (r RemoveGroup) Apply(ctx context.Context) error { return r.DB.editor.removeGroup(ctx, r) }

// Assume hides the group.
func (r RemoveGroup) Assume() {
	r.DB.mu.Lock()
	defer r.DB.mu.Unlock()
	r.DB.groups.assume(r.Name, nil)
}
