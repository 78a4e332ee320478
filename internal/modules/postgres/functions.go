package postgres

import (
	"cmp"
	"context"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/value"
)

// objectFunctions are those for tablespaces, schemas, extensions and privileges.
func objectFunctions(host *machine.View) []*fn.Function {
	const privilege = "app orders table SELECT maintenance_db=shop"
	return []*fn.Function{
		declare(host, "tablespace_create", tablespaceCreate, "Create a tablespace.", "fast /srv/fast"),
		declare(host, "tablespace_alter", tablespaceAlter, "Change a tablespace.", "fast new_owner=app"),
		declare(host, "tablespace_remove", tablespaceRemove, "Drop a tablespace.", "fast"),
		declare(host, "schema_list", schemaList, "Describe a database's schemas.", "shop"),
		declare(host, "schema_get", schemaGet, "Describe a schema.", "shop sales"),
		declare(host, "schema_exists", schemaExists, "Report whether a schema exists.", "shop sales"),
		declare(host, "schema_create", schemaCreate, "Create a schema, unless it exists.", "shop sales owner=app"),
		declare(host, "schema_remove", schemaRemove, "Drop an empty schema, if it exists.", "shop sales"),
		declare(host, "available_extensions", lister(availableExtensions), "Describe the extensions that can be installed.", ""),
		declare(host, "installed_extensions", lister(installedExtensions), "Describe a database's extensions.", "maintenance_db=shop"),
		declare(host, "get_available_extension", getter(availableExtensions), "Describe an extension that can be installed.", "hstore"),
		declare(host, "get_installed_extension", getter(installedExtensions), "Describe one of a database's extensions.", "hstore"),
		declare(host, "is_available_extension", finder(availableExtensions), "Report whether an extension can be installed.", "hstore"),
		declare(host, "create_extension", createExtension, "Install, move or update an extension.", "hstore maintenance_db=shop"),
		declare(host, "drop_extension", dropExtension, "Drop an extension, if it is there.", "hstore maintenance_db=shop"),
		declare(host, "privileges_list", privilegesList, "Report who holds which privileges on an object.", "orders table maintenance_db=shop"),
		declare(host, "has_privileges", hasPrivileges, "Report whether a role holds privileges.", privilege),
		declare(host, "privileges_grant", privilegesGrant, "Grant privileges, unless they are held.", privilege),
		declare(host, "privileges_revoke", privilegesRevoke, "Revoke privileges, if they are held.", privilege),
	}
}

func getter(catalog Catalog) func(context.Context, *Client, nameArgs) (*value.Dict, error) {
	return func(ctx context.Context, c *Client, a nameArgs) (*value.Dict, error) {
		return c.Find(ctx, catalog, a.Name)
	}
}

type tablespaceCreateArgs struct {
	Tablespace
	Login
}

func tablespaceCreate(ctx context.Context, c *Client, a tablespaceCreateArgs) (bool, error) {
	return true, c.Exec(ctx, a.Create()...)
}

type tablespaceAlterArgs struct {
	nameArgs
	NewName string      `arg:"new_name" doc:"Its new name."`
	Owner   string      `arg:"new_owner" doc:"Its new owner."`
	Set     *value.Dict `arg:"set_option" doc:"Settings, such as seq_page_cost."`
	Reset   string      `arg:"reset_option" doc:"A setting to take away."`
}

func tablespaceAlter(ctx context.Context, c *Client, a tablespaceAlterArgs) (bool, error) {
	_, statements := Tablespace{Name: a.Name, Owner: a.Owner, Options: a.Set}.Alter(nil)
	if a.Reset != "" {
		statements = append(statements, "ALTER TABLESPACE "+Name(a.Name)+" RESET ("+Name(a.Reset)+")")
	}
	if a.NewName != "" {
		statements = append(statements, "ALTER TABLESPACE "+Name(a.Name)+" RENAME TO "+Name(a.NewName))
	}
	return true, c.Exec(ctx, statements...)
}

func tablespaceRemove(ctx context.Context, c *Client, a nameArgs) (bool, error) {
	return true, c.Exec(ctx, "DROP TABLESPACE "+Name(a.Name))
}

