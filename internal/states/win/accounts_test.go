package win

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/host/accounts/sam"
	"github.com/brine-project/brine/internal/modules/win"
	"github.com/brine-project/brine/internal/value"
)

// store is the accounts of the host WEB1, by their names in lower case. A local user's SID is S- and that name.
type store struct {
	users     map[string]sam.User
	passwords map[string]string
	groups    map[string][]string
}

const orphan = "S-1-5-21-9"

func withAccounts() (win.Host, *store) {
	s := &store{
		users:     map[string]sam.User{"ann": {Name: "ann", SID: "S-ann", Flags: 1 | sam.Locked}},
		passwords: map[string]string{"ann": "old"},
		groups:    map[string][]string{"users": {"S-ann", "S-1-5-11", orphan}, "shop": nil},
	}
	host := hostWith(nil)
	host.Accounts = sam.New(s)
	return host, s
}

func (*store) Host() string                    { return "WEB1" }
func (s *store) UserNames() ([]string, error)  { return slices.Sorted(maps.Keys(s.users)), nil }
func (s *store) GroupNames() ([]string, error) { return slices.Sorted(maps.Keys(s.groups)), nil }
func (*store) RemoveProfile(sid string) error  { return fmt.Errorf("the profile of %s is in use", sid) }

func (s *store) User(name string) (*sam.User, error) {
	user, ok := s.users[strings.ToLower(name)]
	if !ok {
		return nil, nil
	}
	for group, members := range s.groups {
		if slices.Contains(members, user.SID) {
			user.Groups = append(user.Groups, group)
		}
	}
	return &user, nil
}

func (s *store) Group(name string) (*sam.Group, error) {
	sids, ok := s.groups[strings.ToLower(name)]
	if !ok {
		return nil, nil
	}
	group := &sam.Group{Name: name}
	for _, sid := range sids {
		member, _ := s.Find(sid)
		group.Members = append(group.Members, *member)
	}
	return group, nil
}

