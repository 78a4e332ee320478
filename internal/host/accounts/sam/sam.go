// Package sam is the accounts of Windows, whose Security Account Manager knows them by SIDs, in any case, and has neither
// numbers, shells nor hashes. Its view and its effects are those of package accounts, with those differences.
package sam

import (
	"slices"
	"strings"
	"sync"
	"time"
)

// Profile is the texts about a user. In an effect, an empty one is left alone.
type Profile struct{ FullName, Description, Home, HomeDrive, Folder, LogonScript string }

// Flag is one of a user's switches, with the value that Windows gives it.
type Flag uint32

// The flags that can be read and changed. Only Windows can set Locked.
const (
	Disabled             Flag = 0x2
	Locked               Flag = 0x10
	PasswordFixed        Flag = 0x40
	PasswordNeverExpires Flag = 0x10000
)

// User is a local user.
type User struct {
	Name, SID string
	Profile
	Flags                           Flag
	Groups                          []string
	Logons, FailedLogons            int
	PasswordSet, LastLogon, Expires time.Time // zero for never
	PasswordExpired                 bool

	password *Password // if a dry run has set it
}

// Group is a local group.
type Group struct {
	Name    string
	Members []Member
}

// Member is an account of this host or of a domain.
type Member struct {
	Name string // DOMAIN\name, or the SID of one that is gone or out of reach
	SID  string
}

// Password is a password in clear. It exports nothing, so that no plan's digest is made from it.
type Password struct{ text string }

// NewPassword takes "" for none.
func NewPassword(text string) Password { return Password{text} }

// Store is a host's database. Its lookups return nil or "" for what does not exist.
type Store interface {
	Host() string
	User(name string) (*User, error)
	Group(name string) (*Group, error)
	UserNames() ([]string, error)
	GroupNames() ([]string, error)
	// Find takes any account, by a name or a SID.
	Find(account string) (*Member, error)
	HasPassword(name, password string) (bool, error)

	AddUser(name, password string) error
	SetPassword(name, password string) error
	SetProfile(name string, p Profile) error
	SetFlags(name string, flags Flag) error
	RemoveProfile(sid string) error
	RemoveUser(name string) error
	AddGroup(name string) error
	RemoveGroup(name string) error
	Join(group, sid string) error
	Leave(group, sid string) error
}

// DB is one job's view of a Store. It is safe for concurrent use. Its lookups return nil for an
// account that does not exist; a returned record must not be changed.
type DB struct {
	store Store

	mu sync.Mutex
	// What a dry run has assumed, by names in lower case. Nil stands for one that it removed.
	users  map[string]*User
	groups map[string]*Group
}

// New returns a view of store.
func New(store Store) *DB {
	return &DB{store: store, users: map[string]*User{}, groups: map[string]*Group{}}
}

// Reset drops what a dry run has assumed. Nothing else is kept, as asking starts no process.
func (db *DB) Reset() {
	db.mu.Lock()
	defer db.mu.Unlock()
	clear(db.users)
	clear(db.groups)
}

// UserNames lists the host's users.
func (db *DB) UserNames() ([]string, error) { return db.store.UserNames() }

// GroupNames lists the host's groups.
func (db *DB) GroupNames() ([]string, error) { return db.store.GroupNames() }

// User finds a user by name.
func (db *DB) User(name string) (*User, error) {
	db.mu.Lock()
	defer db.mu.Unlock()
	return db.user(name)
}

func (db *DB) user(name string) (_ *User, err error) {
	found, assumed := db.users[strings.ToLower(name)]
	if !assumed {
		found, err = db.store.User(name)
	}
	if found == nil {
		return nil, err
	}
	user := *found
	user.Groups = slices.DeleteFunc(slices.Clone(user.Groups), func(name string) bool {
		_, assumed := db.groups[strings.ToLower(name)]
		return assumed
	})
	for _, group := range db.groups {
		if group != nil && group.Has(user.SID) {
			user.Groups = append(user.Groups, group.Name)
		}
	}
	slices.Sort(user.Groups)
	return &user, nil
}

// Group finds a group by name.
func (db *DB) Group(name string) (*Group, error) {
	db.mu.Lock()
	defer db.mu.Unlock()
	return db.group(name)
}

func (db *DB) group(name string) (*Group, error) {
	if group, assumed := db.groups[strings.ToLower(name)]; assumed {
		return group, nil
	}
	return db.store.Group(name)
}

// Has reports whether the account with a SID is a member.
func (g *Group) Has(sid string) bool {
	return slices.ContainsFunc(g.Members, func(m Member) bool { return m.SID == sid })
}

// Find finds any account by its SID or by any of its names: ann, .\ann, SHOP\ann or ann@shop.example.
func (db *DB) Find(account string) (*Member, error) {
	db.mu.Lock()
	defer db.mu.Unlock()
	return db.find(account)
}

func (db *DB) find(account string) (*Member, error) {
	local := account
	if host, rest, ok := strings.Cut(account, `\`); ok && (host == "." || strings.EqualFold(host, db.store.Host())) {
		local = rest
	}
	switch user, assumed := db.users[strings.ToLower(local)]; {
	case user != nil:
		return &Member{db.store.Host() + `\` + user.Name, user.SID}, nil
	case assumed:
		return nil, nil
	}
	group, assumed := db.groups[strings.ToLower(local)]
	if assumed && group == nil {
		return nil, nil
	}
	if strings.HasPrefix(account, `.\`) {
		account = db.store.Host() + `\` + local
	}
	found, err := db.store.Find(account)
	if found == nil && group != nil {
		return &Member{db.store.Host() + `\` + group.Name, assumedSID(group.Name)}, nil
	}
	return found, err
}

// assumedSID stands for the one that Windows would give a new account.
func assumedSID(name string) string { return "new:" + strings.ToLower(name) }

// HasPassword tries a user's password, which counts as a logon.
func (db *DB) HasPassword(user *User, password Password) (bool, error) {
	if user.password != nil {
		return *user.password == password, nil
	}
	return db.store.HasPassword(user.Name, password.text)
}
