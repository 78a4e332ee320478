package accounts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/proc"
)

// dscl is the editor that runs dscl(1) and dseditgroup(8). They write whatever they are told, so the checks are made here.
type dscl struct{}

func checkRecordName(name string) error {
	if name == "" || strings.ContainsAny(name[:1], "-.") || strings.ContainsAny(name, "/\\:,\"' \t\r\n") {
		return fmt.Errorf("'%s' cannot be the name of an account", name)
	}
	return nil
}

func editGroup(ctx context.Context, db *DB, operation, name string, flags ...string) error {
	if err := checkRecordName(name); err != nil {
		return err
	}
	return db.run(ctx, proc.Tool(slices.Concat([]string{"dseditgroup", "-q", "-o", operation}, flags, []string{name})...))
}

// flush keeps dscacheutil from finding what was just deleted.
func flush(ctx context.Context, db *DB) error {
	return db.run(ctx, proc.Tool("dscacheutil", "-flushcache"))
}

func newID[R record](ctx context.Context, db *DB, t *table[R], system bool) (*int, error) {
	db.mu.Lock()
	defer db.mu.Unlock()
	id, err := t.freeID(ctx, db.firstID, system)
	return &id, err
}

func (d dscl) addUser(ctx context.Context, a AddUser) error {
	db := a.DB
	profile, err := d.newProfile(ctx, a)
	if err != nil {
		return err
	}
	if err := d.write(ctx, db, a.Name, profile); err != nil {
		return err
	}
	user, err := db.localUser(ctx, a.Name)
	if err != nil || !a.CreateHome {
		return err
	}
	view := files.New()
	if home, err := view.Lstat(user.Home); err != nil || home.Exists() {
		return err
	}
	if err := (files.MakeDir{FS: view, Path: filepath.Dir(user.Home)}).Apply(ctx); err != nil {
		return err
	}
	return files.MakeDir{FS: view, Path: user.Home, Attrs: files.Attrs{UID: &user.UID, GID: &user.GID, Mode: new(files.Mode(0o755))}}.Apply(ctx)
}

// newProfile fills in what useradd would, and makes the user's own group if there is to be one.
func (d dscl) newProfile(ctx context.Context, a AddUser) (Profile, error) {
	db := a.DB
	err := cmp.Or(checkRecordName(a.Name), db.checkNewUser(ctx, a.Name))
	switch {
	case err != nil:
	case a.UID == nil:
		a.UID, err = newID(ctx, db, &db.users, a.System)
	case !a.NonUnique:
		err = checkFree(ctx, db.User, *a.UID, a.Name)
	}
	if err == nil && a.getsOwnGroup() {
		a.Group, err = a.Name, d.addGroup(ctx, AddGroup{DB: db, Name: a.Name, System: a.System})
	}
	a.Group, a.Home, a.Shell = cmp.Or(a.Group, strconv.Itoa(db.commonGID)), cmp.Or(a.Home, db.homes+a.Name), cmp.Or(a.Shell, db.shell)
	return a.Profile, err
}

func (d dscl) changeUser(ctx context.Context, c ChangeUser) error {
	profile, err := c.prepare(ctx)
	if err != nil {
		return err
	}
	return d.write(ctx, c.DB, c.Name, profile)
}

// write sets a user's attributes, which creates the record if need be, and then the groups.
func (d dscl) write(ctx context.Context, db *DB, name string, p Profile) error {
	attributes, err := d.attributes(ctx, db, p)
	if err != nil {
		return err
	}
	for _, attribute := range attributes {
		if err := db.run(ctx, proc.Tool("dscl", ".", "-create", "/Users/"+name, attribute[0], attribute[1])); err != nil {
			return err
		}
	}
	if p.Groups == nil {
		return nil
	}
	return d.setGroups(ctx, db, name, *p.Groups)
}

// attributes puts the id last: a record counts as a user only once it has one, so an interrupted creation is made again.
func (dscl) attributes(ctx context.Context, db *DB, p Profile) ([][2]string, error) {
	attributes := [][2]string{{"NFSHomeDirectory", p.Home}, {"UserShell", p.Shell}}
	attributes = slices.DeleteFunc(attributes, func(a [2]string) bool { return a[1] == "" })
	if p.Gecos != nil {
		if *p.Gecos != (Gecos{p.Gecos[0]}) {
			return nil, errors.New("macOS keeps a user's fullname, but no roomnumber, workphone, homephone or other")
		}
		attributes = append(attributes, [2]string{"RealName", p.Gecos[0]})
	}
	if p.Group != "" {
		group, err := db.existingGroup(ctx, p.Group)
		if err != nil {
			return nil, err
		}
		attributes = append(attributes, [2]string{"PrimaryGroupID", strconv.Itoa(group.GID)})
	}
	if p.UID != nil {
		attributes = append(attributes, [2]string{"UniqueID", strconv.Itoa(*p.UID)})
	}
	return attributes, nil
}

