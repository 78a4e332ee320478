package accounts

import (
	"strconv"
	"strings"
)

// Unset stands for an empty number in a Shadow.
const Unset = -1

// User is an entry of the passwd database.
type User struct {
	Name, Passwd string
	UID, GID     int
	Gecos        Gecos
	Home, Shell  string
}

// Gecos is the comment on a user: full name, room, work phone, home phone and anything else.
type Gecos [5]string

// String joins the fields as the passwd file holds them.
func (g Gecos) String() string { return strings.TrimRight(strings.Join(g[:], ","), ",") }

// Group is an entry of the group database.
type Group struct {
	Name, Passwd string
	GID          int
	Members      []string
}

// Shadow is a user's password and its ageing, in days.
type Shadow struct {
	Name, Hash                                   string
	LastChange, Min, Max, Warn, Inactive, Expire int    // FreeBSD has only Expire
	Class                                        string // FreeBSD's login class
}

// ageless returns an entry whose password never ages.
func ageless(name, hash string) Shadow {
	return Shadow{Name: name, Hash: hash, LastChange: Unset, Min: Unset, Max: Unset, Warn: Unset, Inactive: Unset, Expire: Unset}
}

func (u User) key() (string, int)   { return u.Name, u.UID }
func (g Group) key() (string, int)  { return g.Name, g.GID }
func (s Shadow) key() (string, int) { return s.Name, Unset }

func parseUser(fields []string) (User, bool) {
	if len(fields) != 7 {
		return User{}, false
	}
	uid, uidErr := strconv.Atoi(fields[2])
	gid, gidErr := strconv.Atoi(fields[3])
	user := User{Name: fields[0], Passwd: fields[1], UID: uid, GID: gid, Home: fields[5], Shell: fields[6]}
	copy(user.Gecos[:], strings.SplitN(fields[4], ",", len(user.Gecos)))
	return user, uidErr == nil && gidErr == nil
}

func parseGroup(fields []string) (Group, bool) {
	if len(fields) == 3 { // FreeBSD's getent prints no colon before no members
		fields = append(fields, "")
	}
	if len(fields) != 4 {
		return Group{}, false
	}
	gid, err := strconv.Atoi(fields[2])
	members := strings.FieldsFunc(fields[3], func(r rune) bool { return r == ',' })
	return Group{Name: fields[0], Passwd: fields[1], GID: gid, Members: members}, err == nil
}

func parseShadow(fields []string) (Shadow, bool) {
	if len(fields) < 8 {
		return Shadow{}, false
	}
	s := ageless(fields[0], fields[1])
	for i, days := range []*int{&s.LastChange, &s.Min, &s.Max, &s.Warn, &s.Inactive, &s.Expire} {
		if n, err := strconv.Atoi(fields[2+i]); err == nil {
			*days = n
		}
	}
	return s, true
}
