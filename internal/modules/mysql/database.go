package mysql

import "context"

// Encoding holds the arguments that say how a database stores text.
type Encoding struct {
	CharacterSet string `arg:"character_set" doc:"Its default character set."`
	Collate      string `arg:"collate" doc:"Its default sort order."`
}

// SQL is the clauses for what is set.
func (e Encoding) SQL() (clauses string) {
	if e.CharacterSet != "" {
		clauses += " CHARACTER SET " + Text(e.CharacterSet)
	}
	if e.Collate != "" {
		clauses += " COLLATE " + Text(e.Collate)
	}
	return clauses
}

// Database returns a database's encoding, and whether it exists.
func (c *Client) Database(ctx context.Context, name string) (Encoding, bool, error) {
	rows, err := c.Rows(ctx, "SELECT default_character_set_name, default_collation_name FROM information_schema.schemata WHERE schema_name = "+Text(name))
	if len(rows) == 0 {
		return Encoding{}, false, err
	}
	return Encoding{rows[0][0], rows[0][1]}, true, nil
}

// DropDatabase drops a database, unless it is one of the server's own.
func (c *Client) DropDatabase(ctx context.Context, name string) error {
	if name == "mysql" || name == "information_schema" {
		return &Error{Said: "needs its database " + name + ", so that is not dropped"}
	}
	return c.Exec(ctx, "DROP DATABASE "+Name(name))
}
