package mysql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/modules/file/source"
	"github.com/brine-project/brine/internal/modules/mysql"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/states/served"
	"github.com/brine-project/brine/internal/value"
)

// Query returns the states of mysql_query.
func Query(host *machine.View, sources *source.Fetcher) []*state.Function {
	planText := func(s server, ctx context.Context, a textArgs) (state.Plan, error) {
		return s.planQuery(ctx, a.queryArgs, func(context.Context) (string, error) { return a.Query, nil })
	}
	planFile := func(s server, ctx context.Context, a fileArgs) (state.Plan, error) {
		return s.planQuery(ctx, a.queryArgs, func(ctx context.Context) (string, error) {
			script, err := sources.Read(ctx, s.run.Job, source.Ref{URL: a.File, Saltenv: cmp.Or(a.Saltenv, s.run.Saltenv), SkipVerify: true})
			return strings.TrimPrefix(string(script), "\ufeff"), err
		})
	}
	return []*state.Function{
		declare(host, "run", planText, "Run SQL.", "tidy:\n  mysql_query.run:\n    - database: shop\n    - query: DELETE FROM carts"),
		declare(host, "run_file", planFile, "Run the SQL in a file.", "load:\n  mysql_query.run_file:\n    - database: shop\n    - query_file: salt://shop.sql"),
	}
}

type queryArgs struct {
	Name      string   `arg:"name,required" doc:"A label."`
	Database  string   `arg:"database,required" doc:"The database to run it in."`
	Output    string   `arg:"output" doc:"A file for the result, with a line of column:value for each field."`
	Grain     string   `arg:"grain,unsupported" doc:"A grain for the result."`
	Key       string   `arg:"key,unsupported" doc:"A key in that grain."`
	Overwrite bool     `arg:"overwrite" default:"true" doc:"Run it even if the output file exists."`
	CheckDB   bool     `arg:"check_db_exists" default:"true" doc:"First see that the database exists."`
	Flags     []string `arg:"client_flags" doc:"Only multi_statements and multi_results, which are always on."`
	mysql.Login
}

type textArgs struct {
	queryArgs
	Query string `arg:"query,required" doc:"The SQL."`
}

type fileArgs struct {
	queryArgs
	File    string `arg:"query_file,required" doc:"The file's path or URL."`
	Saltenv string `arg:"saltenv" doc:"The environment of a salt:// URL."`
}

func (a queryArgs) check() error {
	for _, flag := range a.Flags {
		if flag != "multi_statements" && flag != "multi_results" {
			return fmt.Errorf("the client flag %s is not supported", flag)
		}
	}
	if a.Output == "grain" {
		return errors.New("output to a grain is not supported: give output the path of a file")
	}
	return nil
}

func (s server) planQuery(ctx context.Context, a queryArgs, read func(context.Context) (string, error)) (state.Plan, error) {
	if err := a.check(); err != nil {
		return state.Plan{}, err
	}
	if database := s.database(ctx, a.Database, new(mysql.Encoding)); a.CheckDB && !database.Foreseen() {
		if exists, err := database.Exists(); !exists {
			return state.Plan{}, cmp.Or[error](served.Awaiting(err), state.Missing("the database %s does not exist", a.Database))
		}
	}
	outcome := "Executed"
	if a.Output != "" {
		outcome += ". Output into " + a.Output
		if file, err := s.host.FS.Stat(a.Output); err != nil || file.Exists() && !a.Overwrite {
			return state.Settled("%s exists, so the query is not run", a.Output), err
		}
	}
	return state.Steps(state.Opaque("The query would be run", value.NewDict(0), func(ctx context.Context) (state.Outcome, error) {
		script, err := read(ctx)
		if err == nil {
			err = s.execute(ctx, a, script)
		}
		if err != nil {
			return state.Outcome{}, err
		}
		return state.Outcome{Comment: "The query has been run", Changes: value.DictOf("query", outcome)}, nil
	})), nil
}

func (s server) execute(ctx context.Context, a queryArgs, script string) error {
	if a.Output == "" {
		return s.Script(ctx, a.Database, script)
	}
	result, err := s.Query(ctx, a.Database, script)
	if err != nil {
		return err
	}
	var text strings.Builder
	if affected, ok := result.Lookup("rows affected"); ok {
		fmt.Fprintf(&text, "rows affected:%s\n", value.Str(affected))
	}
	columns, _ := result.Get("columns").(value.Tuple)
	rows, _ := result.Get("results").(value.Tuple)
	for _, row := range rows {
		fields, _ := row.(value.Tuple)
		for i := range min(len(fields), len(columns)) {
			fmt.Fprintf(&text, "%s:%s\n", value.Str(columns[i]), value.Str(fields[i]))
		}
	}
	return files.Write{FS: s.host.FS, Path: a.Output, Content: files.Text(text.String())}.Apply(ctx)
}
