package accounts

import (
	"context"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/host/proc"
)

// AddGroup creates a group.
type AddGroup struct {
	DB        *DB
	Name      string
	GID       *int // nil for the next free one
	System    bool
	NonUnique bool // the gid may be another group's too
}

// Apply runs groupadd.
func (a AddGroup) Apply(ctx context.Context) error {
	args := []string{"groupadd"}
	if a.GID != nil {
		args = append(args, gidFlags(*a.GID, a.NonUnique)...)
	}
	if a.System {
		args = append(args, "-r")
	}
	return a.DB.run(ctx, proc.Tool(append(args, "--", a.Name)...))
}

// Assume lets the view show the group.
func (a AddGroup) Assume() {
	a.DB.mu.Lock()
	defer a.DB.mu.Unlock()
	if a.GID == nil {
		a.GID = new(a.DB.groups.freeID(a.System))
	}
	a.DB.groups.assume(a.Name, &Group{Name: a.Name, Passwd: "x", GID: *a.GID})
}

func gidFlags(gid int, nonUnique bool) []string {
	if nonUnique {
		return []string{"-g", strconv.Itoa(gid), "-o"}
	}
	return []string{"-g", strconv.Itoa(gid)}
}

// SetGID renumbers a group.
type SetGID struct {
	DB        *DB
	Name      string
	GID       int
	NonUnique bool
}

// Apply runs groupmod.
func (s SetGID) Apply(ctx context.Context) error {
	args := append([]string{"groupmod"}, gidFlags(s.GID, s.NonUnique)...)
	return s.DB.run(ctx, proc.Tool(append(args, "--", s.Name)...))
}

// Assume lets the view show the new id.
func (s SetGID) Assume() { s.DB.assumeGroup(s.Name, func(g *Group) { g.GID = s.GID }) }

// SetMembers gives a group exactly these members.
type SetMembers struct {
	DB      *DB
	Name    string
	Members []string
}

// Apply runs gpasswd.
func (s SetMembers) Apply(ctx context.Context) error {
	return s.DB.run(ctx, proc.Tool("gpasswd", "-M", strings.Join(s.Members, ","), "--", s.Name))
}

// Assume lets the view show the members.
func (s SetMembers) Assume() { s.DB.assumeGroup(s.Name, func(g *Group) { g.Members = s.Members }) }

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

// Apply runs groupdel.
func (r RemoveGroup) Apply(ctx context.Context) error {
	return r.DB.run(ctx, proc.Tool("groupdel", "--", r.Name))
}

// Assume hides the group.
func (r RemoveGroup) Assume() {
	r.DB.mu.Lock()
	defer r.DB.mu.Unlock()
	r.DB.groups.assume(r.Name, nil)
}
