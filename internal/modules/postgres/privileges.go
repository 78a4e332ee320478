package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/value"
)

// Privileges are rights on an object, or membership of a group.
type Privileges struct {
	Object string   `arg:"object_name,required" doc:"What they are on; ALL for all of a schema's tables or sequences."`
	Type   string   `arg:"object_type,required" doc:"table, sequence, schema, tablespace, language, database, function or group."`
	Names  []string `arg:"privileges" doc:"Such as SELECT, or ALL. A group has none."`
	Schema string   `arg:"prepend" default:"public" doc:"The schema of a table, sequence or function."`
}

// object is what privileges are held on.
type object struct {
	target   string   // as GRANT names it
	acls     string   // a query for the owner and the ACL of each thing that it stands for
	possible []string // its privileges
	many     bool     // it stands for any number of things
	prepare  string   // what psql must do before it can use target
}

func (a Privileges) object() (object, error) {
	kind, name := strings.ToUpper(a.Type), Text(a.Object)
	o := object{target: kind + " " + Name(a.Object)}
	from := func(catalog, prefix, letter, condition, possible string) {
		o.acls = fmt.Sprintf("SELECT %[2]sowner, coalesce(%[2]sacl, acldefault('%[3]s', %[2]sowner)) FROM %[1]s WHERE %[4]s", catalog, prefix, letter, condition)
		o.possible = strings.Fields(possible)
	}
	switch kind {
	case "TABLE", "SEQUENCE":
		where := "relnamespace = to_regnamespace(" + Text(Name(a.Schema)) + ")"
		if o.many = strings.EqualFold(a.Object, "ALL"); o.many {
			o.target = "ALL " + kind + "S IN SCHEMA " + Name(a.Schema)
		} else {
			o.target, where = kind+" "+Name(a.Schema)+"."+Name(a.Object), where+" AND relname = "+name
		}
		if kind == "TABLE" {
			from("pg_class", "rel", "r", where+" AND relkind IN ('r', 'p', 'v', 'm', 'f')", "SELECT INSERT UPDATE DELETE TRUNCATE REFERENCES TRIGGER")
		} else {
			from("pg_class", "rel", "s", where+" AND relkind = 'S'", "SELECT UPDATE USAGE")
		}
	case "SCHEMA":
		from("pg_namespace", "nsp", "n", "nspname = "+name, "USAGE CREATE")
	case "TABLESPACE":
		from("pg_tablespace", "spc", "t", "spcname = "+name, "CREATE")
	case "LANGUAGE":
		from("pg_language", "lan", "l", "lanname = "+name, "USAGE")
	case "DATABASE":
		from("(SELECT datname, datacl, datdba AS datowner FROM pg_database) d", "dat", "d", "datname = "+name, "CREATE CONNECT TEMPORARY")
	case "FUNCTION": // the server parses the signature, so that none of it is taken for SQL
		cast, signature := a.function()
		o.target, o.prepare = "FUNCTION :signature", "SELECT "+signature+"::"+cast+"::oid::regprocedure AS signature \\gset\n"
		from("pg_proc", "pro", "f", "oid = to_"+cast+"("+signature+")", "EXECUTE")
	default:
		return o, fmt.Errorf("object_type must be table, sequence, schema, tablespace, language, database, function or group, not %q", a.Type)
	}
	return o, nil
}

// function returns a function's name as a quoted text, and the type that can read it.
func (a Privileges) function() (cast, signature string) {
	name, _, hasArguments := strings.Cut(a.Object, "(")
	cast, signature = "regproc", a.Object
	if hasArguments {
		cast = "regprocedure"
	}
	if a.Schema != "public" && !strings.Contains(name, ".") {
		signature = Name(a.Schema) + "." + signature
	}
	return cast, Text(signature)
}

// grant is privileges on an object, or membership of a group.
type grant struct {
	object
	what   string // as it stands between GRANT and TO
	option string // lets the role pass it on
	// held is a query with a row for each thing, whose column "held" counts the privileges that the role has on it.
	held   string
	wanted int
}

