package postgres

import (
	"context"

	"github.com/brine-project/brine/internal/value"
)

// Catalog is a query for all things of a kind, with their names in the column "name".
type Catalog string

// The catalogs' columns are named as Salt's results name them.
const (
	Databases Catalog = `SELECT datname AS name, pg_get_userbyid(datdba) AS "Owner", pg_encoding_to_char(encoding) AS "Encoding",
		datcollate AS "Collate", datctype AS "Ctype", datacl AS "Access privileges",
		(SELECT spcname FROM pg_tablespace t WHERE t.oid = dattablespace) AS "Tablespace" FROM pg_database`
	Tablespaces Catalog = `SELECT spcname AS name, pg_get_userbyid(spcowner) AS "Owner", spcacl AS "ACL", spcoptions AS "Opts",
		pg_tablespace_location(oid) AS "Location" FROM pg_tablespace`
	Schemas             Catalog = `SELECT nspname AS name, pg_get_userbyid(nspowner) AS owner, nspacl AS acl FROM pg_namespace`
	Extensions          Catalog = `SELECT extname AS name, extversion, extrelocatable, nspname FROM pg_extension JOIN pg_namespace n ON n.oid = extnamespace`
	installedExtensions Catalog = `SELECT extname AS name, e.*, nspname AS schema_name FROM pg_extension e JOIN pg_namespace n ON n.oid = extnamespace`
	availableExtensions Catalog = `SELECT * FROM pg_available_extensions()`
	RoleNames           Catalog = `SELECT rolname AS name FROM pg_roles`
)

// List returns a catalog's rows by name.
func (c *Client) List(ctx context.Context, catalog Catalog) (*value.Dict, error) {
	rows, err := c.Query(ctx, string(catalog))
	named := value.NewDict(len(rows))
	for _, row := range rows {
		name, _ := row.Delete("name")
		named.Set(name, row)
	}
	return named, err
}

// Find returns one row of a catalog, or nil.
func (c *Client) Find(ctx context.Context, catalog Catalog, name string) (*value.Dict, error) {
	rows, err := c.Query(ctx, "SELECT * FROM ("+string(catalog)+") things WHERE name = "+Text(name))
	if len(rows) == 0 {
		return nil, err
	}
	return rows[0], err
}

// Database holds the arguments that describe a database.
type Database struct {
	Tablespace string `arg:"tablespace" doc:"Its default tablespace."`
	Encoding   string `arg:"encoding" doc:"Its character set."`
	Collate    string `arg:"lc_collate" doc:"Its sort order."`
	Ctype      string `arg:"lc_ctype" doc:"Its classes of characters."`
	Owner      string `arg:"owner" doc:"The role that owns it."`
	Template   string `arg:"template" doc:"The database that it starts as a copy of."`
}

// Create is the statement that creates the database.
func (d Database) Create(name string) string {
	return "CREATE DATABASE " + Name(name) + Clause("TABLESPACE", Name, d.Tablespace) + Clause("OWNER", Name, d.Owner) + Clause("TEMPLATE", Name, d.Template) +
		Clause("ENCODING", Text, d.Encoding) + Clause("LC_COLLATE", Text, d.Collate) + Clause("LC_CTYPE", Text, d.Ctype)
}

// Alter is the statements that give a database, whose row in Databases is current, its owner and tablespace.
func (d Database) Alter(name string, current *value.Dict) (statements []string) {
	if differs(d.Owner, current.Text("Owner")) {
		statements = append(statements, "ALTER DATABASE "+Name(name)+" OWNER TO "+Name(d.Owner))
	}
	if differs(d.Tablespace, current.Text("Tablespace")) {
		statements = append(statements, "ALTER DATABASE "+Name(name)+" SET TABLESPACE "+Name(d.Tablespace))
	}
	return statements
}

func differs(wanted, current string) bool { return wanted != "" && wanted != current }

// DropDatabase is the statements that end a database's sessions and drop it.
func DropDatabase(name string) []string {
	return []string{
		"REVOKE CONNECT ON DATABASE " + Name(name) + " FROM PUBLIC",
		"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE pid <> pg_backend_pid() AND datname = " + Text(name),
		"DROP DATABASE " + Name(name),
	}
}
