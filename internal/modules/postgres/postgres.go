package postgres

import (
	"context"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/value"
)

type connector interface {
	Client(context.Context, *fn.Job, *machine.View) (*Client, error)
}

// declare declares a function that works through a client. A server may be slow to answer, so none is ReadOnly.
func declare[A connector, R any](host *machine.View, name string, body func(context.Context, *Client, A) (R, error), summary, arguments string) *fn.Function {
	return fn.Acting(name, func(ctx context.Context, job *fn.Job, a A) (result R, _ error) {
		c, err := a.Client(ctx, job, host)
		if err != nil {
			return result, err
		}
		return body(ctx, c, a)
	}, fn.Doc{Summary: summary, Example: strings.TrimSpace("salt '*' postgres." + name + " " + arguments)})
}

// New returns the module's functions.
func New(host *machine.View) []*fn.Function {
	return slices.Concat(clusterFunctions(), objectFunctions(host), []*fn.Function{
		declare(host, "version", version, "Report the server's version.", ""),
		declare(host, "psql_query", psqlQuery, "Return the rows of a query.", "'SELECT 1 AS one'"),
		declare(host, "db_list", lister(Databases), "Describe the databases.", ""),
		declare(host, "db_exists", finder(Databases), "Report whether a database exists.", "shop"),
		declare(host, "db_create", dbCreate, "Create a database.", "shop owner=app"),
		declare(host, "db_alter", dbAlter, "Change a database's owner or tablespace.", "shop owner=app"),
		declare(host, "db_remove", dbRemove, "End a database's sessions, and drop it.", "shop"),
		declare(host, "tablespace_list", lister(Tablespaces), "Describe the tablespaces.", ""),
		declare(host, "tablespace_exists", finder(Tablespaces), "Report whether a tablespace exists.", "fast"),
		declare(host, "is_installed_extension", finder(Extensions), "Report whether a database has an extension.", "hstore maintenance_db=shop"),
		declare(host, "user_list", userList, "Describe the roles.", ""),
		declare(host, "role_get", roleGet, "Describe a role.", "app"),
		declare(host, "user_exists", finder(RoleNames), "Report whether a role exists.", "app"),
		declare(host, "user_create", userSaver(false), "Create a user, unless it exists.", "app rolepassword=secret"),
		declare(host, "user_update", userSaver(true), "Change a user, if it exists.", "app createdb=True"),
		declare(host, "user_remove", userRemove, "Drop a user, if it exists.", "app"),
		declare(host, "group_create", groupSaver(false), "Create a group, unless it exists.", "readers"),
		declare(host, "group_update", groupSaver(true), "Change a group, if it exists.", "readers inherit=False"),
		declare(host, "group_remove", groupRemove, "Drop a group, if it exists.", "readers"),
	})
}

type nameArgs struct {
	Name string `arg:"name,required" doc:"Its name."`
	Login
}

func lister(catalog Catalog) func(context.Context, *Client, Login) (*value.Dict, error) {
	return func(ctx context.Context, c *Client, _ Login) (*value.Dict, error) { return c.List(ctx, catalog) }
}

func finder(catalog Catalog) func(context.Context, *Client, nameArgs) (bool, error) {
	return func(ctx context.Context, c *Client, a nameArgs) (bool, error) {
		row, err := c.Find(ctx, catalog, a.Name)
		return row != nil, err
	}
}

func version(ctx context.Context, c *Client, _ Login) (string, error) {
	row, err := c.Find(ctx, "SELECT name, setting FROM pg_settings", "server_version")
	return row.Text("setting"), err
}

type queryArgs struct {
	Query string `arg:"query,required" doc:"A statement that returns rows."`
	Login
	Write bool `arg:"write,keyword" doc:"Allow changes, even where transactions are read-only by default."`
}

func psqlQuery(ctx context.Context, c *Client, a queryArgs) ([]*value.Dict, error) {
	if a.Write {
		return c.query(ctx, "SET default_transaction_read_only = off;\n", a.Query)
	}
	return c.Query(ctx, a.Query)
}

