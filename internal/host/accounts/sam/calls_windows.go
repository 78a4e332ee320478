package sam

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"
)

// The network management functions' own statuses, whose texts are not among the system's.
const (
	noGroup     = windows.Errno(2220)
	noUser      = windows.Errno(2221)
	groupExists = windows.Errno(2223)
	userExists  = windows.Errno(2224)
	badPassword = windows.Errno(2245)
	badName     = windows.Errno(2202)
)

// net calls a function of netapi32 for this host, which its first argument would name.
//
//go:uintptrescapes
func net(function string, args ...uintptr) error {
	status, _, _ := windows.NewLazySystemDLL("netapi32.dll").NewProc(function).Call(append([]uintptr{0}, args...)...)
	if uint32(status) != 0 {
		return windows.Errno(uint32(status))
	}
	return nil
}

// explained words a failure.
func explained(err error, doing, name string) error {
	if err == nil {
		return nil
	}
	status, _ := errors.AsType[windows.Errno](err)
	if text, own := map[windows.Errno]string{
		noGroup: "there is no such group", noUser: "there is no such user", groupExists: "a group has that name", userExists: "a user has that name",
		badPassword: "the password does not meet this host's policy of length, complexity and history",
		badName:     `a name cannot end in a full stop or hold any of "/\[]:|<>+=;,?*, and a user's has at most 20 characters`,
	}[status]; own {
		err = errors.New(text)
	}
	return fmt.Errorf("%s '%s': %w", doing, name, err)
}

// wide gives text as Windows takes it. A NUL would end it early, and so becomes a character that no name may hold.
func wide(text string) *uint16 {
	return windows.StringToUTF16Ptr(strings.ReplaceAll(text, "\x00", "\x01"))
}

func free[T any](buffer *T) {
	if buffer != nil {
		_ = windows.NetApiBufferFree((*byte)(unsafe.Pointer(buffer))) // it is ours to free
	}
}

// everything is the preferred length that asks for a whole list at once.
const everything = math.MaxUint32

// list has fill make a list, and converts its entries before it frees them.
func list[E, R any](fill func(buffer **E, read, total *uint32) error, convert func(E) R) ([]R, error) {
	var buffer *E
	var read, total uint32
	err := fill(&buffer, &read, &total)
	defer free(buffer)
	if err != nil || buffer == nil {
		return nil, err
	}
	all := make([]R, read)
	for i, entry := range unsafe.Slice(buffer, read) {
		all[i] = convert(entry)
	}
	return all, nil
}

// userInfo1 is USER_INFO_1.
type userInfo1 struct {
	name, password         *uint16
	passwordAge, privilege uint32
	home, comment          *uint16
	flags                  uint32
	script                 *uint16
}

// userInfo4 is USER_INFO_4.
type userInfo4 struct {
	userInfo1
	_                     uint32
	fullName, _, _, _     *uint16
	lastLogon, _, expires uint32
	_, _                  uint32
	_                     *byte
	failedLogons, logons  uint32
	_                     *uint16
	_, _                  uint32
	sid                   *windows.SID
	_                     uint32
	profile, homeDrive    *uint16
	passwordExpired       uint32
}

// memberInfo2 is LOCALGROUP_MEMBERS_INFO_2.
type memberInfo2 struct {
	sid  *windows.SID
	kind uint32
	name *uint16
}
