// Package dacl reads and sets who owns a file on Windows, and who may use it.
package dacl

import (
	"fmt"
	"io/fs"
	"slices"
	"unsafe"

	"golang.org/x/sys/windows"
)

// The accounts that may do anything on a host in any case.
const (
	system           = "S-1-5-18"
	administrators   = "S-1-5-32-544"
	trustedInstaller = "S-1-5-80-956008885-3418522649-1831038044-1853292631-2271478464"
)

// FullControl is every right to a file.
const FullControl = 0x1f01ff

// Entry grants or denies rights to one account.
type Entry struct {
	SID   string
	Deny  bool
	Mask  uint32
	Flags uint8 // how it is inherited
}

// Inherited reports whether the entry comes from a folder above.
func (e Entry) Inherited() bool { return e.Flags&windows.INHERITED_ACE != 0 }

// Own returns the entry as the file's own.
func (e Entry) Own() Entry {
	e.Flags &^= windows.INHERITED_ACE
	return e
}

// Security is a file's owner and access list.
type Security struct {
	Owner     string // a SID
	Protected bool   // it inherits nothing
	Entries   []Entry
}

// Read returns the security of what path names.
func Read(path string) (Security, error) {
	descriptor, err := windows.GetNamedSecurityInfo(path, windows.SE_FILE_OBJECT, windows.OWNER_SECURITY_INFORMATION|windows.DACL_SECURITY_INFORMATION)
	if err != nil {
		return Security{}, &fs.PathError{Op: "read the access list of", Path: path, Err: err}
	}
	var s Security
	if owner, _, _ := descriptor.Owner(); owner != nil { // FAT has none
		s.Owner = owner.String()
	}
	control, _, _ := descriptor.Control() // it fails only for a malformed descriptor
	s.Protected = control&windows.SE_DACL_PROTECTED != 0
	list, _, _ := descriptor.DACL() // there may be none
	for i := uint32(0); list != nil && i < uint32(list.AceCount); i++ {
		var ace *windows.ACCESS_ALLOWED_ACE
		if err := windows.GetAce(list, i, &ace); err != nil {
			return s, err
		}
		if ace.Header.AceType > windows.ACCESS_DENIED_ACE_TYPE {
			return s, fmt.Errorf("the access list of %s has conditions, which Brine cannot keep; manage it with icacls", path)
		}
		sid := (*windows.SID)(unsafe.Pointer(&ace.SidStart))
		s.Entries = append(s.Entries, Entry{sid.String(), ace.Header.AceType == windows.ACCESS_DENIED_ACE_TYPE, uint32(ace.Mask), ace.Header.AceFlags})
	}
	return s, nil
}

// Owner returns the SID of what path names, whatever its access list holds.
func Owner(path string) (string, error) {
	descriptor, err := windows.GetNamedSecurityInfo(path, windows.SE_FILE_OBJECT, windows.OWNER_SECURITY_INFORMATION)
	if err != nil {
		return "", &fs.PathError{Op: "read the owner of", Path: path, Err: err}
	}
	if owner, _, _ := descriptor.Owner(); owner != nil { // FAT has none
		return owner.String(), nil
	}
	return "", nil
}

// Descriptor gives the access list, denials first, without what is inherited.
func (s Security) Descriptor() (*windows.SECURITY_DESCRIPTOR, error) {
	head, denials, grants := "D:", "", ""
	if s.Protected {
		head = "D:P"
	}
	for _, e := range s.Entries {
		flags := ""
		for bit, letters := range []string{"OI", "CI", "NP", "IO"} {
			if e.Flags&(1<<bit) != 0 {
				flags += letters
			}
		}
		switch rest := fmt.Sprintf(";%s;%#x;;;%s)", flags, e.Mask, e.SID); {
		case e.Inherited():
		case e.Deny:
			denials += "(D" + rest
		default:
			grants += "(A" + rest
		}
	}
	return windows.SecurityDescriptorFromString(head + denials + grants)
}

// Write gives path the access list, and whatever is in it what that passes on.
func (s Security) Write(path string) error {
	descriptor, err := s.Descriptor()
	if err != nil {
		return err
	}
	list, _, err := descriptor.DACL()
	if err != nil {
		return err
	}
	parts := windows.SECURITY_INFORMATION(windows.DACL_SECURITY_INFORMATION | windows.UNPROTECTED_DACL_SECURITY_INFORMATION)
	if s.Protected {
		parts = windows.DACL_SECURITY_INFORMATION | windows.PROTECTED_DACL_SECURITY_INFORMATION
	}
	if err := windows.SetNamedSecurityInfo(path, windows.SE_FILE_OBJECT, parts, nil, nil, list, nil); err != nil {
		return &fs.PathError{Op: "set the access list of", Path: path, Err: err}
	}
	return nil
}

// SetOwner gives path to the account with a SID.
func SetOwner(path, owner string) error {
	sid, err := windows.StringToSid(owner)
	if err != nil {
		return err
	}
	if err = enable("SeRestorePrivilege"); err == nil { // without it, files can only be taken, and not given
		err = windows.SetNamedSecurityInfo(path, windows.SE_FILE_OBJECT, windows.OWNER_SECURITY_INFORMATION, sid, nil, nil, nil)
	}
	if err != nil {
		return &fs.PathError{Op: "set the owner of", Path: path, Err: err}
	}
	return nil
}

// enable turns on a privilege, if this process has it.
func enable(privilege string) error {
	var token windows.Token
	if err := windows.OpenProcessToken(windows.CurrentProcess(), windows.TOKEN_ADJUST_PRIVILEGES, &token); err != nil {
		return err
	}
	defer token.Close()
	wanted := windows.Tokenprivileges{PrivilegeCount: 1, Privileges: [1]windows.LUIDAndAttributes{{Attributes: windows.SE_PRIVILEGE_ENABLED}}}
	if err := windows.LookupPrivilegeValue(nil, windows.StringToUTF16Ptr(privilege), &wanted.Privileges[0].Luid); err != nil {
		return err
	}
	return windows.AdjustTokenPrivileges(token, false, &wanted, 0, nil, nil)
}

// Name returns the name of the account with a SID, or else the SID.
func Name(text string) string {
	if sid, err := windows.StringToSid(text); err == nil {
		if name, _, _, err := sid.LookupAccount(""); err == nil {
			return name
		}
	}
	return text
}

func keepers() []string {
	sids := []string{system, administrators}
	if self, err := windows.GetCurrentProcessToken().GetTokenUser(); err == nil && self.User.Sid.String() != system {
		sids = append(sids, self.User.Sid.String())
	}
	return sids
}

// Trusted reports whether a SID is the system's, the administrators' or this process's.
func Trusted(sid string) bool { return sid == trustedInstaller || slices.Contains(keepers(), sid) }

// Private returns the access list that admits only the system, the administrators and this process's user.
func Private() Security {
	s := Security{Protected: true}
	for _, sid := range keepers() {
		s.Entries = append(s.Entries, Entry{SID: sid, Mask: FullControl, Flags: windows.OBJECT_INHERIT_ACE | windows.CONTAINER_INHERIT_ACE})
	}
	return s
}

// Shut makes a folder private, unless it is already: doing so visits everything in it.
func Shut(dir string) error {
	s, err := Read(dir)
	if err != nil || s.Protected && len(s.Entries) > 0 && !slices.ContainsFunc(s.Entries, func(e Entry) bool { return !e.Deny && !Trusted(e.SID) }) {
		return err
	}
	return Private().Write(dir)
}
