package postgres

import "context"

// ownedThings is a query for what ALTER calls each thing in a database, but for the system's own and those of extensions.
// A sequence that belongs to a column follows its table.
const ownedThings = `WITH spaces AS (SELECT oid, nspname FROM pg_namespace WHERE nspname !~ '^pg_' AND nspname <> 'information_schema'),
things (id, catalog, title) AS (
	SELECT oid, 'pg_namespace', format('SCHEMA %I', nspname) FROM spaces
	UNION ALL SELECT c.oid, 'pg_class', format('TABLE %I.%I', nspname, relname)
		FROM pg_class c JOIN spaces s ON s.oid = relnamespace WHERE relkind IN ('r', 'p', 'v', 'm', 'f', 'S')
	UNION ALL SELECT p.oid, 'pg_proc', format('ROUTINE %s', p.oid::regprocedure) FROM pg_proc p JOIN spaces s ON s.oid = pronamespace)
SELECT title FROM things WHERE NOT EXISTS (SELECT FROM pg_depend WHERE objid = id AND classid = catalog::regclass AND (deptype = 'e'
	OR deptype IN ('a', 'i') AND catalog = 'pg_class' AND id IN (SELECT oid FROM pg_class WHERE relkind = 'S')))`

// GiveAll gives a role a database with its schemas, tables, views, sequences and routines, in one transaction.
func (c *Client) GiveAll(ctx context.Context, database, owner string) error {
	inside := *c
	inside.Database = database
	things, err := inside.Query(ctx, ownedThings)
	if err != nil {
		return err
	}
	statements := []string{"BEGIN", "ALTER DATABASE " + Name(database) + " OWNER TO " + Name(owner)}
	for _, thing := range things {
		statements = append(statements, "ALTER "+thing.Text("title")+" OWNER TO "+Name(owner))
	}
	return inside.Exec(ctx, append(statements, "COMMIT")...)
}
