package files

import (
	"fmt"
	"io/fs"
	"strconv"
	"strings"
)

// Mode holds the permission, set-id and sticky bits, as chmod counts them.
type Mode uint32

// ParseMode reads octal digits, such as "644" or "0o2750".
func ParseMode(text string) (Mode, error) {
	n, err := strconv.ParseUint(strings.TrimPrefix(strings.Trim(text, `"'`), "0o"), 8, 12)
	if err != nil {
		return 0, fmt.Errorf("'%s' is not a file mode; write up to four octal digits, such as '0644'", text)
	}
	return Mode(n), nil
}

// ModeOf converts from the standard library's bits.
func ModeOf(mode fs.FileMode) Mode {
	m := Mode(mode.Perm())
	for i, bit := range specialBits() {
		if mode&bit != 0 {
			m |= 0o1000 << i
		}
	}
	return m
}

// FileMode converts to the standard library's bits.
func (m Mode) FileMode() fs.FileMode {
	mode := fs.FileMode(m).Perm()
	for i, bit := range specialBits() {
		if m&(0o1000<<i) != 0 {
			mode |= bit
		}
	}
	return mode
}

func specialBits() [3]fs.FileMode {
	return [...]fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid}
}

// String gives four octal digits.
func (m Mode) String() string { return fmt.Sprintf("%04o", uint32(m)) }

// Searchable returns the mode for a folder that holds a file of mode m:
// whoever may do anything with the file may enter the folder. Set-id and sticky bits are the file's alone.
func (m Mode) Searchable() Mode {
	m &= 0o777
	for shift := 0; shift < 9; shift += 3 {
		if m>>shift&7 != 0 {
			m |= 1 << shift
		}
	}
	return m
}

// Attrs are an entry's owner and mode. A nil field is left as it is, or for a
// new entry is left to the system and the job's umask.
type Attrs struct {
	UID, GID *int
	Mode     *Mode
}

// Attrs returns the entry's owner and mode.
func (i Info) Attrs() Attrs { return Attrs{UID: &i.UID, GID: &i.GID, Mode: &i.Mode} }

// Unmet returns those of a that info does not have. A link has no mode.
func (a Attrs) Unmet(info Info) Attrs {
	if a.UID != nil && *a.UID == info.UID {
		a.UID = nil
	}
	if a.GID != nil && *a.GID == info.GID {
		a.GID = nil
	}
	if a.Mode != nil && (*a.Mode == info.Mode || info.Kind == Link) {
		a.Mode = nil
	}
	return a
}

// Empty reports whether a asks for nothing.
func (a Attrs) Empty() bool { return a == Attrs{} }

// over returns info with the attributes that a sets.
func (a Attrs) over(info Info) Info {
	if a.UID != nil {
		info.UID = *a.UID
	}
	if a.GID != nil {
		info.GID = *a.GID
	}
	if a.Mode != nil {
		info.Mode = *a.Mode
	}
	return info
}
