package postgres

import (
	"cmp"
	"context"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/value"
)

// Role holds the arguments that describe a user or a group. What is left out is left alone.
type Role struct {
	CreateDB    *bool       `arg:"createdb" doc:"It may create databases."`
	CreateRoles *bool       `arg:"createroles" doc:"It may create roles."`
	Inherit     *bool       `arg:"inherit" doc:"It has the privileges of its groups."`
	CanLogin    *bool       `arg:"login" doc:"It may log in; a new user may, and a new group may not."`
	Superuser   *bool       `arg:"superuser,keyword" doc:"It may do anything."`
	Replication *bool       `arg:"replication,keyword" doc:"It may stream changes."`
	Encrypted   value.Value `arg:"encrypted,keyword" doc:"How the password is hashed: md5 (the default), scram-sha-256, or False for the server's choice."`
	ValidUntil  string      `arg:"valid_until,keyword" doc:"When the password expires."`
	Groups      []string    `arg:"groups,keyword" doc:"Roles that it is a member of, as a list or with commas between."`
}

// Flag is one of a role's attributes.
type Flag struct {
	Argument, Keyword, Column string
	Wanted                    *bool
}

// Flags lists the attributes that are on or off.
func (r Role) Flags() []Flag {
	return []Flag{
		{"createdb", "CREATEDB", "can create databases", r.CreateDB},
		{"inherit", "INHERIT", "inherits privileges", r.Inherit},
		{"login", "LOGIN", "can login", r.CanLogin},
		{"createroles", "CREATEROLE", "can create roles", r.CreateRoles},
		{"replication", "REPLICATION", "replication", r.Replication},
		{"superuser", "SUPERUSER", "superuser", r.Superuser},
	}
}

// GroupNames returns the groups one by one.
func (r Role) GroupNames() []string {
	return strings.FieldsFunc(strings.Join(r.Groups, ","), func(c rune) bool { return c == ',' })
}

// RoleChange is a role to create or to alter.
type RoleChange struct {
	Role
	Name        string
	Password    *string
	Connections *int
	// Current is the role as Roles describes it, or nil for a new one.
	Current *value.Dict
	// Group says that a new role may not log in, unless it is told to.
	Group bool
}

// SaveRole creates or alters a role, in one transaction.
func (c *Client) SaveRole(ctx context.Context, r RoleChange) error {
	statements, verb, options := []string{"BEGIN"}, "ALTER", ""
	if r.Current == nil {
		verb, r.CanLogin = "CREATE", cmp.Or(r.CanLogin, new(!r.Group))
	}
	for _, flag := range r.Flags() {
		switch {
		case flag.Wanted == nil || r.Current.Get(flag.Column) == *flag.Wanted: // even to restate some takes a superuser
		case *flag.Wanted:
			options += " " + flag.Keyword
		default:
			options += " NO" + flag.Keyword
		}
	}
	if r.Connections != nil {
		options += " CONNECTION LIMIT " + strconv.Itoa(*r.Connections)
	}
	if r.Password != nil {
		hashed, err := r.hash(r.Name, *r.Password)
		if err != nil {
			return err
		}
		if r.Encrypted == scram {
			statements = append(statements, "SET LOCAL password_encryption = "+Text(scram))
		}
		options += " PASSWORD " + Text(hashed)
	}
	statements = append(statements, verb+" ROLE "+Name(r.Name)+options+Clause("VALID UNTIL", Text, r.ValidUntil))
	for _, group := range r.GroupNames() {
		statements = append(statements, "GRANT "+Name(group)+" TO "+Name(r.Name))
	}
	return c.Exec(ctx, append(statements, "COMMIT")...)
}

// Roles describes the roles by name. Only a superuser can ask for their passwords.
func (c *Client) Roles(ctx context.Context, passwords bool) (*value.Dict, error) {
	source := "FROM pg_roles r"
	if passwords {
		source = ", (SELECT rolpassword FROM pg_authid a WHERE a.oid = r.oid) AS password " + source
	}
	roles, err := c.List(ctx, Catalog(`SELECT rolname AS name, rolsuper AS superuser, rolinherit AS "inherits privileges",
		rolcreaterole AS "can create roles", rolcreatedb AS "can create databases", rolcanlogin AS "can login", rolreplication AS replication,
		rolvaliduntil::timestamp(0) AS "expiry time", rolconfig AS "defaults variables",
		to_json(ARRAY(SELECT pg_get_userbyid(roleid) FROM pg_auth_members WHERE member = r.oid)) AS groups `+source))
	for _, name := range roles.Names() {
		role := roles.Dict(name)
		for _, flag := range (Role{}).Flags() {
			role.Set(flag.Column, role.Text(flag.Column) == "t")
		}
		var groups []string
		if err := json.Unmarshal([]byte(role.Text("groups")), &groups); err != nil {
			return nil, err
		}
		role.Update(value.DictOf("groups", value.Strings(groups), "expiry time", Moment(role.Text("expiry time")), "can update system catalogs", nil, "connections", nil))
	}
	return roles, err
}

// Moment reads a timestamp. It is None for an empty or an infinite one.
func Moment(text string) value.Value {
	moment, err := time.Parse(time.DateTime, text)
	if err != nil {
		return nil
	}
	return value.DateTime{Time: moment}
}
