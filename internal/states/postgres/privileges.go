package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/modules/postgres"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

// Privileges returns the states of postgres_privileges.
func Privileges(host *machine.View) []*state.Function {
	const arguments = ":\n    - object_name: orders\n    - object_type: table\n    - privileges: [SELECT]"
	return []*state.Function{
		declare(host, "present", server.planGrant, "Have a role hold privileges.", "app:\n  postgres_privileges.present"+arguments),
		declare(host, "absent", server.planRevoke, "Have a role hold none of some privileges.", "app:\n  postgres_privileges.absent"+arguments),
	}
}

type privilegeArgs struct {
	nameArgs
	Object     string   `arg:"object_name,required" doc:"What they are on; ALL for all of a schema's tables or sequences."`
	Type       string   `arg:"object_type,required" doc:"table, sequence, schema, tablespace, language, database, function or group."`
	Privileges []string `arg:"privileges" doc:"Such as SELECT, or ALL. A group has none."`
	Schema     string   `arg:"prepend" default:"public" doc:"The schema of a table, sequence or function."`
}

// object is what privileges are held on.
type object struct {
	target   string   // as GRANT names it
	acls     string   // a query for the owner and the ACL of each thing that it stands for
	possible []string // its privileges
	many     bool     // it stands for any number of things
	prepare  string   // what psql must do before it can use target
}

func (a privilegeArgs) object() (object, error) {
	kind, name := strings.ToUpper(a.Type), postgres.Text(a.Object)
	o := object{target: kind + " " + postgres.Name(a.Object)}
	from := func(catalog, prefix, letter, condition, possible string) {
		o.acls = fmt.Sprintf("SELECT %[2]sowner, coalesce(%[2]sacl, acldefault('%[3]s', %[2]sowner)) FROM %[1]s WHERE %[4]s", catalog, prefix, letter, condition)
		o.possible = strings.Fields(possible)
	}
	switch kind {
	case "TABLE", "SEQUENCE":
		where := "relnamespace = to_regnamespace(" + postgres.Text(postgres.Name(a.Schema)) + ")"
		if o.many = strings.EqualFold(a.Object, "ALL"); o.many {
			o.target = "ALL " + kind + "S IN SCHEMA " + postgres.Name(a.Schema)
		} else {
			o.target, where = kind+" "+postgres.Name(a.Schema)+"."+postgres.Name(a.Object), where+" AND relname = "+name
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
func (a privilegeArgs) function() (cast, signature string) {
	name, _, hasArguments := strings.Cut(a.Object, "(")
	cast, signature = "regproc", a.Object
	if hasArguments {
		cast = "regprocedure"
	}
	if a.Schema != "public" && !strings.Contains(name, ".") {
		signature = postgres.Name(a.Schema) + "." + signature
	}
	return cast, postgres.Text(signature)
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

func (a privilegeArgs) grant(passable bool) (grant, error) {
	role := "(SELECT oid FROM pg_roles WHERE rolname = " + postgres.Text(a.Name) + ")"
	if a.Name == "public" {
		role = "0"
	}
	if strings.EqualFold(a.Type, "group") {
		if len(a.Privileges) > 0 {
			return grant{}, errors.New("a group has members, not privileges: leave privileges out")
		}
		return grant{what: postgres.Name(a.Object), option: "ADMIN", wanted: 1, held: fmt.Sprintf(
			"SELECT count(DISTINCT member) AS held FROM pg_auth_members WHERE pg_get_userbyid(roleid) = %s AND member = %s AND (admin_option OR NOT %t)", postgres.Text(a.Object), role, passable)}, nil
	}
	o, err := a.object()
	if err != nil {
		return grant{}, err
	}
	names := strings.Split(strings.ToUpper(strings.ReplaceAll(strings.Join(a.Privileges, ","), " ", "")), ",")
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

func (s server) grantTitle(a privilegeArgs) string {
	return fmt.Sprintf("Grant of %s to %s in %s", strings.TrimSpace(strings.Join(a.Privileges, ", ")+" on "+a.Type+" "+a.Object), a.Name, s.Database+"."+a.Schema)
}

type grantArgs struct {
	privilegeArgs
	Passable bool `arg:"grant_option" doc:"The role may pass them on."`
}

func (s server) planGrant(ctx context.Context, a grantArgs) (state.Plan, error) {
	g, err := a.grant(a.Passable)
	if err != nil {
		return state.Plan{}, err
	}
	statement := g.prepare + "GRANT " + g.what + " TO " + postgres.Name(a.Name)
	if a.Passable {
		statement += " WITH " + g.option + " OPTION"
	}
	return s.thing(s.grantTitle(a.privilegeArgs), func() (bool, error) {
		rows, err := s.Query(ctx, g.held)
		lacking := slices.ContainsFunc(rows, func(row *value.Dict) bool { return row.Text("held") != value.Str(g.wanted) })
		return !lacking && (len(rows) > 0 || g.many), err
	}).Present(s.change(a.Name, "Present", statement), nil)
}

func (s server) planRevoke(ctx context.Context, a privilegeArgs) (state.Plan, error) {
	g, err := a.grant(false)
	if err != nil {
		return state.Plan{}, err
	}
	return s.thing(s.grantTitle(a), func() (bool, error) {
		rows, err := s.Query(ctx, g.held)
		return slices.ContainsFunc(rows, func(row *value.Dict) bool {
			// A lesser grant is not ALL, and may be another state's.
			return row.Text("held") == value.Str(g.wanted) || row.Text("held") != "0" && !strings.HasPrefix(g.what, "ALL ")
		}), err
	}).Absent(s.change(a.Name, "Absent", g.prepare+"REVOKE "+g.what+" FROM "+postgres.Name(a.Name)))
}
