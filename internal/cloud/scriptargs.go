package cloud

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/value"
)

// The flags of Salt's bootstrap script that say only how Salt and Python are to be installed, or ask for what is always so.
const (
	idleFlags     = "abdDfFGIKlnPqrwyZ"
	idleWithValue = "cgkRsVx"
)

// scriptArgs is what the arguments of Salt's bootstrap script mean for Brine.
type scriptArgs struct {
	master  string // -A
	proxied bool   // -H
}

// UnmarshalValue quotes no flag's value, as a URL may hold a login.
func (a *scriptArgs) UnmarshalValue(v value.Value) error {
	text, isText := v.(string)
	words, err := proc.Split(text)
	if err != nil || !isText && value.Truthy(v) {
		return errors.New("must be a command line, such as -P stable 3006")
	}
	var release []string
	for len(words) > 0 {
		if letters, ok := strings.CutPrefix(words[0], "-"); !ok {
			release, words = append(release, words[0]), words[1:]
		} else if words, err = a.readFlags(letters, words[1:]); err != nil {
			return err
		}
	}
	kinds := []string{"stable", "onedir", "onedir_rc", "old-stable", "git", "testing", "daily"}
	if len(release) > 2 || len(release) > 0 && !slices.Contains(kinds, release[0]) {
		return fmt.Errorf("may have, besides flags, only one of %s, and a version", strings.Join(kinds, ", "))
	}
	return nil
}

// readFlags reads one word of flags as getopts does, and returns the words that are left.
func (a *scriptArgs) readFlags(letters string, rest []string) ([]string, error) {
	for i, flag := range letters {
		if strings.ContainsRune(idleFlags, flag) {
			continue
		} else if !strings.ContainsRune(idleWithValue+"AH", flag) {
			return nil, fmt.Errorf("has -%c, which Brine does not support: %s", flag, insteadOf(flag))
		}
		given := letters[i+1:]
		if given == "" && len(rest) == 0 {
			return nil, fmt.Errorf("has -%c without its value", flag)
		} else if given == "" {
			given, rest = rest[0], rest[1:]
		}
		if flag == 'A' {
			a.master = given
		}
		a.proxied = a.proxied || flag == 'H'
		break
	}
	return rest, nil
}

func insteadOf(flag rune) string {
	switch flag {
	case 'p', 'U':
		return "install or upgrade packages with preflight_cmds"
	case 'i', 'j':
		return "put the minion's settings under the option minion"
	case 'N':
		return "set deploy to False"
	case 'J', 'L', 'M', 'Q', 'S', 'W':
		return "it installs only a minion, so leave the rest to states"
	}
	return "remove it"
}
