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
	postgres.DBLogin
}

func (a schemaArgs) connection() postgres.Login { return a.To(a.DBName) }

type ownedSchemaArgs struct {
	schemaArgs
	Owner string `arg:"owner" doc:"The role that owns it, if it has to be created."`
}

func (s server) planSchema(ctx context.Context, a ownedSchemaArgs) (state.Plan, error) {
	thing, _ := s.listed(ctx, "Schema "+a.Name+" in "+s.Database, postgres.Schemas, a.Name)
	return thing.Present(s.change(a.Name, "Present", postgres.CreateSchema(a.Name, a.Owner)), nil)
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
	postgres.Extension
}

func (s server) planExtension(ctx context.Context, a extensionArgs) (state.Plan, error) {
	thing, row := s.listed(ctx, "Extension "+a.Name+" in "+s.Database, postgres.Extensions, a.Name)
	return thing.Present(s.change(a.Name, "Installed", a.Create(a.Name)), func() (served.Change, error) {
		statements, err := a.Alter(ctx, s.Client, a.Name, row)
		return s.change(a.Name, "Upgraded", statements...), err
	})
}

type noExtensionArgs struct {
	nameArgs
	postgres.Dropping
}

func (s server) planNoExtension(ctx context.Context, a noExtensionArgs) (state.Plan, error) {
	thing, _ := s.listed(ctx, "Extension "+a.Name+" in "+s.Database, postgres.Extensions, a.Name)
	return thing.Absent(s.change(a.Name, "Absent", a.Drop(a.Name)))
}
