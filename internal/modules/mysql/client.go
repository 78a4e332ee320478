// Package mysql is the execution module for MySQL and MariaDB, which it reaches through their command-line client.
package mysql

import (
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/modules/config"
	"github.com/brine-project/brine/internal/value"
)

// Login holds the arguments that say how to connect.
type Login struct {
	Server       string      `arg:"connection_host,keyword" doc:"Server; by default the option mysql.host."`
	Port         string      `arg:"connection_port,keyword" doc:"Port; by default the option mysql.port."`
	Socket       string      `arg:"connection_unix_socket,keyword" doc:"Socket; by default the option mysql.unix_socket."`
	As           string      `arg:"connection_user,keyword" doc:"User to connect as; by default the option mysql.user."`
	Pass         string      `arg:"connection_pass,keyword" doc:"Password to connect with; by default the option mysql.pass."`
	DB           string      `arg:"connection_db,keyword" doc:"Database to connect to; by default the option mysql.db."`
	Charset      string      `arg:"connection_charset,keyword" doc:"Character set of a query's text; by default the option mysql.charset."`
	DefaultFile  string      `arg:"connection_default_file,keyword" doc:"A client's option file to use instead of the options; by default the option mysql.default_file."`
	DefaultGroup string      `arg:"connection_default_group,keyword,unsupported" default:"client" doc:"The group to read in that file."`
	Extra        *value.Dict `arg:",extra"`
}

// Client runs SQL on one server.
type Client struct{ Login }

// Client fills in from the options what the arguments leave out. It does not connect.
func (l Login) Client(ctx context.Context, job *fn.Job) (*Client, error) {
	c := &Client{l}
	if l.DefaultFile != "" {
		return c, nil
	}
	return c, config.Fill(ctx, job, "mysql.", map[string]*string{
		"host": &c.Server, "port": &c.Port, "unix_socket": &c.Socket, "user": &c.As, "pass": &c.Pass, "db": &c.DB, "charset": &c.Charset, "default_file": &c.DefaultFile,
	})
}

// Error is what the server or the client said was wrong.
type Error struct {
	Code int
	Said string
}

func (e *Error) Error() string { return "MySQL " + e.Said }

// The codes of errors that callers tell apart.
const (
	accessDenied           = 1045
	accessDeniedNoPassword = 1698
	noSuchGrant            = 1141
	noSocket               = 2002
	noServer               = 2003
)

func code(err error) int {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.Code
	}
	return 0
}

// Denied reports whether the server turned the user or the password down.
func Denied(err error) bool { return code(err) == accessDenied || code(err) == accessDeniedNoPassword }

func (c *Client) run(ctx context.Context, database, charset, script string) (string, error) {
	program := cmp.Or(proc.Which(ctx, "mariadb"), proc.Which(ctx, "mysql"))
	if program == "" {
		return "", machine.NotReady(errors.New("neither of the programs mariadb and mysql is installed"))
	}
	// Binary mode turns off the client's own commands, such as the one that starts a shell.
	args, port := []string{program, "--no-defaults", "--batch", "--xml", "--binary-mode"}, c.Port
	if c.DefaultFile != "" {
		args[1] = "--defaults-file=" + c.DefaultFile
	} else if cmp.Or(c.Server, "localhost") == "localhost" {
		port = "" // it would make MariaDB's client leave the socket for TCP
	}
	for _, option := range [][2]string{{"host", c.Server}, {"port", port}, {"socket", c.Socket}, {"user", c.As}, {"database", database}, {"default-character-set", cmp.Or(charset, "utf8mb4")}} {
		if option[1] != "" {
			args = append(args, "--"+option[0]+"="+option[1])
		}
	}
	command := proc.Tool(args...)
	command.Stdin = script
	if c.Pass != "" {
		command.Env = append(command.Env, "MYSQL_PWD="+c.Pass)
	}
	out, err := command.Output(ctx)
	if exit, ok := errors.AsType[*proc.ExitError](err); ok {
		err = explain(exit)
	}
	return out, err
}

// explain keeps the line with the error and no other: the client echoes the statement, which may hold a password.
func explain(exit *proc.ExitError) error {
	for line := range strings.Lines(exit.Stderr) {
		if words := strings.Fields(line); len(words) > 1 && words[0] == "ERROR" {
			failure := &Error{Said: strings.TrimSpace(line)}
			if failure.Code, _ = strconv.Atoi(words[1]); failure.Code == noSocket || failure.Code == noServer {
				return machine.NotReady(failure)
			}
			return failure
		}
	}
	return exit
}

// backslashes makes the server read texts as Text writes them.
const backslashes = "SET SESSION sql_mode = REPLACE(@@sql_mode, 'NO_BACKSLASH_ESCAPES', '');\n"

// Exec runs statements that were put together here, and stops at the first that fails.
func (c *Client) Exec(ctx context.Context, statements ...string) error {
	_, err := c.run(ctx, c.DB, "", backslashes+strings.Join(statements, ";\n")+";\n")
	return err
}

// Rows returns the rows of a query that was put together here. NULL is "".
func (c *Client) Rows(ctx context.Context, query string) (rows [][]string, _ error) {
	out, err := c.run(ctx, c.DB, "", backslashes+query+";\n")
	if err != nil {
		return nil, err
	}
	found, err := parse(out)
	for _, r := range found {
		texts := make([]string, len(r.Fields))
		for i, field := range r.Fields {
			texts[i] = field.Text
		}
		rows = append(rows, texts)
	}
	return rows, err
}

// Column returns the first field of each of a query's rows.
func (c *Client) Column(ctx context.Context, query string) (column []string, _ error) {
	rows, err := c.Rows(ctx, query)
	for _, row := range rows {
		column = append(column, row[0])
	}
	return column, err
}

type row struct {
	Fields []struct {
		Name string `xml:"name,attr"`
		Null bool   `xml:"nil,attr"`
		Text string `xml:",chardata"`
	} `xml:"field"`
}

// parse returns the rows of all the result sets in the client's output.
func parse(out string) (rows []row, _ error) {
	for decoder := xml.NewDecoder(strings.NewReader(out)); ; {
		var set struct {
			Rows []row `xml:"row"`
		}
		if err := decoder.Decode(&set); errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, fmt.Errorf("the query ran, but its result is not text (select binary data through HEX): %w", err)
		}
		rows = append(rows, set.Rows...)
	}
}

// Name quotes an identifier.
func Name(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// Text quotes a text.
func Text(text string) string {
	return "'" + strings.NewReplacer(`'`, `''`, `\`, `\\`, "\x00", `\0`).Replace(text) + "'"
}
