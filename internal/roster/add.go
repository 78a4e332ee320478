package roster

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
)

// Add writes a host at the end of the flat roster. A password goes only into a file that others cannot read.
func (r Roster) Add(h Host) error {
	file, err := os.OpenFile(r.File(), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	entry := fmt.Sprintf("\n%s:\n  host: %s\n  user: %s\n", quote(h.ID), quote(h.Address), quote(h.User))
	if info, err := file.Stat(); h.Password != "" && err == nil && info.Mode().Perm()&0o004 == 0 {
		entry += "  passwd: " + quote(h.Password) + "\n"
	} else if h.Password != "" {
		r.Log.Warn("The password is left out of " + r.File() + ", as every user can read that")
	}
	_, err = file.WriteString(entry)
	return errors.Join(err, file.Close())
}

// quote makes a string of YAML's in which Jinja finds nothing to do.
func quote(text string) string { return strings.ReplaceAll(strconv.Quote(text), "{", `\x7b`) }
