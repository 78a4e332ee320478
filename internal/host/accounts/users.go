package accounts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/proc"
)

// Profile is what useradd and usermod can both set. A zero field is left alone.
type Profile struct {
	UID         *int
	Group       string // the primary group's name or decimal id
	Groups      *[]string
	Gecos       *Gecos
	Home, Shell string
	NonUnique   bool // the uid may be another user's too
}

// Empty reports whether p sets nothing.
func (p Profile) Empty() bool { return p == Profile{NonUnique: p.NonUnique} }

func (p Profile) flags() []string {
	var flags []string
	add := func(flag, text string) {
		if text != "" {
			flags = append(flags, flag, text)
		}
	}
	if p.UID != nil {
		add("-u", strconv.Itoa(*p.UID))
		if p.NonUnique {
			flags = append(flags, "-o")
		}
	}
	add("-g", p.Group)
	add("-d", p.Home)
	add("-s", p.Shell)
	if p.Groups != nil {
		flags = append(flags, "-G", strings.Join(*p.Groups, ","))
	}
	if p.Gecos != nil {
		flags = append(flags, "-c", p.Gecos.String())
	}
	return flags
}

// assumeUser lets the view show user with the profile p. The caller holds db.mu.
func (db *DB) assumeUser(user User, p Profile, keepGroups bool) User {
	if p.UID != nil {
		user.UID = *p.UID
	}
	if group := known(&db.groups, p.Group); group != nil {
		user.GID = group.GID
	}
	if p.Gecos != nil {
		user.Gecos = *p.Gecos
	}
	user.Home, user.Shell = cmp.Or(p.Home, user.Home), cmp.Or(p.Shell, user.Shell)
	db.users.assume(user.Name, &user)
	if p.Groups != nil {
		db.assumeMemberships(user.Name, *p.Groups, keepGroups)
	}
	return user
}

// assumeMemberships makes user a member of the named groups.
func (db *DB) assumeMemberships(user string, names []string, keepOthers bool) {
	if db.groups.load() != nil {
		return
	}
	for _, group := range db.groups.withAssumed(db.groups.inFile) {
		if wanted := slices.Contains(names, group.Name); wanted != slices.Contains(group.Members, user) && (wanted || !keepOthers) {
			group.Members = slices.DeleteFunc(slices.Clone(group.Members), func(m string) bool { return m == user })
			if wanted {
				group.Members = append(group.Members, user)
			}
			db.groups.assume(group.Name, &group)
		}
	}
}

// known finds a record for an Assume method. The planner has looked it up
// already, and a later one meets any error again.
func known[R record](t *table[R], key string) *R {
	r, _ := t.find(context.Background(), key)
	return r
}

// AddUser creates a user.
type AddUser struct {
	DB   *DB
	FS   *files.FS // shows the home folder in a dry run
	Name string
	Profile
	OwnGroup   *bool // whether to make a group of the same name; nil for the system's habit
	CreateHome bool
	System     bool
	NoLogInit  bool
}

// Apply runs useradd.
func (a AddUser) Apply(ctx context.Context) error {
	args := append([]string{"useradd"}, a.flags()...)
	for _, option := range []struct {
		flag string
		on   bool
	}{
		{"-m", a.CreateHome}, {"-M", !a.CreateHome}, {"-r", a.System}, {"-l", a.NoLogInit},
		{"-U", a.Group == "" && a.OwnGroup != nil && *a.OwnGroup}, {"-N", a.OwnGroup != nil && !*a.OwnGroup},
	} {
		if option.on {
			args = append(args, option.flag)
		}
	}
	return a.DB.run(ctx, proc.Tool(append(args, "--", a.Name)...))
}

// Assume lets the view show the user, with the usual defaults for what is not given.
func (a AddUser) Assume() {
	const usersGID = 100
	db := a.DB
	db.mu.Lock()
	defer db.mu.Unlock()
	user := User{Name: a.Name, Passwd: "x", UID: db.users.freeID(a.System), GID: usersGID, Home: "/home/" + a.Name, Shell: "/bin/sh"}
	if a.Group == "" && (a.OwnGroup == nil || *a.OwnGroup) && known(&db.groups, a.Name) == nil {
		user.GID = db.groups.freeID(a.System)
		db.groups.assume(a.Name, &Group{Name: a.Name, Passwd: "x", GID: user.GID})
	}
	user = db.assumeUser(user, a.Profile, false)
	db.shadows.assume(a.Name, new(newShadow(a.Name)))
	if a.CreateHome {
		files.MakeDir{FS: a.FS, Path: user.Home, Attrs: files.Attrs{UID: &user.UID, GID: &user.GID}}.Assume()
	}
}