func (s *store) Find(account string) (*sam.Member, error) {
	switch account {
	case "S-1-5-11", "Authenticated Users", `NT AUTHORITY\Authenticated Users`:
		return &sam.Member{Name: `NT AUTHORITY\Authenticated Users`, SID: "S-1-5-11"}, nil
	case orphan:
		return &sam.Member{Name: orphan, SID: orphan}, nil
	}
	if user, ok := s.users[strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(account), `web1\`), "s-")]; ok {
		return &sam.Member{Name: `WEB1\` + user.Name, SID: user.SID}, nil
	}
	return nil, nil
}

func (s *store) HasPassword(name, password string) (bool, error) {
	return s.passwords[name] == password, nil
}

func (s *store) AddUser(name, password string) error {
	s.users[name] = sam.User{Name: name, SID: "S-" + name}
	return s.SetPassword(name, password)
}

func (s *store) SetPassword(name, password string) error {
	s.passwords[name] = password
	return nil
}

func (s *store) SetProfile(name string, p sam.Profile) error {
	user := s.users[name]
	user.Profile = p.Over(user.Profile)
	s.users[name] = user
	return nil
}

func (s *store) SetFlags(name string, flags sam.Flag) error {
	user := s.users[name]
	user.Flags = flags
	s.users[name] = user
	return nil
}

func (s *store) RemoveUser(name string) error {
	for group := range s.groups {
		_ = s.Leave(group, s.users[name].SID)
	}
	delete(s.users, name)
	return nil
}

func (s *store) AddGroup(name string) error {
	s.groups[name] = nil
	return nil
}

func (s *store) RemoveGroup(name string) error {
	delete(s.groups, name)
	return nil
}

func (s *store) Join(group, sid string) error {
	s.groups[group] = append(s.groups[group], sid)
	return nil
}

func (s *store) Leave(group, sid string) error {
	s.groups[group] = slices.DeleteFunc(s.groups[group], func(member string) bool { return member == sid })
	return nil
}

func TestADryRunOfAccountsForetellsTheRealOne(t *testing.T) {
	list := value.NewList
	bob := []value.Value{"name", "bob", "password", "pw", "groups", list("ops", "users"), "home", `D:\bob`}
	states := []struct {
		function  string
		arguments []value.Value
		steps     int
	}{
		{"group.present", []value.Value{"name", "ops", "members", list("ann")}, 2},
		{"user.present", []value.Value{"name", "ann", "groups", list("OPS", "users")}, 0},
		{"user.present", bob, 1},
		{"user.present", bob, 0},
		{"group.present", []value.Value{"name", "ops", "members", list(`.\BOB`, `web1\ann`, "bob")}, 0},
		{"user.present", []value.Value{"name", "ann", "password", "new", "fullname", "Ann", "groups", list("shop", "ops")}, 2},
		{"user.present", []value.Value{"name", "ann", "password", "new", "fullname", "Ann", "optional_groups", list("absent")}, 0},
		{"group.present", []value.Value{"name", "users", "delusers", list("ann", "nobody")}, 0},
		{"user.absent", []value.Value{"name", "ann"}, 1},
		{"group.present", []value.Value{"name", "ops", "members", list("bob")}, 0},
		{"group.absent", []value.Value{"name", "ops"}, 1},
		{"user.present", []value.Value{"name", "bob", "groups", list("users")}, 0},
	}
	for dry, want := range map[bool]string{
		true:  "map[ann:old] map[shop:[] users:[S-ann S-1-5-11 S-1-5-21-9]]",
		false: "map[ann:new bob:pw] map[shop:[] users:[S-1-5-11 S-1-5-21-9 S-bob]]",
	} {
		host, s := withAccounts()
		for i, c := range states {
			p, err := plan(t, host, c.function, c.arguments...)
			if err != nil || len(p.Steps) != c.steps {
				t.Fatalf("dry %v: state %d has %d steps, not %d (%v)", dry, i, len(p.Steps), c.steps, err)
			}
			for _, step := range p.Steps {
				if dry {
					step.Effect.Assume()
				} else if err := step.Effect.Apply(t.Context()); err != nil {
					t.Fatal(err)
				}
			}
		}
		same(t, fmt.Sprint(s.passwords, s.groups), want)
	}
}

func TestMembersAreKnownByTheirSIDs(t *testing.T) {
	host, s := withAccounts()
	list := value.NewList
	same(t, apply(t, host, "group.present", "name", "users", "addusers", list("Authenticated Users")), "{}")
	same(t, apply(t, host, "group.present", "name", "users", "members", list("Authenticated Users", "ann")), "{'Final': 'All changes applied successfully'}")
	same(t, fmt.Sprint(s.groups["users"]), "[S-ann S-1-5-11]")
	same(t, apply(t, host, "group.present", "name", "users", "members", list("bob")), `error: the account 'bob' was not found; one of a domain is written DOMAIN\name`)
	same(t, apply(t, host, "group.present", "name", "shop", "addusers", list("ann"), "delusers", list(`.\ann`)), `error: WEB1\ann is in both addusers and delusers`)
	same(t, apply(t, host, "group.present", "name", "ops", "addusers", list("ann")), `{'name': 'ops', 'passwd': None, 'gid': None, 'members': ['WEB1\\ann']}`)
}

func TestUsersAreChangedByFunctions(t *testing.T) {
	host, s := withAccounts()
	same(t, call(t, host, "user.update", "ann", "unlock_account=True", "password_never_expires=True", "homedrive='H:'"), "True")
	same(t, fmt.Sprintf("%#x %s", s.users["ann"].Flags, s.users["ann"].HomeDrive), "0x10001 H:")
	same(t, call(t, host, "user.add", "bob", "groups=shop,absent"), "error: the group 'absent' does not exist")
	same(t, call(t, host, "user.delete", "ann", "purge=True"), "error: the profile of S-ann is in use")
	same(t, call(t, host, "user.list_users"), "['ann']")
	same(t, call(t, host, "user.addgroup", "ann", "shop"), "True")
	same(t, call(t, host, "group.deluser", "users", "ann"), "True")
	same(t, call(t, host, "user.list_groups", "ann"), "['shop']")
}
