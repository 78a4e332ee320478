// Package postgres is the execution module for PostgreSQL, which it reaches through psql.
package postgres

import (
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/modules/config"
	"github.com/brine-project/brine/internal/value"
)

// Login holds the arguments that say how to connect.
type Login struct {
	User     string `arg:"user" doc:"Role to connect as; by default the option postgres.user."`
	Host     string `arg:"host" doc:"Server, or its socket's folder; by default the option postgres.host."`
	Port     string `arg:"port" doc:"Port; by default the option postgres.port."`
	Database string `arg:"maintenance_db" doc:"Database to connect to; by default the option postgres.maintenance_db, or postgres."`
	Password string `arg:"password" doc:"Password to connect with; by default the option postgres.pass."`
	RunAs    string `arg:"runas,keyword" doc:"Whom to run psql as; postgres for a local server."`
}

// DBLogin is Login as the states and the functions for schemas name its arguments, less the database.
type DBLogin struct {
	RunAs      string `arg:"user" doc:"Whom to run psql as; postgres for a local server."`
	DBUser     string `arg:"db_user" doc:"Role to connect as."`
	DBPassword string `arg:"db_password" doc:"Password to connect with."`
	DBHost     string `arg:"db_host" doc:"Server, or its socket's folder."`
	DBPort     string `arg:"db_port" doc:"Server's port."`
}

// To returns the login for a database.
func (l DBLogin) To(database string) Login {
	return Login{User: l.DBUser, Host: l.DBHost, Port: l.DBPort, Database: database, Password: l.DBPassword, RunAs: l.RunAs}
}

// Client runs SQL in one database.
type Client struct {
	Login
	// Unborn says that the database exists only in a dry run, and so has nothing in it.
	Unborn bool

	host    *machine.View
	bins    string
	timeout time.Duration
}

// Client fills in from the options what the arguments leave out. It does not connect.
func (l Login) Client(ctx context.Context, job *fn.Job, host *machine.View) (*Client, error) {
	c, timeout := &Client{Login: l, host: host}, ""
	err := config.Fill(ctx, job, "postgres.", map[string]*string{
		"user": &c.User, "host": &c.Host, "port": &c.Port, "maintenance_db": &c.Database, "pass": &c.Password, "bins_dir": &c.bins, "timeout": &timeout,
	})
	if err != nil {
		return nil, err
	}
	seconds, err := strconv.Atoi(cmp.Or(timeout, "0"))
	if err != nil {
		return nil, fmt.Errorf("the option postgres.timeout must be a whole number of seconds, not %q", timeout)
	}
	c.Database, c.timeout = cmp.Or(c.Database, "postgres"), time.Duration(seconds)*time.Second
	if c.Host == "" || c.Host[0] == '/' {
		c.RunAs = cmp.Or(c.RunAs, "postgres")
	}
	return c, nil
}

// psql's exit status when it has no connection.
const noConnection = 2

func (c *Client) run(ctx context.Context, script string) (string, error) {
	if strings.Contains(script, "\x00") { // psql would drop the rest of the line, and with it a closing quote
		return "", errors.New("a name or text for PostgreSQL cannot hold a NUL character")
	}
	program := proc.Which(ctx, "psql")
	if program == "" && c.bins != "" {
		program = proc.Which(ctx, filepath.Join(c.bins, "psql"))
	}
	if program == "" {
		return "", machine.NotReady(errors.New("the program psql is not installed"))
	}
	command := proc.Tool(program, "--no-psqlrc", "--no-password", "--quiet", "--set=ON_ERROR_STOP=1")
	command.Stdin, command.CleanEnv, command.Timeout = script, true, c.timeout
	command.Env = append(command.Env, "PATH=/usr/local/bin:/usr/bin:/bin", "PGCLIENTENCODING=UTF8", "PGDATESTYLE=ISO")
	for name, setting := range map[string]string{"PGUSER": c.User, "PGHOST": c.Host, "PGPORT": c.Port, "PGDATABASE": c.Database, "PGPASSWORD": c.Password} {
		if setting != "" {
			command.Env = append(command.Env, name+"="+setting)
		}
	}
	command, err := c.host.As(ctx, c.RunAs, command)
	if err != nil {
		return "", machine.NotReady(err)
	}
	out, err := command.Output(ctx)
	if exit, ok := errors.AsType[*proc.ExitError](err); ok && exit.Code == noConnection {
		err = machine.NotReady(err)
	}
	return out, err
}

// Exec runs statements, and stops at the first that fails.
func (c *Client) Exec(ctx context.Context, statements ...string) error {
	_, err := c.run(ctx, strings.Join(statements, ";\n")+";\n")
	return err
}

// Query returns a query's rows, with every field as a text.
func (c *Client) Query(ctx context.Context, query string) ([]*value.Dict, error) {
	return c.query(ctx, "", query)
}

func (c *Client) query(ctx context.Context, preamble, query string) (rows []*value.Dict, _ error) {
	// Through \gexec the query reaches the server as it is. Otherwise psql would obey its own commands in it, one of which starts a shell.
	statement := "COPY (" + strings.TrimRight(query, "; \t\r\n") + "\n) TO STDOUT WITH CSV HEADER"
	out, err := c.run(ctx, preamble+"SELECT "+Text(statement)+" \\gexec\n")
	if _, notReady := errors.AsType[machine.NotReadyError](err); notReady && c.Unborn {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	records, err := csv.NewReader(strings.NewReader(out)).ReadAll()
	for i := 1; i < len(records); i++ {
		row := value.NewDict(len(records[0]))
		for column, name := range records[0] {
			row.Set(name, records[i][column])
		}
		rows = append(rows, row)
	}
	return rows, err
}

// Name quotes an identifier.
func Name(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// Text quotes a text, whatever the server's standard_conforming_strings.
func Text(text string) string {
	return "E'" + strings.NewReplacer(`'`, `''`, `\`, `\\`).Replace(text) + "'"
}

// Clause is keyword and a quoted setting, or "" if there is no setting.
func Clause(keyword string, quote func(string) string, setting string) string {
	if setting == "" {
		return ""
	}
	return " " + keyword + " " + quote(setting)
}
