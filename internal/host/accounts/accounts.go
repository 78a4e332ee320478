// Package accounts reads and changes a host's users and groups. A static
// program cannot load NSS, so it reads the local accounts itself, and asks the
// system's programs only for those of a directory service. Changes go through
// the system's own tools, which keep the locks: useradd and its kin on Linux,
// pw on FreeBSD, and dscl and dseditgroup on macOS.
package accounts

import (
	"context"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/brine-project/brine/internal/host/accounts/sam"
	"github.com/brine-project/brine/internal/host/proc"
)

// DB is one job's view of the accounts. It is safe for concurrent use. Its
// lookups return nil for an account that does not exist; a returned record
// must not be changed.
type DB struct {
	// SAM has the accounts of Windows, where the tables are empty. It is nil elsewhere.
	SAM *sam.DB

	habits
	editor editor

	mu      sync.Mutex
	users   table[User]
	groups  table[Group]
	shadows table[Shadow]
}

// editor is one system's tools for changing accounts.
type editor interface {
	addUser(context.Context, AddUser) error
	changeUser(context.Context, ChangeUser) error
	renameUser(ctx context.Context, db *DB, from, to string) error
	removeUser(context.Context, RemoveUser) error
	checkPassword(SetPassword) error
	setPassword(context.Context, SetPassword) error
	addGroup(context.Context, AddGroup) error
	setGID(context.Context, SetGID) error
	setMembers(context.Context, SetMembers) error
	removeGroup(context.Context, RemoveGroup) error
}

// New returns a view of the host's accounts, whose files, if it has such, are in the folder etc.
func New(etc string) *DB {
	switch runtime.GOOS {
	case "darwin":
		return MacOS()
	case "freebsd":
		return FreeBSD(etc)
	}
	return linux(etc)
}

// Forget drops what was learnt from the host. Assumptions stay.
func (db *DB) Forget() {
	db.mu.Lock()
	defer db.mu.Unlock()
	db.users.loaded, db.groups.loaded, db.shadows.loaded = false, false, false
}

// Reset drops the assumptions too.
func (db *DB) Reset() {
	if db.SAM != nil {
		db.SAM.Reset()
	}
	db.Forget()
	db.mu.Lock()
	defer db.mu.Unlock()
	db.users.assumed, db.groups.assumed, db.shadows.assumed = nil, nil, nil
}

// User finds a user by name or by decimal id.
func (db *DB) User(ctx context.Context, key string) (*User, error) {
	db.mu.Lock()
	defer db.mu.Unlock()
	return db.users.find(ctx, key)
}

// Group finds a group by name or by decimal id.
func (db *DB) Group(ctx context.Context, key string) (*Group, error) {
	db.mu.Lock()
	defer db.mu.Unlock()
	return db.groups.find(ctx, key)
}

// Shadow returns a user's password entry, which only root may read. A user
// without one has a locked password that never ages.
func (db *DB) Shadow(ctx context.Context, name string) (Shadow, error) {
	db.mu.Lock()
	defer db.mu.Unlock()
	shadow, err := db.shadows.find(ctx, name)
	if shadow == nil {
		return db.newShadow(name), err
	}
	return *shadow, nil
}

// Users lists the users.
func (db *DB) Users(ctx context.Context) ([]User, error) {
	db.mu.Lock()
	defer db.mu.Unlock()
	return db.users.all(ctx)
}

// Groups lists the groups.
func (db *DB) Groups(ctx context.Context) ([]Group, error) {
	db.mu.Lock()
	defer db.mu.Unlock()
	return db.groups.all(ctx)
}

// UserName returns the name of a user id, or its digits if it has none.
func (db *DB) UserName(ctx context.Context, uid int) (string, error) {
	user, err := db.User(ctx, strconv.Itoa(uid))
	if user == nil {
		return strconv.Itoa(uid), err
	}
	return user.Name, nil
}

// GroupName returns the name of a group id, or its digits if it has none.
func (db *DB) GroupName(ctx context.Context, gid int) (string, error) {
	group, err := db.Group(ctx, strconv.Itoa(gid))
	if group == nil {
		return strconv.Itoa(gid), err
	}
	return group.Name, nil
}

// GroupsOf returns a user's groups, the primary one included, sorted by name.
func (db *DB) GroupsOf(ctx context.Context, user *User) ([]Group, error) {
	db.mu.Lock()
	defer db.mu.Unlock()
	if err := db.groups.load(ctx); err != nil {
		return nil, err
	}
	groups := slices.DeleteFunc(db.groups.withAssumed(db.groups.local), func(g Group) bool {
		return !slices.Contains(g.Members, user.Name)
	})
	elsewhere, err := db.directoryGroups(ctx, user)
	if err != nil {
		return nil, err
	}
	for _, gid := range append(elsewhere, strconv.Itoa(user.GID)) {
		group, err := db.groups.find(ctx, gid)
		if err != nil {
			return nil, err
		}
		if group != nil && (group.GID == user.GID || !db.groups.isAssumed(group.Name)) {
			groups = append(groups, *group)
		}
	}
	slices.SortFunc(groups, func(a, b Group) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(groups, func(a, b Group) bool { return a.Name == b.Name }), nil
}

// directoryGroups asks id for a user's group ids, if a directory service may
// add to them. nss-systemd, which most hosts name, is not worth a process for
// every user: it adds members only to accounts of its own.
func (db *DB) directoryGroups(ctx context.Context, user *User) ([]string, error) {
	if len(db.groups.others) == 0 || db.users.isAssumed(user.Name) {
		return nil, nil
	}
	local := slices.ContainsFunc(db.users.local, func(u User) bool { return u.Name == user.Name })
	if local && slices.Equal(db.groups.others, []string{"systemd"}) {
		return nil, nil
	}
	out, err := proc.Tool("id", "-G", "--", user.Name).Output(ctx)
	return strings.Fields(out), err
}

// Identity returns the credentials that a login of user would have. The primary group comes first, as the
// BSDs need, and then those that name the user, in case there is no room for all.
func (db *DB) Identity(ctx context.Context, user *User) (*proc.Identity, error) {
	groups, err := db.GroupsOf(ctx, user)
	named, implied := []int{user.GID}, []int(nil)
	for _, group := range groups {
		switch {
		case group.GID == user.GID:
		case slices.Contains(group.Members, user.Name):
			named = append(named, group.GID)
		default:
			implied = append(implied, group.GID)
		}
	}
	gids := slices.Concat(named, implied)
	if db.maxGroups > 0 && len(gids) > db.maxGroups {
		gids = gids[:db.maxGroups]
	}
	return &proc.Identity{UID: user.UID, GID: user.GID, Groups: gids}, err
}

// memberships names the local groups that list a user.
func (db *DB) memberships(ctx context.Context, user string) (names []string, _ error) {
	db.mu.Lock()
	defer db.mu.Unlock()
	err := db.groups.load(ctx)
	for _, group := range db.groups.local {
		if slices.Contains(group.Members, user) {
			names = append(names, group.Name)
		}
	}
	return names, err
}

// Names returns the groups' names.
func Names(groups []Group) []string {
	names := make([]string, len(groups))
	for i, group := range groups {
		names[i] = group.Name
	}
	return names
}

// run runs one of the tools that change accounts.
func (db *DB) run(ctx context.Context, tool proc.Command) error {
	defer db.Forget()
	return tool.Do(ctx)
}
