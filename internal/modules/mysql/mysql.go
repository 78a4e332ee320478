package mysql

import (
	"context"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/value"
)

// Connector is arguments that embed a Login.
type Connector interface {
	Client(context.Context, *fn.Job) (*Client, error)
}

// declare declares a function that works through a client. A server may be slow to answer, so none is ReadOnly.
func declare[A Connector, R any](name string, body func(context.Context, *Client, A) (R, error), summary, arguments string) *fn.Function {
	return fn.Acting(name, func(ctx context.Context, job *fn.Job, a A) (result R, _ error) {
		c, err := a.Client(ctx, job)
		if err != nil {
			return result, err
		}
		return body(ctx, c, a)
	}, fn.Doc{Summary: summary, Example: strings.TrimSpace("salt '*' mysql." + name + " " + arguments)})
}

// New returns the module's functions.
func New() []*fn.Function {
	return []*fn.Function{
		declare("version", version, "Report the server's version.", ""),
		declare("query", query, "Run SQL, and return its rows or how many it changed.", "shop 'SELECT 1'"),
		declare("db_list", dbList, "List the databases.", ""),
		declare("db_exists", dbExists, "Report whether a database exists.", "shop"),
		declare("db_tables", dbTables, "List a database's tables, or return False if there is no such database.", "shop"),
		declare("db_create", dbCreate, "Create a database, unless it exists.", "shop utf8mb4"),
		declare("db_remove", dbRemove, "Drop a database, if it exists.", "shop"),
		declare("user_list", userList, "List the accounts.", ""),
		declare("user_exists", userExists, "Report whether an account exists, with a password if one is given.", "app"),
		declare("user_create", userCreate, "Create an account, unless it exists.", "app localhost secret"),
		declare("user_remove", userRemove, "Drop an account.", "app"),
		declare("user_grants", userGrants, "List an account's grants, or return False if there is no such account.", "app"),
		declare("user_chpass", userChpass, "Change how an account logs in.", "app localhost secret"),
		declare("grant_exists", grantExists, "Report whether an account holds privileges.", "select 'shop.*' app"),
		declare("grant_add", grantAdd, "Grant privileges.", "select 'shop.*' app"),
		declare("grant_revoke", grantRevoke, "Revoke privileges, if they are held.", "select 'shop.*' app"),
		declare("status", status, "Return the server's counters.", ""),
		declare("showvariables", variables("SHOW VARIABLES"), "List a session's variables.", ""),
		declare("showglobal", variables("SHOW GLOBAL VARIABLES"), "List the server's variables.", ""),
	}
}

func version(ctx context.Context, c *Client, _ Login) (string, error) { return c.Version(ctx) }

func status(ctx context.Context, c *Client, _ Login) (*value.Dict, error) {
	rows, err := c.Rows(ctx, "SHOW STATUS")
	counters := value.NewDict(len(rows))
	for _, row := range rows {
		counters.Set(row[0], row[len(row)-1])
	}
	return counters, err
}

func variables(statement string) func(context.Context, *Client, Login) ([]*value.Dict, error) {
	return func(ctx context.Context, c *Client, _ Login) (all []*value.Dict, _ error) {
		rows, err := c.Rows(ctx, statement)
		for _, row := range rows {
			all = append(all, value.DictOf("Variable_name", row[0], "Value", row[len(row)-1]))
		}
		return all, err
	}
}

type queryArgs struct {
	Database string `arg:"database,required" doc:"The database to run it in."`
	Query    string `arg:"query,required" doc:"The SQL."`
	Login
}

func query(ctx context.Context, c *Client, a queryArgs) (*value.Dict, error) {
	return c.Query(ctx, a.Database, a.Query)
}

func dbList(ctx context.Context, c *Client, _ Login) ([]string, error) {
	return c.Column(ctx, "SHOW DATABASES")
}

// DatabaseArgs name a database on a server.
type DatabaseArgs struct {
	Name string `arg:"name,required" doc:"The database."`
	Login
}

func dbExists(ctx context.Context, c *Client, a DatabaseArgs) (bool, error) {
	_, exists, err := c.Database(ctx, a.Name)
	return exists, err
}

func dbTables(ctx context.Context, c *Client, a DatabaseArgs) (value.Value, error) {
	if exists, err := dbExists(ctx, c, a); !exists {
		return false, err
	}
	tables, err := c.Column(ctx, "SHOW TABLES IN "+Name(a.Name))
	return value.Strings(tables), err
}

// NewDatabaseArgs describe a database.
type NewDatabaseArgs struct {
	DatabaseArgs
	Encoding
}

func dbCreate(ctx context.Context, c *Client, a NewDatabaseArgs) (bool, error) {
	if exists, err := dbExists(ctx, c, a.DatabaseArgs); exists || err != nil {
		return false, err
	}
	return true, c.Exec(ctx, "CREATE DATABASE "+Name(a.Name)+a.SQL())
}

func dbRemove(ctx context.Context, c *Client, a DatabaseArgs) (bool, error) {
	if exists, err := dbExists(ctx, c, a); !exists {
		return false, err
	}
	return true, c.DropDatabase(ctx, a.Name)
}

func userList(ctx context.Context, c *Client, _ Login) (accounts []*value.Dict, _ error) {
	rows, err := c.Rows(ctx, "SELECT User, Host FROM mysql.user")
	for _, row := range rows {
		accounts = append(accounts, value.DictOf("User", row[0], "Host", row[1]))
	}
	return accounts, err
}

type userArgs struct {
	User string `arg:"user,required" doc:"The user."`
	Host string `arg:"host" default:"localhost" doc:"Where the user connects from."`
	Login
}

func (a userArgs) account() Account { return Account{a.User, a.Host} }

type userExistsArgs struct {
	userArgs
	Password     string `arg:"password" doc:"The password that it must have."`
	Hash         string `arg:"password_hash" doc:"The hash that it must have."`
	Passwordless bool   `arg:"passwordless" doc:"It must have no password."`
	UnixSocket   bool   `arg:"unix_socket" doc:"With passwordless, it must log in by the socket."`
	Column       string `arg:"password_column" doc:"The column of mysql.user that holds hashes."`
}

func userExists(ctx context.Context, c *Client, a userExistsArgs) (bool, error) {
	if a.Password == "" && a.Hash == "" && !a.Passwordless {
		return c.HasAccount(ctx, a.account())
	}
	return c.Accepts(ctx, a.account(), Credentials{Password: a.Password, Hash: a.Hash, UnixSocket: a.UnixSocket, Column: a.Column})
}

type userCreateArgs struct {
	userArgs
	Credentials
}

func userCreate(ctx context.Context, c *Client, a userCreateArgs) (bool, error) {
	if err := a.Check(); err != nil {
		return false, err
	}
	if exists, err := c.HasAccount(ctx, a.account()); exists || err != nil {
		return false, err
	}
	return true, c.SaveAccount(ctx, "CREATE", a.account(), a.Credentials)
}

func userChpass(ctx context.Context, c *Client, a userCreateArgs) (bool, error) {
	if err := a.Check(); err != nil {
		return false, err
	}
	return true, c.SaveAccount(ctx, "ALTER", a.account(), a.Credentials)
}

func userRemove(ctx context.Context, c *Client, a userArgs) (bool, error) {
	return true, c.Exec(ctx, "DROP USER "+a.account().SQL())
}

func userGrants(ctx context.Context, c *Client, a userArgs) (value.Value, error) {
	grants, err := c.Grants(ctx, a.account())
	if len(grants) == 0 {
		return false, err
	}
	return value.Strings(grants), err
}
