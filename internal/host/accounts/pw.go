package accounts

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/host/proc"
)

// FreeBSD returns a view of that system's accounts. It has no SystemIDs, as every id below 1000 is kept for some port.
func FreeBSD(etc string) *DB {
	return &DB{
		habits:  habits{NoPassword: "*", LockMark: "*LOCKED*", LoginClasses: true, ExpiryInSeconds: true, firstID: 1001, ownGroups: true, homes: "/home/", shell: "/bin/sh"},
		editor:  pw{},
		users:   table[User]{source: nssDatabase[User]{etc, "passwd", parseUser}},
		groups:  table[Group]{source: nssDatabase[Group]{etc, "group", parseGroup}},
		shadows: table[Shadow]{source: nssDatabase[Shadow]{etc, "master.passwd", parseMasterPasswd}},
	}
}

// parseMasterPasswd reads name:password:uid:gid:class:change:expire:gecos:home:shell.
func parseMasterPasswd(fields []string) (Shadow, bool) {
	if len(fields) != 10 {
		return Shadow{}, false
	}
	s := ageless(fields[0], fields[1])
	s.Class = fields[4]
	if seconds, _ := strconv.Atoi(fields[6]); seconds > 0 { // empty or 0 is never
		s.Expire = seconds
	}
	return s, true
}

// pw is the editor that runs pw(8).
type pw struct{}

// command names the account with -n, as a bare name of digits would be taken for an id.
func (pw) command(verb, name string, flags ...[]string) proc.Command {
	return proc.Tool(append([]string{"pw", verb, "-n", name}, slices.Concat(flags...)...)...)
}

func (p pw) addUser(ctx context.Context, a AddUser) error {
	if a.Group == "" && !a.getsOwnGroup() {
		return errors.New("FreeBSD has no common group for new users, so give a gid if usergroup is False")
	}
	return a.DB.run(ctx, p.command("useradd", a.Name, a.flags(), flagIf(a.CreateHome, "-m")))
}

func (p pw) changeUser(ctx context.Context, c ChangeUser) error {
	profile, err := c.prepare(ctx)
	if err != nil {
		return err
	}
	profile.NonUnique = false // usermod has no -o, and never checks
	return c.DB.run(ctx, p.command("usermod", c.Name, profile.flags()))
}

func (p pw) renameUser(ctx context.Context, db *DB, from, to string) error {
	if err := db.checkNewUser(ctx, to); err != nil {
		return err
	}
	return db.run(ctx, p.command("usermod", from, []string{"-l", to}))
}

func (p pw) removeUser(ctx context.Context, r RemoveUser) error {
	return r.DB.run(ctx, p.command("userdel", r.Name, flagIf(r.Purge, "-r")))
}

func (pw) checkPassword(s SetPassword) error {
	const longest = 128 // pw drops the rest
	switch {
	case setsAny(s.LastChange, s.Min, s.Max, s.Warn, s.Inactive):
		return errors.New("FreeBSD keeps no date, mindays, maxdays, warndays or inactdays for a user; see passwordtime in login.conf")
	case s.Hash != nil && len(*s.Hash) > longest:
		return errors.New("FreeBSD takes no password hash of more than 128 bytes")
	}
	return nil
}

func (p pw) setPassword(ctx context.Context, s SetPassword) error {
	var flags []string
	if s.Expire != nil {
		flags = append(flags, "-e", strconv.Itoa(max(*s.Expire, 0)))
	}
	if s.Class != nil {
		flags = append(flags, "-L", *s.Class)
	}
	tool := p.command("usermod", s.Name, flags)
	switch {
	case s.Hash == nil:
	case *s.Hash == "":
		tool.Args = append(tool.Args, "-w", "none")
	default:
		tool.Args, tool.Stdin = append(tool.Args, "-H", "0"), *s.Hash+"\n"
	}
	return s.DB.run(ctx, tool)
}

func (p pw) addGroup(ctx context.Context, a AddGroup) error {
	return a.DB.run(ctx, p.command("groupadd", a.Name, gidFlags(a.GID, a.NonUnique)))
}

func (p pw) setGID(ctx context.Context, s SetGID) error {
	if err := s.check(ctx); err != nil {
		return err
	}
	if s.GID == 0 { // groupmod would ignore it, and succeed
		return errors.New("FreeBSD's pw cannot change a group's id to 0; remove the group, and add it with that id")
	}
	return s.DB.run(ctx, p.command("groupmod", s.Name, gidFlags(&s.GID, false)))
}

func (p pw) setMembers(ctx context.Context, s SetMembers) error {
	return s.DB.run(ctx, p.command("groupmod", s.Name, []string{"-M", strings.Join(s.Members, ",")}))
}

func (p pw) removeGroup(ctx context.Context, r RemoveGroup) error {
	return r.DB.run(ctx, p.command("groupdel", r.Name))
}