func (dscl) setGroups(ctx context.Context, db *DB, user string, wanted []string) error {
	present, err := db.memberships(ctx, user)
	if err != nil {
		return err
	}
	return reconcile(present, wanted, func(flag, group string) error { return editGroup(ctx, db, "edit", group, flag, user, "-t", "user") })
}

// reconcile calls edit with dseditgroup's flag for each name that is to be added or deleted.
func reconcile(present, wanted []string, edit func(flag, name string) error) error {
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(present, wanted)))) {
		var err error
		if !slices.Contains(present, name) {
			err = edit("-a", name)
		} else if !slices.Contains(wanted, name) {
			err = edit("-d", name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// renameUser leaves and joins the groups, which list their members by name.
func (d dscl) renameUser(ctx context.Context, db *DB, from, to string) error {
	_, err := db.localUser(ctx, from)
	groups, groupsErr := db.memberships(ctx, from)
	if err := cmp.Or(err, groupsErr, checkRecordName(to), db.checkNewUser(ctx, to)); err != nil {
		return err
	}
	if err := d.setGroups(ctx, db, from, nil); err != nil {
		return err
	}
	if err := db.run(ctx, proc.Tool("dscl", ".", "-change", "/Users/"+from, "RecordName", from, to)); err != nil {
		return errors.Join(err, d.setGroups(ctx, db, from, groups))
	}
	return errors.Join(flush(ctx, db), d.setGroups(ctx, db, to, groups))
}

func (d dscl) removeUser(ctx context.Context, r RemoveUser) error {
	user, err := r.DB.localUser(ctx, r.Name)
	if err == nil {
		err = d.setGroups(ctx, r.DB, r.Name, nil) // or a later user of that name would inherit them
	}
	if err == nil {
		err = r.DB.run(ctx, proc.Tool("dscl", ".", "-delete", "/Users/"+r.Name))
	}
	if err == nil {
		err = flush(ctx, r.DB)
	}
	if err != nil || !r.Purge {
		return err
	}
	if own, err := ownsHome(user); !own {
		return err
	}
	return files.Remove{FS: files.New(), Path: user.Home}.Apply(ctx)
}

func (dscl) addGroup(ctx context.Context, a AddGroup) error {
	existing, err := a.DB.Group(ctx, a.Name)
	switch {
	case err != nil:
	case existing != nil: // dseditgroup would replace it
		err = fmt.Errorf("the group '%s' exists already", a.Name)
	case a.GID == nil:
		a.GID, err = newID(ctx, a.DB, &a.DB.groups, a.System)
	case !a.NonUnique:
		err = checkFree(ctx, a.DB.Group, *a.GID, a.Name)
	}
	if err != nil {
		return err
	}
	return editGroup(ctx, a.DB, "create", a.Name, "-i", strconv.Itoa(*a.GID))
}

func (dscl) setGID(ctx context.Context, s SetGID) error {
	if err := s.check(ctx); err != nil {
		return err
	}
	return editGroup(ctx, s.DB, "edit", s.Name, "-i", strconv.Itoa(s.GID))
}

func (dscl) setMembers(ctx context.Context, s SetMembers) error {
	group, err := s.DB.existingGroup(ctx, s.Name)
	if err != nil {
		return err
	}
	return reconcile(group.Members, s.Members, func(flag, member string) error {
		if user, err := s.DB.User(ctx, member); user == nil && err == nil && flag == "-d" { // dseditgroup knows only users who exist
			return s.DB.run(ctx, proc.Tool("dscl", ".", "-delete", "/Groups/"+group.Name, "GroupMembership", member))
		}
		return editGroup(ctx, s.DB, "edit", group.Name, flag, member, "-t", "user")
	})
}

func (dscl) removeGroup(ctx context.Context, r RemoveGroup) error {
	if err := editGroup(ctx, r.DB, "delete", r.Name); err != nil {
		return err
	}
	return flush(ctx, r.DB)
}
