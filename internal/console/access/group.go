package access

import (
	"context"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/fault"
)

// A Group gives roles to its members, and to those of the directories' groups that are linked to it.
type Group struct {
	UUID  string      `json:"uuid"`
	Name  string      `json:"name"`
	Desc  string      `json:"desc"`
	Roles []string    `json:"roles"`
	Links []GroupLink `json:"links"`
}

// A GroupLink names a directory's group.
type GroupLink struct {
	Source string `json:"config_name"`
	Group  string `json:"external_group"`
}

func (g Group) has(account Account) bool {
	return slices.Contains(account.Groups, g.Name) || slices.ContainsFunc(g.Links, func(link GroupLink) bool {
		return link.Source == account.Source && slices.ContainsFunc(account.DirectoryGroups, func(name string) bool {
			return name == link.Group || link.Source == LDAP && strings.EqualFold(name, link.Group)
		})
	})
}

func loadGroups(ctx context.Context, h db.Handle) ([]Group, error) {
	return db.All[Group](ctx, h, "SELECT uuid, name, description, roles, links FROM console_groups ORDER BY name")
}

// Groups returns all.
func (a *Accounts) Groups(ctx context.Context) ([]Group, error) { return loadGroups(ctx, a.db.Handle) }

// SaveGroup makes a group, or unless onlyNew replaces the description and roles of the one of its name, and returns its UUID.
func (a *Accounts) SaveGroup(ctx context.Context, by *User, g Group, onlyNew bool) (string, error) {
	if err := CheckDescribed("group", g.Name, g.Desc); err != nil {
		return "", err
	}
	g.UUID = uuid.NewString()
	err := a.change(ctx, by, func(e editor) error {
		old, found := e.group(g.Name)
		if found && onlyNew {
			return taken("group", g.Name)
		} else if found {
			g.UUID = old.UUID
		}
		if err := e.mayAssign(ctx, slices.Concat(old.Roles, g.Roles)); err != nil {
			return err
		}
		return e.Exec(ctx, `INSERT INTO console_groups VALUES (?, ?, ?, ?, '[]')
			ON CONFLICT (name) DO UPDATE SET description = excluded.description, roles = excluded.roles`, g.UUID, g.Name, g.Desc, g.Roles)
	})
	return g.UUID, err
}

func (a *Accounts) changeGroup(ctx context.Context, by *User, name string, edit func(editor, Group) error) error {
	return a.change(ctx, by, func(e editor) error {
		g, found := e.group(name)
		if !found {
			return noSuch("group", name)
		}
		if err := e.mayAssign(ctx, g.Roles); err != nil {
			return err
		}
		return edit(e, g)
	})
}

// LinkGroup adds a link to a group, or takes it away.
func (a *Accounts) LinkGroup(ctx context.Context, by *User, name string, link GroupLink, linked bool) error {
	if link.Source != LDAP && link.Source != OIDC {
		return fault.Invalid.Errorf("config_name must be %s or %s", LDAP, OIDC)
	}
	return a.changeGroup(ctx, by, name, func(e editor, g Group) error {
		if g.Links = slices.DeleteFunc(g.Links, func(l GroupLink) bool { return l == link }); linked {
			g.Links = append(g.Links, link)
		}
		return e.Exec(ctx, "UPDATE console_groups SET links = ? WHERE name = ?", g.Links, name)
	})
}

// DeleteGroup deletes a group. Its members leave it, so that they are not in a later one of that name.
func (a *Accounts) DeleteGroup(ctx context.Context, by *User, name string) error {
	return a.changeGroup(ctx, by, name, func(e editor, _ Group) error {
		members, err := db.All[Account](ctx, e.Handle, selectAccounts+"member_of <> '[]'")
		if err != nil {
			return err
		}
		for _, m := range members {
			if i := slices.Index(m.Groups, name); i >= 0 {
				if err := e.Exec(ctx, "UPDATE console_users SET member_of = ? WHERE uuid = ?", slices.Delete(m.Groups, i, i+1), m.UUID); err != nil {
					return err
				}
			}
		}
		return e.Exec(ctx, "DELETE FROM console_groups WHERE name = ?", name)
	})
}