// ChangeUser changes an existing user.
type ChangeUser struct {
	DB   *DB
	Name string
	Profile
	MoveHome   bool
	KeepGroups bool // Groups are added to the present ones
}

// Apply runs usermod.
func (c ChangeUser) Apply(ctx context.Context) error {
	args := append([]string{"usermod"}, c.flags()...)
	if c.MoveHome {
		args = append(args, "-m")
	}
	if c.KeepGroups && c.Groups != nil {
		args = append(args, "-a")
	}
	return c.DB.run(ctx, proc.Tool(append(args, "--", c.Name)...))
}

// Assume lets the view show the changed user.
func (c ChangeUser) Assume() {
	c.DB.mu.Lock()
	defer c.DB.mu.Unlock()
	if user := known(&c.DB.users, c.Name); user != nil {
		c.DB.assumeUser(*user, c.Profile, c.KeepGroups)
	}
}

// RemoveUser deletes a user.
type RemoveUser struct {
	DB    *DB
	FS    *files.FS // hides the home folder in a dry run
	Name  string
	Purge bool // delete the home folder and mail too
	Force bool // even if the user is logged in
}

// Apply runs userdel.
func (r RemoveUser) Apply(ctx context.Context) error {
	const cannotRemoveFiles = 12
	args := []string{"userdel"}
	if r.Purge {
		args = append(args, "-r")
	}
	if r.Force {
		args = append(args, "-f")
	}
	err := r.DB.run(ctx, proc.Tool(append(args, "--", r.Name)...))
	if exit, ok := errors.AsType[*proc.ExitError](err); ok && exit.Code == cannotRemoveFiles && strings.Contains(exit.Stderr, "mail spool") && !strings.Contains(exit.Stderr, "directory") {
		return nil // some versions count a mailbox that never existed as a failure
	}
	return err
}

// Assume hides the user, and the group that was the user's alone.
func (r RemoveUser) Assume() {
	db := r.DB
	db.mu.Lock()
	defer db.mu.Unlock()
	user := known(&db.users, r.Name)
	if user == nil {
		return
	}
	db.users.assume(r.Name, nil)
	db.assumeMemberships(r.Name, nil, false)
	if own := known(&db.groups, r.Name); own != nil && own.GID == user.GID && len(own.Members) == 0 {
		db.groups.assume(r.Name, nil)
	}
	if r.Purge {
		files.Remove{FS: r.FS, Path: user.Home}.Assume()
	}
}

// SetPassword changes a user's password and its ageing. A nil field is left alone.
type SetPassword struct {
	DB                                           *DB
	Name                                         string
	Hash                                         *string
	LastChange, Min, Max, Warn, Inactive, Expire *int
}

// Empty reports whether s changes nothing.
func (s SetPassword) Empty() bool { return s == SetPassword{DB: s.DB, Name: s.Name} }

func (s SetPassword) ageing() []*int {
	return []*int{s.LastChange, s.Min, s.Max, s.Warn, s.Inactive, s.Expire}
}

// Apply runs chpasswd, which takes the hash where other users cannot see it, and chage.
func (s SetPassword) Apply(ctx context.Context) error {
	if s.Hash != nil {
		if strings.ContainsAny(s.Name+*s.Hash, ":\n") {
			return fmt.Errorf("the password hash of %s holds a colon or a line break", s.Name)
		}
		tool := proc.Tool("chpasswd", "-e")
		tool.Stdin = s.Name + ":" + *s.Hash + "\n"
		if err := s.DB.run(ctx, tool); err != nil {
			return err
		}
	}
	args := []string{"chage"}
	for i, flag := range []string{"-d", "-m", "-M", "-W", "-I", "-E"} {
		if days := s.ageing()[i]; days != nil {
			args = append(args, flag, strconv.Itoa(*days))
		}
	}
	if len(args) == 1 {
		return nil
	}
	return s.DB.run(ctx, proc.Tool(append(args, "--", s.Name)...))
}

// Assume lets the view show the new entry.
func (s SetPassword) Assume() {
	shadow, _ := s.DB.Shadow(context.Background(), s.Name) // a later planner meets any error again
	if s.Hash != nil {
		shadow.Hash = *s.Hash
	}
	for i, field := range []*int{&shadow.LastChange, &shadow.Min, &shadow.Max, &shadow.Warn, &shadow.Inactive, &shadow.Expire} {
		if days := s.ageing()[i]; days != nil {
			*field = *days
		}
	}
	s.DB.mu.Lock()
	defer s.DB.mu.Unlock()
	s.DB.shadows.assume(s.Name, &shadow)
}
