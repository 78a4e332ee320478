package accounts

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/host/plist"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/value"
)

// MacOS returns a view of that system's accounts, which Open Directory keeps.
func MacOS() *DB {
	return &DB{
		habits: habits{NoPassword: "*", ClearPasswords: true, SystemIDs: true, firstID: 501, commonGID: 20, homes: "/Users/", shell: "/bin/bash", maxGroups: 16},
		editor: dscl{},
		users: table[User]{source: directory[User]{
			path: "/Users", category: "user", idKey: "uid", build: userFrom,
			attributes: [][2]string{{"RecordName", "name"}, {"UniqueID", "uid"}, {"PrimaryGroupID", "gid"}, {"RealName", "gecos"}, {"NFSHomeDirectory", "dir"}, {"UserShell", "shell"}},
		}},
		groups: table[Group]{source: directory[Group]{
			path: "/Groups", category: "group", idKey: "gid", build: groupFrom,
			attributes: [][2]string{{"RecordName", "name"}, {"PrimaryGroupID", "gid"}, {"GroupMembership", "users"}},
		}},
		shadows: table[Shadow]{source: noShadows{}},
	}
}

// directory is the source that asks dscl for the local records, and dscacheutil for any other.
type directory[R record] struct {
	path            string      // dscl's
	category, idKey string      // dscacheutil's
	attributes      [][2]string // as each of the two names them
	build           func(entry) (R, bool)
}

// entry is a record's values, under dscacheutil's names.
type entry map[string][]string

func (e entry) first(key string) string { return append(e[key], "")[0] }

func userFrom(e entry) (User, bool) {
	uid, uidErr := strconv.Atoi(e.first("uid"))
	gid, gidErr := strconv.Atoi(e.first("gid"))
	user := User{Name: e.first("name"), Passwd: "*", UID: uid, GID: gid, Gecos: Gecos{e.first("gecos")}, Home: e.first("dir"), Shell: e.first("shell")}
	return user, uidErr == nil && gidErr == nil
}

func groupFrom(e entry) (Group, bool) {
	gid, err := strconv.Atoi(e.first("gid"))
	return Group{Name: e.first("name"), Passwd: "*", GID: gid, Members: strings.Fields(strings.Join(e["users"], " "))}, err == nil
}

func (d directory[R]) read(ctx context.Context) (local []R, others []string, _ error) {
	list := proc.Tool("dscl", "-plist", ".", "-readall", d.path)
	for _, names := range d.attributes {
		list.Args = append(list.Args, names[0])
	}
	out, err := list.Output(ctx)
	if err != nil {
		return nil, nil, err
	}
	records, err := plist.Parse(ctx, out)
	for _, item := range value.Listed(records) {
		attributes, _ := item.(*value.Dict)
		e := entry{}
		for _, names := range d.attributes {
			for _, v := range value.Listed(attributes.Get("dsAttrTypeStandard:" + names[0])) {
				e[names[1]] = append(e[names[1]], value.Str(v))
			}
		}
		local = d.add(local, e)
	}
	return local, []string{"opendirectory"}, err
}

// add leaves out a record that is incomplete, or that comes a second time from the files in /etc.
func (d directory[R]) add(records []R, e entry) []R {
	r, ok := d.build(e)
	if !ok || slices.ContainsFunc(records, func(other R) bool { name, _ := other.key(); return name == e.first("name") }) {
		return records
	}
	return append(records, r)
}

func (d directory[R]) ask(ctx context.Context, key string) (records []R, _ error) {
	query := proc.Tool("dscacheutil", "-q", d.category)
	if _, err := strconv.Atoi(key); err == nil {
		query.Args = append(query.Args, "-a", d.idKey, key)
	} else if key != "" {
		query.Args = append(query.Args, "-a", "name", key)
	}
	out, err := query.Output(ctx)
	for paragraph := range strings.SplitSeq(out, "\n\n") {
		e := entry{}
		for line := range strings.SplitSeq(paragraph, "\n") {
			name, text, _ := strings.Cut(line, ": ")
			e[name] = []string{text}
		}
		records = d.add(records, e)
	}
	return records, err
}

// noShadows is the source of a system that shows no hashes.
type noShadows struct{}

func (noShadows) read(context.Context) ([]Shadow, []string, error) { return nil, nil, nil }
func (noShadows) ask(context.Context, string) ([]Shadow, error)    { return nil, nil }
