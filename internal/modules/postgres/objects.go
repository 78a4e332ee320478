package postgres

import (
	"context"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/value"
)

// Tablespace is a folder for tables.
type Tablespace struct {
	Name     string      `arg:"name,required" doc:"The tablespace."`
	Location string      `arg:"location,required" doc:"An empty folder that the server's user owns."`
	Options  *value.Dict `arg:"options" doc:"Settings, such as seq_page_cost."`
	Owner    string      `arg:"owner" doc:"The role that owns it."`
}

// Create is the statements that create the tablespace.
func (t Tablespace) Create() []string {
	_, settings := t.Alter(value.DictOf("Owner", t.Owner))
	return slices.Insert(settings, 0, "CREATE TABLESPACE "+Name(t.Name)+Clause("OWNER", Name, t.Owner)+" LOCATION "+Text(t.Location))
}

// Alter returns the options and owner that its row in Tablespaces lacks, and the statements that set them.
func (t Tablespace) Alter(current *value.Dict) (updates *value.Dict, statements []string) {
	updates = &value.Dict{}
	alter, set := "ALTER TABLESPACE "+Name(t.Name), strings.Split(strings.Trim(current.Text("Opts"), "{}"), ",")
	for key, setting := range t.Options.All() {
		if name, text := value.Str(key), value.Str(setting); !slices.Contains(set, name+"="+text) {
			updates.Merge(value.DictOf("options", value.DictOf(key, setting)), false)
			statements = append(statements, alter+" SET ("+Name(name)+" = "+Text(text)+")")
		}
	}
	if differs(t.Owner, current.Text("Owner")) {
		updates.Set("owner", t.Owner)
		statements = append(statements, alter+" OWNER TO "+Name(t.Owner))
	}
	return updates, statements
}

// CreateSchema is the statement that creates a schema.
func CreateSchema(name, owner string) string {
	return "CREATE SCHEMA " + Name(name) + Clause("AUTHORIZATION", Name, owner)
}

// Extension holds the arguments that describe an extension.
type Extension struct {
	IfNotExists bool   `arg:"if_not_exists" doc:"Makes no difference: it is created only if it is missing."`
	Schema      string `arg:"schema" doc:"The schema for its objects."`
	Version     string `arg:"ext_version" doc:"The version to install, or to update to."`
	From        string `arg:"from_version,unsupported" doc:"The unpackaged version to start from, before PostgreSQL 13."`
}

// Create is the statement that installs the extension.
func (e Extension) Create(name string) string {
	return "CREATE EXTENSION IF NOT EXISTS " + Name(name) + Clause("SCHEMA", Name, e.Schema) + Clause("VERSION", Text, e.Version)
}

// Alter is the statements that move and update an extension, whose row in Extensions is current.
func (e Extension) Alter(ctx context.Context, c *Client, name string, current *value.Dict) (statements []string, _ error) {
	if differs(e.Schema, current.Text("nspname")) && current.Text("extrelocatable") == "t" {
		statements = append(statements, "ALTER EXTENSION "+Name(name)+" SET SCHEMA "+Name(e.Schema))
	}
	if !differs(e.Version, current.Text("extversion")) {
		return statements, nil
	}
	// An extension that has been updated past the version is left there.
	past, err := c.Query(ctx, "SELECT 1 FROM pg_extension_update_paths("+Text(name)+") WHERE path IS NOT NULL AND source = "+
		Text(e.Version)+" AND target = "+Text(current.Text("extversion")))
	if len(past) == 0 {
		statements = append(statements, "ALTER EXTENSION "+Name(name)+" UPDATE TO "+Text(e.Version))
	}
	return statements, err
}

// Dropping holds the arguments that say how to drop an extension.
type Dropping struct {
	IfExists bool `arg:"if_exists" doc:"Makes no difference: it is dropped only if it is there."`
	Restrict bool `arg:"restrict" doc:"Fail if anything depends on it, as is the default."`
	Cascade  bool `arg:"cascade" doc:"Also drop what depends on it."`
}

// Drop is the statement that drops the extension.
func (d Dropping) Drop(name string) string {
	if d.Cascade && !d.Restrict {
		return "DROP EXTENSION IF EXISTS " + Name(name) + " CASCADE"
	}
	return "DROP EXTENSION IF EXISTS " + Name(name)
}
