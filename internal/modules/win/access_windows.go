package win

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/brine-project/brine/internal/host/dacl"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/value"
)

// Access says who owns a file, and who may use it. A zero field is left alone.
type Access struct {
	Owner       string `arg:"win_owner"`
	Grant       Rights `arg:"win_perms"`
	Deny        Rights `arg:"win_deny_perms"`
	Inheritance *bool  `arg:"win_inheritance"`
	Reset       bool   `arg:"win_perms_reset"`
}

// SetsList reports whether a says anything of the access list.
func (a Access) SetsList() bool {
	return a.Grant != nil || a.Deny != nil || a.Inheritance != nil || a.Reset
}

func (h Host) sid(account string) (string, error) {
	found, err := h.Accounts.Find(account)
	if found == nil {
		return "", cmp.Or(err, machine.NotReady(fmt.Errorf("the account '%s' was not found", account)))
	}
	return found.SID, nil
}

// SetAccess applies a to what path leads to, and returns what has changed.
func (h Host) SetAccess(path string, a Access) (*value.Dict, error) {
	entry, err := h.existing(path)
	if err != nil {
		return nil, err
	}
	have, err := dacl.Read(entry.Path)
	if err != nil {
		return nil, err
	}
	want, changes, err := h.AccessOver(a, have, entry.Kind == files.Dir)
	if err == nil && want.Owner != have.Owner {
		err = dacl.SetOwner(entry.Path, want.Owner)
	}
	if err != nil || !a.SetsList() {
		return changes, err
	}
	return changes, want.Write(entry.Path)
}

// AccessOver returns what have becomes under a, and how that differs.
func (h Host) AccessOver(a Access, have dacl.Security, isDir bool) (want dacl.Security, changes *value.Dict, err error) {
	want, changes = dacl.Security{Owner: have.Owner, Protected: have.Protected}, &value.Dict{}
	if a.Owner != "" {
		if want.Owner, err = h.sid(a.Owner); err != nil {
			return want, nil, err
		} else if want.Owner != have.Owner {
			changes.Set("owner", a.Owner)
		}
	}
	if a.Inheritance != nil && *a.Inheritance == have.Protected {
		want.Protected = !*a.Inheritance
		changes.Set("inheritance", *a.Inheritance)
	}
	if want.Entries, err = h.entries(a, have, isDir, changes); err != nil {
		return want, nil, err
	}
	named, removed := slices.Clone(want.Entries), &value.Dict{}
	for _, e := range have.Entries {
		if want.Protected {
			e = e.Own()
		}
		replaced := slices.ContainsFunc(named, func(other dacl.Entry) bool { return other.SID == e.SID && other.Deny == e.Deny })
		switch {
		case e.Inherited() || replaced:
		case a.Reset:
			removed.Set(dacl.Name(e.SID), map[bool]string{false: "grant", true: "deny"}[e.Deny])
			changes.Set("remove_perms", removed)
		default:
			want.Entries = append(want.Entries, e)
		}
	}
	return want, changes, nil
}

// entries returns those that a names, and notes in changes the accounts that have others.
func (h Host) entries(a Access, have dacl.Security, isDir bool, changes *value.Dict) (entries []dacl.Entry, _ error) {
	for i, rights := range []Rights{a.Grant, a.Deny} {
		changed := &value.Dict{}
		for _, right := range rights {
			sid, err := h.sid(right.Account)
			if err != nil {
				return nil, err
			}
			entry := dacl.Entry{SID: sid, Deny: i == 1, Mask: right.Mask}
			if isDir {
				entry.Flags = right.AppliesTo
			}
			own := slices.DeleteFunc(slices.Clone(have.Entries), func(e dacl.Entry) bool { return e.Inherited() || e.SID != sid || e.Deny != entry.Deny })
			if entries = append(entries, entry); len(own) != 1 || own[0] != entry {
				changed.Set(right.Account, value.DictOf("permissions", right.Perms))
				changes.Set([]string{"grant_perms", "deny_perms"}[i], changed)
			}
		}
	}
	return entries, nil
}
