package file

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/host/accounts"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/scope"
	"github.com/brine-project/brine/internal/value"
)

// Mode is an argument that gives a file mode in octal digits, whether YAML
// made text or a number of them.
type Mode struct {
	Bits *files.Mode // nil when none is given
	Keep bool        // "keep": take the source's
}

// UnmarshalValue implements bind.Unmarshaler.
func (m *Mode) UnmarshalValue(v value.Value) error {
	text := value.Str(v)
	if m.Keep = strings.EqualFold(text, "keep"); m.Keep || text == "" {
		return nil
	}
	bits, err := files.ParseMode(text)
	if err != nil {
		return fmt.Errorf("must be up to four octal digits, such as '0644', not %s", value.Repr(v))
	}
	m.Bits = &bits
	return nil
}

// Value gives the mode as results and templates show it.
func (m Mode) Value() value.Value {
	if m.Bits == nil {
		return nil
	}
	return m.Bits.String()
}

// ErrNoAccount is the cause when an owner does not exist.
var ErrNoAccount = errors.New("does not exist")

// Owner resolves a user and a group, either of which may be "". A number
// needs no account.
func Owner(ctx context.Context, db *accounts.DB, user, group string) (attrs files.Attrs, err error) {
	if uid, err := strconv.Atoi(user); err == nil {
		attrs.UID = &uid
	} else if user != "" {
		found, err := db.User(ctx, user)
		if found == nil {
			return attrs, noAccount("the user", user, err)
		}
		attrs.UID = &found.UID
	}
	if gid, err := strconv.Atoi(group); err == nil {
		attrs.GID = &gid
	} else if group != "" {
		found, err := db.Group(ctx, group)
		if found == nil {
			return attrs, noAccount("the group", group, err)
		}
		attrs.GID = &found.GID
	}
	return attrs, nil
}

func noAccount(kind, name string, lookup error) error {
	if lookup != nil {
		return lookup
	}
	return fmt.Errorf("%s '%s' %w", kind, name, ErrNoAccount)
}

// ExpandHome replaces a leading ~ or ~user by that home directory, if there is one.
func ExpandHome(ctx context.Context, db *accounts.DB, path string) string {
	if !strings.HasPrefix(path, "~") {
		return path
	}
	name, _, _ := strings.Cut(path[1:], "/")
	rest := path[1+len(name):]
	if name == "" {
		if home, ok := scope.Of(ctx).Env.Lookup("HOME"); ok {
			return home + rest
		}
		name = strconv.Itoa(os.Geteuid())
	}
	if user, _ := db.User(ctx, name); user != nil { // otherwise the path is refused as relative
		return user.Home + rest
	}
	return path
}
