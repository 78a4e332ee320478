package access

import (
	"context"
	"errors"
	"fmt"

	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/fault"
	"github.com/brine-project/brine/internal/value"
)

// A Right is one thing that a role may do with a saved object. Its owner, and those with ObjectAdmin, have all.
type Right string

// The rights. Each gives Discover too, and Write gives Read.
const (
	// Discover is to see that it exists, and its name.
	Discover Right = "discover"
	// Read is to see all of it, and to use it.
	Read   Right = "read"
	Write  Right = "write"
	Delete Right = "delete"
	// Share is to change its grants. No grant gives it.
	Share Right = "share"
)

// A Grant is one role's rights to one object.
type Grant struct {
	Discover bool `json:"discover"`
	Read     bool `json:"read"`
	Write    bool `json:"write"`
	Delete   bool `json:"delete"`
}

// Grants are an object's, by role.
type Grants map[string]Grant

// UnmarshalValue reads {role: {read, write, delete, discover}}.
func (g *Grants) UnmarshalValue(v value.Value) error {
	misshapen := errors.New("must map roles to mappings of read, write, delete and discover to true or false")
	roles, ok := v.(*value.Dict)
	if !ok {
		return misshapen
	}
	*g = Grants{}
	for role, item := range roles.All() {
		var grant Grant
		fields := map[string]*bool{"discover": &grant.Discover, "read": &grant.Read, "write": &grant.Write, "delete": &grant.Delete}
		rights, ok := item.(*value.Dict)
		for right, flag := range rights.All() {
			field := fields[value.Str(right)]
			if ok = ok && field != nil; ok {
				*field, ok = flag.(bool)
			}
		}
		if !ok {
			return misshapen
		}
		(*g)[value.Str(role)] = grant
	}
	return nil
}

// Objects are the saved objects of one kind. Their table has the columns uuid and owner, which is a user's UUID.
type Objects struct{ Noun, Table string }

// allowed returns a condition on the rows of the table, which the statement must call by its name, with its arguments.
func (o Objects) allowed(u *User, right Right) (string, []any) {
	if u.Has(ObjectAdmin) {
		return "TRUE", nil
	}
	if right == Share {
		return o.Table + ".owner = ?", []any{u.UUID}
	}
	return fmt.Sprintf("(%[1]s.owner = ? OR EXISTS (SELECT 1 FROM console_grants g WHERE g.object = %[1]s.uuid AND g.role IN LIST(?) AND g.may_%s))", o.Table, right),
		[]any{u.UUID, u.RoleNames()}
}

// Query selects the objects to which a user has a right.
func (o Objects) Query(u *User, right Right) *db.Query {
	q := &db.Query{From: o.Table}
	condition, args := o.allowed(u, right)
	q.Where(condition, args...)
	return q
}

// Check refuses a user who lacks a right. An object that they may not discover is not found.
func (o Objects) Check(ctx context.Context, h db.Handle, u *User, id string, right Right) error {
	has := func(right Right) error {
		q := o.Query(u, right)
		q.Where("uuid = ?", id)
		_, err := db.One[int](ctx, h, q.Select("1"), q.Args...)
		return err
	}
	err := has(right)
	if !errors.Is(err, db.ErrNoRow) {
		return err
	}
	if err = has(Discover); errors.Is(err, db.ErrNoRow) {
		return noSuch(o.Noun, id)
	} else if err != nil {
		return err
	}
	return fault.Forbidden.Errorf("%s may not %s this %s", u.Name, right, o.Noun).WithHint("ask its owner or an administrator")
}

// RightsTo returns a user's rights to each of some objects, for a page to show.
func (o Objects) RightsTo(ctx context.Context, h db.Handle, u *User, ids []string) (map[string][]Right, error) {
	rights := map[string][]Right{}
	for _, right := range []Right{Discover, Read, Write, Delete, Share} {
		q := o.Query(u, right)
		q.Where("uuid IN LIST(?)", ids)
		if err := db.Each(ctx, h, func(id string) { rights[id] = append(rights[id], right) }, q.Select("uuid"), q.Args...); err != nil {
			return nil, err
		}
	}
	return rights, nil
}

// Grants returns those of an object that the user may read.
func (o Objects) Grants(ctx context.Context, h db.Handle, u *User, id string) (Grants, error) {
	if err := o.Check(ctx, h, u, id, Read); err != nil {
		return nil, err
	}
	type row struct {
		Role string
		Grant
	}
	grants := Grants{}
	return grants, db.Each(ctx, h, func(r row) { grants[r.Role] = r.Grant },
		"SELECT role, may_discover, may_read, may_write, may_delete FROM console_grants WHERE object = ?", id)
}

// SetGrants replaces those of an object.
func (o Objects) SetGrants(ctx context.Context, database *db.DB, u *User, id string, grants Grants) error {
	return database.Write(ctx, lock, func(tx db.Handle) error {
		if err := o.Check(ctx, tx, u, id, Share); err != nil {
			return err
		}
		c, err := loadCatalog(ctx, tx)
		if err != nil {
			return err
		}
		var rows [][]any
		for role, g := range grants {
			if _, found := c.role(role); !found {
				return noSuch("role", role)
			}
			if g != (Grant{}) {
				rows = append(rows, []any{id, role, true, g.Read || g.Write, g.Write, g.Delete})
			}
		}
		if err := tx.Exec(ctx, "DELETE FROM console_grants WHERE object = ?", id); err != nil {
			return err
		}
		return tx.Insert(ctx, "INSERT INTO console_grants ROWS", rows)
	})
}

// Delete deletes an object with its grants, if the user may.
func (o Objects) Delete(ctx context.Context, tx db.Handle, u *User, id string) error {
	if err := o.Check(ctx, tx, u, id, Delete); err != nil {
		return err
	}
	if err := tx.Exec(ctx, "DELETE FROM console_grants WHERE object = ?", id); err != nil {
		return err
	}
	return tx.Exec(ctx, "DELETE FROM "+o.Table+" WHERE uuid = ?", id)
}
