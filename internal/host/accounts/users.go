package accounts

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/proc"
)

// Profile is what can be set of a new user and of an existing one. A zero field is left alone.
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

// flags are those that useradd, usermod and pw have in common.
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
	if db.groups.load(context.Background()) != nil {
		return
	}
	for _, group := range db.groups.withAssumed(db.groups.local) {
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

// guessID is the id that a dry run gives a new account. The caller holds db.mu.
func guessID[R record](db *DB, t *table[R], system bool) int {
	id, _ := t.freeID(context.Background(), db.firstID, system && db.SystemIDs) // a later planner meets any error again
	return id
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

// Apply creates the user.
func (a AddUser) Apply(ctx context.Context) error { return a.DB.editor.addUser(ctx, a) }

// getsOwnGroup reports whether the primary group is to be one of the user's own name.
func (a AddUser) getsOwnGroup() bool { return a.Group == "" && *cmp.Or(a.OwnGroup, &a.DB.ownGroups) }

// Assume lets the view show the user, with the usual defaults for what is not given.
func (a AddUser) Assume() {
	db := a.DB
	db.mu.Lock()
	defer db.mu.Unlock()
	user := User{Name: a.Name, Passwd: "x", UID: guessID(db, &db.users, a.System), GID: db.commonGID, Home: db.homes + a.Name, Shell: db.shell}
	if a.getsOwnGroup() && known(&db.groups, a.Name) == nil {
		user.GID = guessID(db, &db.groups, a.System)
		db.groups.assume(a.Name, &Group{Name: a.Name, Passwd: "x", GID: user.GID})
	}
	user = db.assumeUser(user, a.Profile, false)
	db.shadows.assume(a.Name, new(db.newShadow(a.Name)))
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

// Apply changes the user.
func (c ChangeUser) Apply(ctx context.Context) error { return c.DB.editor.changeUser(ctx, c) }

// prepare does what usermod would before it changes the entry, for the tools that do not.
// It returns the profile with every group that the user is to be in.
func (c ChangeUser) prepare(ctx context.Context) (Profile, error) {
	user, err := c.DB.localUser(ctx, c.Name)
	if err == nil && c.UID != nil && !c.NonUnique {
		err = checkFree(ctx, c.DB.User, *c.UID, c.Name)
	}
	if err == nil && c.KeepGroups && c.Groups != nil {
		var present []string
		present, err = c.DB.memberships(ctx, c.Name)
		c.Groups = new(slices.Concat(present, *c.Groups))
	}
	if err == nil && c.MoveHome && c.Home != "" && c.Home != user.Home {
		err = moveHome(ctx, user, c.Home)
	}
	return c.Profile, err
}

// localUser finds a user who is in no directory service, by name.
func (db *DB) localUser(ctx context.Context, name string) (User, error) {
	db.mu.Lock()
	defer db.mu.Unlock()
	err := db.users.load(ctx)
	if i := slices.IndexFunc(db.users.local, func(u User) bool { return u.Name == name }); i >= 0 {
		return db.users.local[i], err
	}
	return User{}, cmp.Or(err, fmt.Errorf("there is no local user '%s'", name))
}

func (db *DB) checkNewUser(ctx context.Context, name string) error {
	user, err := db.User(ctx, name)
	if user != nil {
		return fmt.Errorf("the user '%s' exists already", name)
	}
	return err
}

// ownsHome keeps a folder that many accounts share, such as /var/empty, from being moved or deleted.
func ownsHome(user User) (bool, error) {
	info, err := files.New().Lstat(user.Home)
	return info.Kind == files.Dir && info.UID == user.UID, err
}

func moveHome(ctx context.Context, user User, to string) error {
	if own, err := ownsHome(user); !own {
		return cmp.Or(err, fmt.Errorf("%s is not a folder that belongs to %s, so it is not moved", user.Home, user.Name))
	}
	if there, err := files.New().Lstat(to); err != nil || there.Exists() {
		return cmp.Or(err, fmt.Errorf("the home of %s cannot be moved to %s, which exists", user.Name, to))
	}
	return proc.Tool("mv", "--", user.Home, to).Do(ctx)
}

// Assume lets the view show the changed user.
func (c ChangeUser) Assume() {
	c.DB.mu.Lock()
	defer c.DB.mu.Unlock()
	if user := known(&c.DB.users, c.Name); user != nil {
		c.DB.assumeUser(*user, c.Profile, c.KeepGroups)
	}
}

// RenameUser gives a user another name.
func (db *DB) RenameUser(ctx context.Context, from, to string) error {
	return db.editor.renameUser(ctx, db, from, to)
}

// RemoveUser deletes a user.
type RemoveUser struct {
	DB    *DB
	FS    *files.FS // hides the home folder in a dry run
	Name  string
	Purge bool // delete the home folder and mail too
	Force bool // even if the user is logged in
}

// Apply deletes the user.
func (r RemoveUser) Apply(ctx context.Context) error { return r.DB.editor.removeUser(ctx, r) }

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
	if own := known(&db.groups, r.Name); db.ownGroups && own != nil && own.GID == user.GID && len(own.Members) == 0 {
		db.groups.assume(r.Name, nil)
	}
	if r.Purge {
		files.Remove{FS: r.FS, Path: user.Home}.Assume()
	}
}
