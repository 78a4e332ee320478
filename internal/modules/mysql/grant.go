package mysql

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// All is the privilege that stands for all others.
const All = "ALL PRIVILEGES"

// Grant is privileges on a database or a table.
type Grant struct {
	Privileges []string // each as SHOW GRANTS writes it, with at most one column
	On         string   // quoted
	Passable   bool
}

// privilegePattern matches one privilege of a list, and its columns.
var privilegePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*(\w[\w ]*?)\s*(?:\(([^()]+)\))?\s*(?:,|$)`)
})

func unquote(name string) string {
	if len(name) > 1 && name[0] == '`' && name[len(name)-1] == '`' {
		return strings.ReplaceAll(name[1:len(name)-1], "``", "`")
	}
	return name
}

func (g *Grant) addPrivileges(list string) error {
	for rest := list; ; {
		match := privilegePattern().FindStringSubmatch(rest)
		if match == nil {
			return fmt.Errorf("%q is not a list of privileges, such as 'select, insert'", list)
		}
		switch name := strings.ToUpper(match[1]); {
		case name == "ALL":
			g.Privileges = append(g.Privileges, All)
		case name == "GRANT OPTION":
			g.Privileges, g.Passable = append(g.Privileges, "USAGE"), true
		case match[2] == "":
			g.Privileges = append(g.Privileges, name)
		default:
			for column := range strings.SplitSeq(match[2], ",") {
				g.Privileges = append(g.Privileges, name+" ("+Name(strings.ToLower(unquote(strings.TrimSpace(column))))+")")
			}
		}
		if rest = rest[len(match[0]):]; rest == "" {
			return nil
		}
	}
}

// ParseGrant reads privileges, and a target such as shop.*. With escape, an underscore in a database's name is no wildcard.
func ParseGrant(privileges, target string, escape, passable bool) (Grant, error) {
	g, dot := Grant{Passable: passable}, strings.LastIndex(target, ".")
	if dot < 1 {
		return g, fmt.Errorf("database must name a database and a table, such as shop.* or shop.orders, not %q", target)
	}
	database, table := target[:dot], target[dot+1:]
	if escape && table == "*" {
		database = strings.ReplaceAll(database, "_", `\_`)
	}
	quote := func(name string) string {
		if name == "*" {
			return name
		}
		return Name(unquote(name))
	}
	g.On = quote(database) + "." + quote(table)
	return g, g.addPrivileges(privileges)
}

// Has reports whether the grant takes in a privilege.
func (g Grant) Has(privilege string) bool {
	if privilege == "REPLICATION CLIENT" && g.Has("BINLOG MONITOR") { // MariaDB's newer name
		return true
	}
	return privilege == "USAGE" || slices.Contains(g.Privileges, privilege) || slices.Contains(g.Privileges, All)
}

// Covers reports whether the grant gives all that another does.
func (g Grant) Covers(other Grant) bool {
	return len(g.Privileges) > 0 && (g.Passable || !other.Passable) && !slices.ContainsFunc(other.Privileges, func(p string) bool { return !g.Has(p) })
}

// Within returns the part of the grant that another has too.
func (g Grant) Within(held Grant) Grant {
	g.Privileges = slices.DeleteFunc(slices.Clone(g.Privileges), func(privilege string) bool { return !held.Has(privilege) })
	g.Passable = g.Passable && held.Passable
	return g
}

// Give is the statement that gives the grant to an account.
func (g Grant) Give(to Account) string {
	statement := "GRANT " + strings.Join(g.Privileges, ", ") + " ON " + g.On + " TO " + to.SQL()
	if g.Passable {
		statement += " WITH GRANT OPTION"
	}
	return statement
}

// Take is the statements that take the grant from an account.
func (g Grant) Take(from Account) (statements []string) {
	rest := " ON " + g.On + " FROM " + from.SQL()
	if privileges := slices.DeleteFunc(slices.Clone(g.Privileges), func(p string) bool { return p == "USAGE" }); len(privileges) > 0 {
		statements = append(statements, "REVOKE "+strings.Join(privileges, ", ")+rest)
	}
	if g.Passable {
		statements = append(statements, "REVOKE GRANT OPTION"+rest)
	}
	return statements
}

// Grants returns an account's grants as the server writes them, less any password. An unknown account has none.
func (c *Client) Grants(ctx context.Context, a Account) ([]string, error) {
	lines, err := c.Column(ctx, "SHOW GRANTS FOR "+a.SQL())
	if code(err) == noSuchGrant {
		return nil, nil
	}
	for i, line := range lines {
		if before, after, found := strings.Cut(line, " IDENTIFIED "); found {
			if lines[i] = before; strings.Contains(after, " WITH GRANT OPTION") {
				lines[i] += " WITH GRANT OPTION"
			}
		}
	}
	return lines, err
}

// Held returns what an account has been granted on exactly this target.
func (c *Client) Held(ctx context.Context, a Account, on string) (Grant, error) {
	held := Grant{On: on}
	lines, err := c.Grants(ctx, a)
	for _, line := range lines {
		if privileges, rest, found := strings.Cut(strings.TrimPrefix(line, "GRANT "), " ON "+on+" TO "); found {
			held.Passable = held.Passable || strings.Contains(rest, " WITH GRANT OPTION")
			if err := held.addPrivileges(privileges); err != nil {
				return held, err
			}
		}
	}
	if err != nil || on != "*.*" || held.Has(All) {
		return held, err
	}
	return c.abridged(ctx, held)
}

// abridged calls a global grant All if it lacks nothing that the server has. MySQL 8 lists such a grant privilege by privilege.
func (c *Client) abridged(ctx context.Context, held Grant) (Grant, error) {
	possible, err := c.Column(ctx, "SHOW PRIVILEGES")
	lacked := func(privilege string) bool {
		privilege = strings.ToUpper(privilege)
		return privilege != "GRANT OPTION" && privilege != "PROXY" && !held.Has(privilege)
	}
	if err == nil && !slices.ContainsFunc(possible, lacked) {
		held.Privileges = []string{All}
	}
	return held, err
}