type inDatabase struct {
	DBName string `arg:"dbname,required" doc:"The database."`
}

type schemaListArgs struct {
	inDatabase
	DBLogin
}

func (a schemaListArgs) Client(ctx context.Context, job *fn.Job, host *machine.View) (*Client, error) {
	return a.To(a.DBName).Client(ctx, job, host)
}

func schemaList(ctx context.Context, c *Client, _ schemaListArgs) (*value.Dict, error) {
	return c.List(ctx, Schemas)
}

type schemaArgs struct {
	inDatabase
	Name  string `arg:"name,required" doc:"The schema."`
	Owner string `arg:"owner" doc:"For schema_create, the role that owns it."`
	DBLogin
}

func (a schemaArgs) Client(ctx context.Context, job *fn.Job, host *machine.View) (*Client, error) {
	return a.To(a.DBName).Client(ctx, job, host)
}

func schemaGet(ctx context.Context, c *Client, a schemaArgs) (*value.Dict, error) {
	schemas, err := c.List(ctx, Schemas)
	return schemas.Dict(a.Name), err
}

func schemaExists(ctx context.Context, c *Client, a schemaArgs) (bool, error) {
	row, err := c.Find(ctx, Schemas, a.Name)
	return row != nil, err
}

func schemaCreate(ctx context.Context, c *Client, a schemaArgs) (bool, error) {
	if exists, err := schemaExists(ctx, c, a); exists || err != nil {
		return false, err
	}
	return true, c.Exec(ctx, CreateSchema(a.Name, a.Owner))
}

func schemaRemove(ctx context.Context, c *Client, a schemaArgs) (bool, error) {
	if exists, err := schemaExists(ctx, c, a); !exists {
		return false, err
	}
	return true, c.Exec(ctx, "DROP SCHEMA "+Name(a.Name))
}

type named struct {
	Name string `arg:"name,required" doc:"Its name."`
}

type extensionArgs struct {
	named
	Extension
	Login
}

func createExtension(ctx context.Context, c *Client, a extensionArgs) (bool, error) {
	statements := []string{a.Create(a.Name)}
	current, err := c.Find(ctx, Extensions, a.Name)
	if current != nil {
		statements, err = a.Alter(ctx, c, a.Name, current)
	}
	if err != nil {
		return false, err
	}
	return true, c.Exec(ctx, statements...)
}

type dropExtensionArgs struct {
	named
	Dropping
	Login
}

func dropExtension(ctx context.Context, c *Client, a dropExtensionArgs) (bool, error) {
	return true, c.Exec(ctx, a.Drop(a.Name))
}

type privilegesListArgs struct {
	named
	Type   string `arg:"object_type,required" doc:"table, sequence, schema, tablespace, language, database, function or group."`
	Schema string `arg:"prepend" default:"public" doc:"The schema of a table, sequence or function."`
	Login
}

func privilegesList(ctx context.Context, c *Client, a privilegesListArgs) (*value.Dict, error) {
	return Privileges{Object: a.Name, Type: a.Type, Schema: a.Schema}.holders(ctx, c)
}

type privilegeArgs struct {
	named
	Privileges
	Passable bool `arg:"grant_option,keyword" doc:"The role may pass them on."`
	Login
}

func hasPrivileges(ctx context.Context, c *Client, a privilegeArgs) (bool, error) {
	all, _, err := a.Held(ctx, c, a.Name, a.Passable)
	return all, err
}

func privilegesGrant(ctx context.Context, c *Client, a privilegeArgs) (bool, error) {
	statement, err := a.Grant(a.Name, a.Passable)
	if held, heldErr := hasPrivileges(ctx, c, a); held || cmp.Or(err, heldErr) != nil {
		return false, cmp.Or(err, heldErr)
	}
	return true, c.Exec(ctx, statement)
}

func privilegesRevoke(ctx context.Context, c *Client, a privilegeArgs) (bool, error) {
	statement, err := a.Revoke(a.Name)
	if _, some, heldErr := a.Held(ctx, c, a.Name, false); !some || cmp.Or(err, heldErr) != nil {
		return false, cmp.Or(err, heldErr)
	}
	return true, c.Exec(ctx, statement)
}
