package access

import (
	"context"
	"slices"

	"github.com/google/uuid"

	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/fault"
)

// The built-in roles. Everyone has UserRole.
const (
	UserRole          = "User"
	AdministratorRole = "Administrator"
	SuperuserRole     = "Superuser"
)

// A Role is a named set of Rights.
type Role struct {
	UUID    string `json:"uuid"`
	Name    string `json:"name"`
	Desc    string `json:"desc"`
	Rights  Rights `json:"rights"`
	Builtin bool   `json:"builtin"`
}

func builtinRoles() (roles []Role) {
	all := []string{"*"}
	var perms []Permission
	for _, role := range []Role{
		{Name: UserRole, Desc: "Everyone has it. It reaches no minion by itself."},
		{Name: AdministratorRole, Desc: "Runs anything on any minion, and manages keys, saved objects and users."},
		{Name: SuperuserRole, Desc: "May do everything."},
	} {
		for _, p := range Permissions() {
			if p.From == role.Name {
				perms = append(perms, p.Name)
			}
		}
		if role.Name != UserRole {
			role.Rights = Rights{Reach: Reach{all, all}, Functions: all, SLS: all, Runners: all, Wheel: all}
		}
		role.UUID, role.Builtin, role.Rights.Perms = uuid.NewSHA1(uuid.Nil, []byte(role.Name)).String(), true, slices.Clone(perms)
		roles = append(roles, role)
	}
	return roles
}

func loadRoles(ctx context.Context, h db.Handle) ([]Role, error) {
	saved, err := db.All[Role](ctx, h, "SELECT uuid, name, description, rights FROM console_roles ORDER BY name")
	return append(builtinRoles(), saved...), err
}

// Roles returns all, the built-in ones first.
func (a *Accounts) Roles(ctx context.Context) ([]Role, error) { return loadRoles(ctx, a.db.Handle) }

// SaveRole makes a role, or unless onlyNew replaces the one of its name, and returns its UUID.
func (a *Accounts) SaveRole(ctx context.Context, by *User, role Role, onlyNew bool) (string, error) {
	if err := CheckDescribed("role", role.Name, role.Desc); err != nil {
		return "", err
	}
	if err := role.Rights.check(); err != nil {
		return "", err
	}
	role.UUID = uuid.NewString()
	err := a.change(ctx, by, func(e editor) error {
		if old, found := e.role(role.Name); found && onlyNew {
			return taken("role", role.Name)
		} else if found {
			if err := e.mayChange(old); err != nil {
				return err
			}
			role.UUID = old.UUID
		}
		if err := e.by.mayGive(role); err != nil {
			return err
		}
		return e.Exec(ctx, `INSERT INTO console_roles VALUES (?, ?, ?, ?)
			ON CONFLICT (name) DO UPDATE SET description = excluded.description, rights = excluded.rights`, role.UUID, role.Name, role.Desc, role.Rights)
	})
	return role.UUID, err
}

// DeleteRole deletes a role that nobody has.
func (a *Accounts) DeleteRole(ctx context.Context, by *User, name string) error {
	return a.change(ctx, by, func(e editor) error {
		role, found := e.role(name)
		if !found {
			return noSuch("role", name)
		}
		if err := e.mayChange(role); err != nil {
			return err
		}
		holders, err := db.All[struct {
			Name  string
			Roles []string
		}](ctx, e.Handle, "SELECT 'the user ' || name, roles FROM console_users UNION ALL SELECT 'the group ' || name, roles FROM console_groups")
		if err != nil {
			return err
		}
		for _, holder := range holders {
			if slices.Contains(holder.Roles, name) {
				return fault.Conflict.Errorf("%s has the role %s", holder.Name, name).WithHint("take it away first")
			}
		}
		if err := e.Exec(ctx, "DELETE FROM console_grants WHERE role = ?", name); err != nil {
			return err
		}
		return e.Exec(ctx, "DELETE FROM console_roles WHERE name = ?", name)
	})
}