type dbCreateArgs struct {
	nameArgs
	Database
}

func dbCreate(ctx context.Context, c *Client, a dbCreateArgs) (bool, error) {
	if row, err := c.Find(ctx, Databases, a.Name); row != nil || err != nil {
		return false, err
	}
	return true, c.Exec(ctx, a.Create(a.Name))
}

type dbAlterArgs struct {
	nameArgs
	Tablespace   string `arg:"tablespace" doc:"Its default tablespace."`
	Owner        string `arg:"owner" doc:"The role that owns it."`
	OwnerRecurse bool   `arg:"owner_recurse" doc:"Give the owner all that is in the database too."`
}

func dbAlter(ctx context.Context, c *Client, a dbAlterArgs) (bool, error) {
	if a.OwnerRecurse && a.Owner != "" {
		if err := c.GiveAll(ctx, a.Name, a.Owner); err != nil {
			return false, err
		}
	}
	return true, c.Exec(ctx, Database{Tablespace: a.Tablespace, Owner: a.Owner}.Alter(a.Name, nil)...)
}

func dbRemove(ctx context.Context, c *Client, a nameArgs) (bool, error) {
	return true, c.Exec(ctx, DropDatabase(a.Name)...)
}

type userListArgs struct {
	Login
	Passwords bool `arg:"return_password,keyword" doc:"Include the hashed password."`
}

func userList(ctx context.Context, c *Client, a userListArgs) (*value.Dict, error) {
	return c.Roles(ctx, a.Passwords)
}

type roleGetArgs struct {
	Name string `arg:"name,required" doc:"The role."`
	userListArgs
}

func roleGet(ctx context.Context, c *Client, a roleGetArgs) (*value.Dict, error) {
	roles, err := c.Roles(ctx, a.Passwords)
	return roles.Dict(a.Name), err
}

type userArgs struct {
	Name string `arg:"username,required" doc:"The role."`
	Login
}

type roleSettings struct {
	Role
	Connections  *int    `arg:"connlimit,keyword" doc:"How many connections it may have."`
	RolePassword *string `arg:"rolepassword,keyword" doc:"Its password, plain or hashed."`
}

// save creates a role or changes one, and reports whether its being there allowed that.
func (s roleSettings) save(ctx context.Context, c *Client, name string, existing, group bool) (bool, error) {
	roles, err := c.Roles(ctx, false)
	if err != nil || roles.Has(name) != existing {
		return false, err
	}
	return true, c.SaveRole(ctx, RoleChange{Role: s.Role, Name: name, Password: s.RolePassword, Connections: s.Connections, Current: roles.Dict(name), Group: group})
}

type userSaveArgs struct {
	userArgs
	roleSettings
}

func userSaver(existing bool) func(context.Context, *Client, userSaveArgs) (bool, error) {
	return func(ctx context.Context, c *Client, a userSaveArgs) (bool, error) {
		return a.save(ctx, c, a.Name, existing, false)
	}
}

type groupArgs struct {
	Name string `arg:"groupname,required" doc:"The role."`
	Login
}

type groupSaveArgs struct {
	groupArgs
	roleSettings
}

func groupSaver(existing bool) func(context.Context, *Client, groupSaveArgs) (bool, error) {
	return func(ctx context.Context, c *Client, a groupSaveArgs) (bool, error) {
		return a.save(ctx, c, a.Name, existing, true)
	}
}

func groupRemove(ctx context.Context, c *Client, a groupArgs) (bool, error) {
	return userRemove(ctx, c, userArgs(a))
}

func userRemove(ctx context.Context, c *Client, a userArgs) (bool, error) {
	if row, err := c.Find(ctx, RoleNames, a.Name); row == nil {
		return false, err
	}
	return true, c.Exec(ctx, "DROP ROLE "+Name(a.Name))
}
