package access

import (
	"context"
	"slices"

	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/fault"
)

// A catalog is all the roles and groups.
type catalog struct {
	roles  []Role
	groups []Group
}

func loadCatalog(ctx context.Context, h db.Handle) (c catalog, err error) {
	if c.roles, err = loadRoles(ctx, h); err == nil {
		c.groups, err = loadGroups(ctx, h)
	}
	return c, err
}

func (c catalog) role(name string) (Role, bool) {
	if i := slices.IndexFunc(c.roles, func(r Role) bool { return r.Name == name }); i >= 0 {
		return c.roles[i], true
	}
	return Role{}, false
}

func (c catalog) group(name string) (Group, bool) {
	if i := slices.IndexFunc(c.groups, func(g Group) bool { return g.Name == name }); i >= 0 {
		return c.groups[i], true
	}
	return Group{}, false
}

func (c catalog) rolesOf(account Account) []string {
	names := append([]string{UserRole}, account.Roles...)
	for _, g := range c.groups {
		if g.has(account) {
			names = append(names, g.Roles...)
		}
	}
	return names
}

func noSuch(what, name string) error {
	return fault.NotFound.Errorf("there is no %s %.80q", what, name)
}

func taken(what, name string) error {
	return fault.Conflict.Errorf("there is a %s called %s", what, name).WithHint("choose another name, or edit that one")
}

// An editor changes accounts in one transaction, for a user whose rights it has read in that transaction.
type editor struct {
	db.Handle
	catalog
	by *User
}

// change refuses an edit that would leave no superuser who can log in without a directory.
func (a *Accounts) change(ctx context.Context, by *User, edit func(editor) error) error {
	return a.db.Write(ctx, lock, func(tx db.Handle) error {
		current, c, err := loadUser(ctx, tx, by.UUID)
		if err != nil {
			return err
		}
		if err := edit(editor{tx, c, current}); err != nil {
			return err
		}
		roles, err := db.All[[]string](ctx, tx, "SELECT roles FROM console_users WHERE source = ? AND NOT disabled", Local)
		if err == nil && !slices.ContainsFunc(roles, func(names []string) bool { return slices.Contains(names, SuperuserRole) }) {
			return fault.Conflict.Errorf("that would remove the last local superuser").WithHint("first give another local user the role %s", SuperuserRole)
		}
		return err
	})
}

func (e editor) mayChange(role Role) error {
	if role.Builtin {
		return fault.Invalid.Errorf("%s is built in, and cannot be changed", role.Name).WithHint("save a role under another name")
	}
	return e.by.mayGive(role)
}

// mayAssign refuses roles that are unknown or have more than the editor, be it only a grant on a saved object.
func (e editor) mayAssign(ctx context.Context, names []string) error {
	for _, name := range names {
		role, found := e.role(name)
		if !found {
			return noSuch("role", name)
		}
		if err := e.by.mayGive(role); err != nil {
			return err
		}
		if e.by.Has(ObjectAdmin) || slices.Contains(e.by.RoleNames(), name) {
			continue
		}
		grants, err := db.One[int](ctx, e.Handle, "SELECT COUNT(*) FROM console_grants WHERE role = ?", name)
		if err != nil {
			return err
		}
		if grants > 0 {
			return fault.Forbidden.Errorf("the role %s has grants on saved objects, and %s has neither it nor %s", name, e.by.Name, ObjectAdmin)
		}
	}
	return nil
}
