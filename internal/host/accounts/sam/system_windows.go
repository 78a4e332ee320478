package sam

import (
	"errors"
	"math"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// System is this host's Store. It does not use the cmdlets for local accounts, which know no home
// folders, and cannot list a group that has a member who is deleted or in Entra ID.
type System struct{}

// Host implements Store.
func (System) Host() string {
	name, _ := windows.ComputerName() // it fails only for want of room
	return name
}

// User implements Store.
func (System) User(name string) (*User, error) {
	var info *userInfo4
	err := net("NetUserGetInfo", uintptr(unsafe.Pointer(wide(name))), 4, uintptr(unsafe.Pointer(&info)))
	if errors.Is(err, noUser) {
		return nil, nil
	} else if err != nil {
		return nil, explained(err, "reading the user", name)
	}
	defer free(info)
	text := windows.UTF16PtrToString
	user := &User{
		Name: text(info.name), SID: info.sid.String(), Flags: Flag(info.flags), Logons: int(info.logons), FailedLogons: int(info.failedLogons),
		Profile:     Profile{text(info.fullName), text(info.comment), text(info.home), text(info.homeDrive), text(info.profile), text(info.script)},
		PasswordSet: time.Now().Add(-time.Duration(info.passwordAge) * time.Second), PasswordExpired: info.passwordExpired != 0,
		LastLogon: moment(info.lastLogon), Expires: moment(info.expires),
	}
	user.Groups, err = list(func(buffer ***uint16, read, total *uint32) error {
		return net("NetUserGetLocalGroups", uintptr(unsafe.Pointer(info.name)), 0, 0, uintptr(unsafe.Pointer(buffer)), everything, uintptr(unsafe.Pointer(read)), uintptr(unsafe.Pointer(total)))
	}, text)
	if err != nil {
		return nil, explained(err, "reading the groups of", name)
	}
	return user, nil
}

func moment(seconds uint32) time.Time {
	if seconds == 0 || seconds == math.MaxUint32 {
		return time.Time{}
	}
	return time.Unix(int64(seconds), 0)
}

// Group implements Store.
func (System) Group(name string) (*Group, error) {
	members, err := list(func(buffer **memberInfo2, read, total *uint32) error {
		return net("NetLocalGroupGetMembers", uintptr(unsafe.Pointer(wide(name))), 2, uintptr(unsafe.Pointer(buffer)), everything, uintptr(unsafe.Pointer(read)), uintptr(unsafe.Pointer(total)), 0)
	}, func(info memberInfo2) Member {
		if info.kind == windows.SidTypeDeletedAccount || info.kind == windows.SidTypeInvalid || info.kind == windows.SidTypeUnknown {
			return Member{info.sid.String(), info.sid.String()}
		}
		return Member{strings.TrimPrefix(windows.UTF16PtrToString(info.name), `\`), info.sid.String()}
	})
	if errors.Is(err, noGroup) || errors.Is(err, windows.ERROR_NO_SUCH_ALIAS) {
		return nil, nil
	} else if err != nil {
		return nil, explained(err, "reading the group", name)
	}
	return &Group{name, members}, nil
}

// UserNames implements Store.
func (s System) UserNames() ([]string, error) {
	const normalAccounts = 2
	names, err := list(func(buffer ***uint16, read, total *uint32) error {
		return windows.NetUserEnum(nil, 0, normalAccounts, (**byte)(unsafe.Pointer(buffer)), everything, read, total, nil)
	}, windows.UTF16PtrToString)
	return names, explained(err, "listing the users of", s.Host())
}

// GroupNames implements Store.
func (s System) GroupNames() ([]string, error) {
	names, err := list(func(buffer ***uint16, read, total *uint32) error {
		return net("NetLocalGroupEnum", 0, uintptr(unsafe.Pointer(buffer)), everything, uintptr(unsafe.Pointer(read)), uintptr(unsafe.Pointer(total)), 0)
	}, windows.UTF16PtrToString)
	return names, explained(err, "listing the groups of", s.Host())
}

// Find implements Store.
func (s System) Find(account string) (*Member, error) {
	sid, err := windows.StringToSid(account)
	if err != nil || !strings.HasPrefix(account, "S-1-") { // it would also take abbreviations, such as BA
		var kind uint32
		if sid, _, kind, err = windows.LookupSID("", account); err == nil && kind == windows.SidTypeDomain { // a user may be named as the host is
			sid, _, _, err = windows.LookupSID("", s.Host()+`\`+account)
		}
	}
	if errors.Is(err, windows.ERROR_NONE_MAPPED) {
		return nil, nil
	} else if err != nil {
		return nil, explained(err, "looking for the account", account)
	}
	member := &Member{sid.String(), sid.String()}
	if name, domain, _, err := sid.LookupAccount(""); err == nil {
		member.Name = strings.TrimPrefix(domain+`\`+name, `\`)
	}
	return member, nil
}

// HasPassword implements Store. Of a user who is disabled or locked out, or whose password has expired, it cannot tell, and says no.
func (System) HasPassword(name, password string) (bool, error) {
	const overTheNetwork = 3 // the kind of logon that loads no profile
	var token windows.Token
	done, _, err := windows.NewLazySystemDLL("advapi32.dll").NewProc("LogonUserW").Call(uintptr(unsafe.Pointer(wide(name))), uintptr(unsafe.Pointer(wide("."))),
		uintptr(unsafe.Pointer(wide(password))), overTheNetwork, 0, uintptr(unsafe.Pointer(&token)))
	if uint32(done) != 0 {
		return true, token.Close()
	}
	switch status, _ := errors.AsType[windows.Errno](err); status {
	case windows.ERROR_LOGON_TYPE_NOT_GRANTED, windows.ERROR_ACCOUNT_RESTRICTION, windows.ERROR_INVALID_LOGON_HOURS, windows.ERROR_INVALID_WORKSTATION:
		return true, nil
	case windows.ERROR_LOGON_FAILURE, windows.ERROR_ACCOUNT_DISABLED, windows.ERROR_ACCOUNT_LOCKED_OUT, windows.ERROR_ACCOUNT_EXPIRED,
		windows.ERROR_PASSWORD_EXPIRED, windows.ERROR_PASSWORD_MUST_CHANGE:
		return false, nil
	}
	return false, explained(err, "trying the password of", name)
}

// AddUser implements Store.
func (System) AddUser(name, password string) error {
	const ordinary, requiredFlag = 1, 1 // USER_PRIV_USER and UF_SCRIPT
	info := &userInfo1{name: wide(name), privilege: ordinary, flags: requiredFlag}
	if password != "" {
		info.password = wide(password)
	}
	return explained(net("NetUserAdd", 1, uintptr(unsafe.Pointer(info)), 0), "creating the user", name)
}

// setInfo sets a part of a user. The levels from 1003 on each take a struct with a single field.
func setInfo[T any](name string, level uintptr, field T) error {
	return explained(net("NetUserSetInfo", uintptr(unsafe.Pointer(wide(name))), level, uintptr(unsafe.Pointer(&field)), 0), "changing the user", name)
}

// SetPassword implements Store.
func (System) SetPassword(name, password string) error { return setInfo(name, 1003, wide(password)) }

// SetFlags implements Store.
func (System) SetFlags(name string, flags Flag) error { return setInfo(name, 1008, flags) }

// SetProfile implements Store.
func (System) SetProfile(name string, p Profile) error {
	for _, part := range []struct {
		level uintptr
		text  string
	}{{1011, p.FullName}, {1007, p.Description}, {1006, p.Home}, {1053, p.HomeDrive}, {1052, p.Folder}, {1009, p.LogonScript}} {
		if part.text == "" {
			continue
		}
		if err := setInfo(name, part.level, wide(part.text)); err != nil {
			return err
		}
	}
	return nil
}

// RemoveProfile implements Store. A user who has never logged on has none.
func (System) RemoveProfile(sid string) error {
	done, _, err := windows.NewLazySystemDLL("userenv.dll").NewProc("DeleteProfileW").Call(uintptr(unsafe.Pointer(wide(sid))), 0, 0)
	if uint32(done) != 0 || errors.Is(err, windows.ERROR_FILE_NOT_FOUND) {
		return nil
	}
	return explained(err, "deleting the profile of", sid)
}

// RemoveUser implements Store.
func (System) RemoveUser(name string) error {
	return explained(net("NetUserDel", uintptr(unsafe.Pointer(wide(name)))), "deleting the user", name)
}

// AddGroup implements Store.
func (System) AddGroup(name string) error {
	return explained(net("NetLocalGroupAdd", 0, uintptr(unsafe.Pointer(new(wide(name)))), 0), "creating the group", name)
}

// RemoveGroup implements Store.
func (System) RemoveGroup(name string) error {
	return explained(net("NetLocalGroupDel", uintptr(unsafe.Pointer(wide(name)))), "deleting the group", name)
}

// Join implements Store. A member stays one.
func (System) Join(group, sid string) error {
	return changeMember("NetLocalGroupAddMembers", group, sid, windows.ERROR_MEMBER_IN_ALIAS)
}

// Leave implements Store.
func (System) Leave(group, sid string) error {
	return changeMember("NetLocalGroupDelMembers", group, sid, windows.ERROR_MEMBER_NOT_IN_ALIAS)
}

func changeMember(function, group, sid string, already error) error {
	member, err := windows.StringToSid(sid)
	if err == nil {
		err = net(function, uintptr(unsafe.Pointer(wide(group))), 0, uintptr(unsafe.Pointer(&member)), 1)
	}
	if errors.Is(err, already) {
		return nil
	}
	return explained(err, "changing the members of", group)
}
