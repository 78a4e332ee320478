package postgres

import (
	"context"

	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/modules/postgres"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/states/served"
)

// Schema returns the states of postgres_schema.
func Schema(host *machine.View) []*state.Function {
	return []*state.Function{
		declare(host, "present", server.planSchema, "Have a schema in a database.", "sales:\n  postgres_schema.present:\n    - dbname: shop"),
		declare(host, "absent", server.planNoSchema, "Have no such schema. It must be empty.", "sales:\n  postgres_schema.absent:\n    - dbname: shop"),
	}
}

type schemaArgs struct {
	Name   string `arg:"name,required" doc:"The schema."`
	DBName string `arg:"dbname,required" doc:"The database that it is in."`
	login
}

func (a schemaArgs) connection() postgres.Login { return a.to(a.DBName) }

type ownedSchemaArgs struct {
	schemaArgs
	Owner string `arg:"owner" doc:"The role that owns it, if it has to be created."`
}

func (s server) planSchema(ctx context.Context, a ownedSchemaArgs) (state.Plan, error) {
	thing, _ := s.listed(ctx, "Schema "+a.Name+" in "+s.Database, postgres.Schemas, a.Name)
	return thing.Present(s.change(a.Name, "Present", "CREATE SCHEMA "+postgres.Name(a.Name)+postgres.Clause("AUTHORIZATION", postgres.Name, a.Owner)), nil)
}

func (s server) planNoSchema(ctx context.Context, a schemaArgs) (state.Plan, error) {
	thing, _ := s.listed(ctx, "Schema "+a.Name+" in "+s.Database, postgres.Schemas, a.Name)
	return thing.Absent(s.change(a.Name, "Absent", "DROP SCHEMA "+postgres.Name(a.Name)))
}

// Extension returns the states of postgres_extension.
func Extension(host *machine.View) []*state.Function {
	return []*state.Function{
		declare(host, "present", server.planExtension, "Have an extension in a database.", "hstore:\n  postgres_extension.present:\n    - maintenance_db: shop"),
		declare(host, "absent", server.planNoExtension, "Have no such extension in a database.", "hstore:\n  postgres_extension.absent"),
	}
}

type extensionArgs struct {
	nameArgs
	IfNotExists bool   `arg:"if_not_exists" doc:"Makes no difference: it is created only if it is missing."`
	Schema      string `arg:"schema" doc:"The schema for its objects."`
	Version     string `arg:"ext_version" doc:"The version to install, or to update to."`
	From        string `arg:"from_version,unsupported" doc:"The unpackaged version to start from, before PostgreSQL 13."`
}

func (s server) planExtension(ctx context.Context, a extensionArgs) (state.Plan, error) {
	thing, row := s.listed(ctx, "Extension "+a.Name+" in "+s.Database, postgres.Extensions, a.Name)
	name := postgres.Name(a.Name)
	create := "CREATE EXTENSION IF NOT EXISTS " + name + postgres.Clause("SCHEMA", postgres.Name, a.Schema) + postgres.Clause("VERSION", postgres.Text, a.Version)
	return thing.Present(s.change(a.Name, "Installed", create), func() (served.Change, error) {
		var statements []string
		if differs(a.Schema, row.Text("nspname")) && row.Text("extrelocatable") == "t" {
			statements = append(statements, "ALTER EXTENSION "+name+" SET SCHEMA "+postgres.Name(a.Schema))
		}
		if !differs(a.Version, row.Text("extversion")) {
			return s.change(a.Name, "Upgraded", statements...), nil
		}
		// An extension that has been updated past the version is left there.
		past, err := s.Query(ctx, "SELECT 1 FROM pg_extension_update_paths("+postgres.Text(a.Name)+") WHERE path IS NOT NULL AND source = "+
			postgres.Text(a.Version)+" AND target = "+postgres.Text(row.Text("extversion")))
		if len(past) == 0 {
			statements = append(statements, "ALTER EXTENSION "+name+" UPDATE TO "+postgres.Text(a.Version))
		}
		return s.change(a.Name, "Upgraded", statements...), err
	})
}

type noExtensionArgs struct {
	nameArgs
	IfExists bool `arg:"if_exists" doc:"Makes no difference: it is dropped only if it is there."`
	Restrict bool `arg:"restrict" doc:"Fail if anything depends on it, as is the default."`
	Cascade  bool `arg:"cascade" doc:"Also drop what depends on it."`
}

func (s server) planNoExtension(ctx context.Context, a noExtensionArgs) (state.Plan, error) {
	thing, _ := s.listed(ctx, "Extension "+a.Name+" in "+s.Database, postgres.Extensions, a.Name)
	drop := "DROP EXTENSION IF EXISTS " + postgres.Name(a.Name)
	if a.Cascade && !a.Restrict {
		drop += " CASCADE"
	}
	return thing.Absent(s.change(a.Name, "Absent", drop))
}
