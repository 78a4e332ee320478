// Package hosts is the execution module for /etc/hosts, or for the file that the option hosts.file names.
package hosts

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/value"
)

// New returns the module's functions.
func New(host *machine.View) []*fn.Function {
	doc := fn.Docs("hosts")
	return []*fn.Function{
		fn.ReadOnly("list_hosts", onTable(host, listHosts), doc("Return each address with its names.", "list_hosts")),
		fn.ReadOnly("get_ip", onTable(host, getIP), doc("Return the first address of a name.", "get_ip db1")),
		fn.ReadOnly("get_alias", onTable(host, getAlias), doc("Return the names of an address.", "get_alias 10.0.0.7")),
		fn.ReadOnly("has_pair", onTable(host, hasPair), doc("Report whether an address has a name, or all of a list.", "has_pair 10.0.0.7 db1")),
		fn.Acting("set_host", onTable(host, setHost), doc("Replace the names of an address.", "set_host 10.0.0.7 'db1 db'")),
		fn.Acting("add_host", onTable(host, addHost), doc("Give an address one more name.", "add_host 10.0.0.7 db")),
		fn.Acting("rm_host", onTable(host, removeHost), doc("Take a name from an address.", "rm_host 10.0.0.7 db")),
		fn.Acting("set_comment", onTable(host, setComment), doc("Put a comment after an address's names.", "set_comment 10.0.0.7 primary")),
	}
}

// onTable hands body the hosts file, and saves any edits.
func onTable[A, R any](host *machine.View, body func(Table, A) (R, error)) fn.Body[A, R] {
	return func(ctx context.Context, job *fn.Job, a A) (result R, _ error) {
		table, err := Read(ctx, job, host)
		if err == nil {
			result, err = body(table, a)
		}
		if err != nil {
			return result, err
		}
		return result, table.Save().Apply(ctx)
	}
}

func listHosts(t Table, _ fn.NoArgs) (*value.Dict, error) {
	all, comments := &value.Dict{}, 0
	for _, line := range t.Lines {
		if line = strings.TrimSpace(strings.TrimPrefix(line, "\uFEFF")); strings.HasPrefix(line, "#") {
			all.Set("comment-"+strconv.Itoa(comments), value.NewList(line))
			comments++
		} else if line != "" {
			all.Set(parse(line).IP, nil) // holds its place in the order
		}
	}
	for _, e := range t.Entries() {
		about := value.DictOf("aliases", value.Strings(e.Names))
		if all.Set(e.IP, about); e.Comment != "" {
			about.Set("comment", e.Comment)
		}
	}
	return all, nil
}

type hostArg struct {
	Host string `arg:"host,required" doc:"The name."`
}

func getIP(t Table, a hostArg) (string, error) {
	for _, e := range t.Entries() {
		if slices.Contains(e.Names, a.Host) {
			return e.IP, nil
		}
	}
	return "", nil
}

type ipArg struct {
	IP string `arg:"ip,required" doc:"The address."`
}

func getAlias(t Table, a ipArg) (*value.List, error) { return value.Strings(t.Entry(a.IP).Names), nil }

type pairArgs struct {
	ipArg
	Alias []string `arg:"alias,required" doc:"The name, or names."`
}

func hasPair(t Table, a pairArgs) (bool, error) {
	have := t.Entry(a.IP).Names
	return !slices.ContainsFunc(a.Alias, func(name string) bool { return !slices.Contains(have, name) }), nil
}

type setArgs struct {
	pairArgs
	Comment string `arg:"comment" doc:"Text after the names."`
}

func setHost(t Table, a setArgs) (bool, error) {
	return true, t.Set(Entry{a.IP, strings.Fields(strings.Join(a.Alias, " ")), a.Comment})
}

func addHost(t Table, a pairArgs) (bool, error) {
	_, err := t.Add(a.IP, strings.Join(a.Alias, " "))
	return true, err
}

func removeHost(t Table, a pairArgs) (bool, error) {
	for _, name := range a.Alias {
		t.Remove(a.IP, name)
	}
	return true, nil
}

type commentArgs struct {
	ipArg
	Comment string `arg:"comment,required" doc:"Text after the names."`
}

func setComment(t Table, a commentArgs) (bool, error) {
	e := t.Entry(a.IP)
	e.Comment = a.Comment
	return e.Names != nil, t.Set(e)
}
