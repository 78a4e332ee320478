package sam

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

// Over returns have with the texts that p gives.
func (p Profile) Over(have Profile) Profile {
	return Profile{
		cmp.Or(p.FullName, have.FullName), cmp.Or(p.Description, have.Description), cmp.Or(p.Home, have.Home),
		cmp.Or(p.HomeDrive, have.HomeDrive), cmp.Or(p.Folder, have.Folder), cmp.Or(p.LogonScript, have.LogonScript),
	}
}

// AddUser creates a user, who is in no group.
type AddUser struct {
	DB       *DB
	Name     string
	Password Password
	Profile
}

// Apply creates the user.
func (a AddUser) Apply(context.Context) error {
	if err := a.DB.store.AddUser(a.Name, a.Password.text); err != nil {
		return err
	}
	return a.DB.store.SetProfile(a.Name, a.Profile)
}

// Assume lets the view show the user.
func (a AddUser) Assume() {
	a.DB.mu.Lock()
	defer a.DB.mu.Unlock()
	a.DB.users[strings.ToLower(a.Name)] = &User{Name: a.Name, SID: assumedSID(a.Name), Profile: a.Profile, password: &a.Password}
}

// ChangeUser changes an existing user. A zero field is left alone.
type ChangeUser struct {
	DB       *DB
	Name     string
	Password Password
	Profile
	Set, Clear Flag
}

// Apply changes the user.
func (c ChangeUser) Apply(context.Context) error {
	store := c.DB.store
	user, err := existingUser(store, c.Name)
	if err == nil && c.Password.text != "" {
		err = store.SetPassword(c.Name, c.Password.text)
	}
	if err == nil && c.Set|c.Clear != 0 {
		err = store.SetFlags(c.Name, user.Flags&^c.Clear|c.Set)
	}
	if err != nil {
		return err
	}
	return store.SetProfile(c.Name, c.Profile)
}

func existingUser(store Store, name string) (*User, error) {
	user, err := store.User(name)
	if user == nil && err == nil {
		err = fmt.Errorf("the user '%s' does not exist", name)
	}
	return user, err
}

// Assume lets the view show the changed user.
func (c ChangeUser) Assume() {
	c.DB.mu.Lock()
	defer c.DB.mu.Unlock()
	user, _ := c.DB.user(c.Name) // a later planner meets any error again
	if user == nil {
		return
	}
	user.Profile, user.Flags = c.Over(user.Profile), user.Flags&^c.Clear|c.Set
	if c.Password.text != "" {
		user.password = &c.Password
	}
	c.DB.users[strings.ToLower(c.Name)] = user
}

// RemoveUser deletes a user.
type RemoveUser struct {
	DB    *DB
	Name  string
	Purge bool // delete the profile's folder too
}

// Apply deletes the user, unless the profile is to go and cannot, as while it is in use.
func (r RemoveUser) Apply(context.Context) error {
	user, err := existingUser(r.DB.store, r.Name)
	if err == nil && r.Purge {
		err = r.DB.store.RemoveProfile(user.SID)
	}
	if err != nil {
		return err
	}
	return r.DB.store.RemoveUser(r.Name)
}

// Assume hides the user, in groups too.
func (r RemoveUser) Assume() {
	if user, _ := r.DB.User(r.Name); user != nil { // a later planner meets any error again
		for _, group := range user.Groups {
			ChangeMembers{DB: r.DB, Name: group, Leave: []string{user.SID}}.Assume()
		}
	}
	r.DB.mu.Lock()
	defer r.DB.mu.Unlock()
	r.DB.users[strings.ToLower(r.Name)] = nil
}

// AddGroup creates a group.
type AddGroup struct {
	DB   *DB
	Name string
}

// Apply creates the group.
func (a AddGroup) Apply(context.Context) error { return a.DB.store.AddGroup(a.Name) }

// Assume lets the view show the group.
func (a AddGroup) Assume() { a.DB.assumeGroup(a.Name, &Group{Name: a.Name}) }

// RemoveGroup deletes a group.
type RemoveGroup struct {
	DB   *DB
	Name string
}

// Apply deletes the group.
func (r RemoveGroup) Apply(context.Context) error { return r.DB.store.RemoveGroup(r.Name) }

// Assume hides the group.
func (r RemoveGroup) Assume() { r.DB.assumeGroup(r.Name, nil) }

func (db *DB) assumeGroup(name string, group *Group) {
	db.mu.Lock()
	defer db.mu.Unlock()
	db.groups[strings.ToLower(name)] = group
}

// ChangeMembers adds accounts to a group, and then takes others out.
type ChangeMembers struct {
	DB    *DB
	Name  string
	Join  []string // by any name, since an earlier step may make one
	Leave []string // by SID, since one may have no name
}

// Apply stops at the first failure.
func (c ChangeMembers) Apply(context.Context) error {
	for _, account := range c.Join {
		member, err := c.DB.Find(account)
		if member == nil {
			return cmp.Or(err, fmt.Errorf("the account '%s' was not found", account))
		}
		if err := c.DB.store.Join(c.Name, member.SID); err != nil {
			return err
		}
	}
	for _, sid := range c.Leave {
		if err := c.DB.store.Leave(c.Name, sid); err != nil {
			return err
		}
	}
	return nil
}

// Assume lets the view show the members.
func (c ChangeMembers) Assume() {
	c.DB.mu.Lock()
	defer c.DB.mu.Unlock()
	have, _ := c.DB.group(c.Name) // a later planner meets any error again
	if have == nil {
		return
	}
	group := &Group{have.Name, slices.DeleteFunc(slices.Clone(have.Members), func(m Member) bool { return slices.Contains(c.Leave, m.SID) })}
	for _, account := range c.Join {
		if member, _ := c.DB.find(account); member != nil && !group.Has(member.SID) {
			group.Members = append(group.Members, *member)
		}
	}
	c.DB.groups[strings.ToLower(c.Name)] = group
}