func (a Privileges) grant(holder string, passable bool) (grant, error) {
	role := "(SELECT oid FROM pg_roles WHERE rolname = " + Text(holder) + ")"
	if holder == "public" {
		role = "0"
	}
	if strings.EqualFold(a.Type, "group") {
		if len(a.Names) > 0 {
			return grant{}, errors.New("a group has members, not privileges: leave privileges out")
		}
		return grant{what: Name(a.Object), option: "ADMIN", wanted: 1, held: fmt.Sprintf(
			"SELECT count(DISTINCT member) AS held FROM pg_auth_members WHERE pg_get_userbyid(roleid) = %s AND member = %s AND (admin_option OR NOT %t)", Text(a.Object), role, passable)}, nil
	}
	o, err := a.object()
	if err != nil {
		return grant{}, err
	}
	names := strings.Split(strings.ToUpper(strings.ReplaceAll(strings.Join(a.Names, ","), " ", "")), ",")
	what := strings.Join(names, ", ")
	if slices.Contains(names, "ALL") {
		names, what = o.possible, "ALL"
	}
	for _, name := range names {
		if !slices.Contains(o.possible, name) {
			return grant{}, fmt.Errorf("the privileges on a %s are %s and ALL, not %q", a.Type, strings.Join(o.possible, ", "), name)
		}
	}
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	return grant{object: o, what: what + " ON " + o.target, option: "GRANT", wanted: len(names), held: fmt.Sprintf(
		`SELECT (SELECT count(DISTINCT privilege_type) FROM aclexplode(acl) WHERE grantee = %s AND privilege_type IN ('%s')
		AND (is_grantable OR grantee = owner OR NOT %t)) AS held FROM (%s) things(owner, acl)`, role, strings.Join(names, "', '"), passable, o.acls)}, nil
}

// Grant returns the statement that gives them to a role.
func (a Privileges) Grant(holder string, passable bool) (string, error) {
	g, err := a.grant(holder, passable)
	statement := g.prepare + "GRANT " + g.what + " TO " + Name(holder)
	if passable {
		statement += " WITH " + g.option + " OPTION"
	}
	return statement, err
}

// Revoke returns the statement that takes them from a role.
func (a Privileges) Revoke(holder string) (string, error) {
	g, err := a.grant(holder, false)
	return g.prepare + "REVOKE " + g.what + " FROM " + Name(holder), err
}

// Held reports whether a role has all of them, and whether it has any to revoke.
func (a Privileges) Held(ctx context.Context, c *Client, holder string, passable bool) (all, some bool, _ error) {
	g, err := a.grant(holder, passable)
	if err != nil {
		return false, false, err
	}
	rows, err := c.Query(ctx, g.held)
	all = len(rows) > 0 || g.many
	for _, row := range rows {
		whole := row.Text("held") == strconv.Itoa(g.wanted)
		// A lesser grant is not ALL, and may be another state's.
		all, some = all && whole, some || whole || row.Text("held") != "0" && !strings.HasPrefix(g.what, "ALL ")
	}
	return all, some, err
}

// holders maps each role to its privileges on the object, and those to whether it may pass them on.
func (a Privileges) holders(ctx context.Context, c *Client) (*value.Dict, error) {
	query := "SELECT pg_get_userbyid(member) AS role, admin_option AS passable FROM pg_auth_members WHERE pg_get_userbyid(roleid) = " + Text(a.Object)
	if !strings.EqualFold(a.Type, "group") {
		o, err := a.object()
		if err != nil {
			return nil, err
		}
		query = `SELECT CASE grantee WHEN 0 THEN 'public' ELSE pg_get_userbyid(grantee) END AS role, privilege_type AS privilege, is_grantable AS passable
			FROM (` + o.acls + ") things(owner, acl), aclexplode(acl)"
	}
	rows, err := c.Query(ctx, query)
	roles := &value.Dict{}
	for _, row := range rows {
		var held value.Value = row.Text("passable") == "t"
		if row.Has("privilege") {
			held = value.DictOf(row.Text("privilege"), held)
		}
		roles.Merge(value.DictOf(row.Text("role"), held), false)
	}
	return roles, err
}
