package accounts

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/brine-project/brine/internal/host/proc"
)

func (dscl) checkPassword(s SetPassword) error {
	const longest = 256
	switch {
	case setsAny(s.ageing()...):
		return errors.New("macOS keeps no date, mindays, maxdays, warndays, inactdays or expire for a user; see pwpolicy")
	case s.Hash == nil:
	case *s.Hash == "" || len(*s.Hash) > longest || strings.ContainsAny(*s.Hash, "\r\n\x00") || strings.ContainsAny((*s.Hash)[:1], `\"'`):
		return errors.New("dscl takes a password of one line and 1 to 256 bytes, which starts with no quote or backslash")
	}
	return checkRecordName(s.Name)
}

func (dscl) setPassword(ctx context.Context, s SetPassword) error {
	if s.Hash == nil {
		return nil
	}
	complaint, err := tellDscl(ctx, "passwd /Users/"+s.Name, *s.Hash)
	if err == nil && complaint != "" {
		err = fmt.Errorf("dscl did not set the password of %s: %s", s.Name, complaint)
	}
	return err
}

// HasPassword tries a password, on a system with ClearPasswords.
func (db *DB) HasPassword(ctx context.Context, name, password string) (bool, error) {
	if err := (SetPassword{DB: db, Name: name, Hash: &password}).Check(); err != nil {
		return false, err
	}
	db.mu.Lock()
	assumed := db.shadows.assumed[name]
	db.mu.Unlock()
	if assumed != nil {
		return assumed.Hash == password, nil
	}
	complaint, err := tellDscl(ctx, "authonly "+name, password)
	return complaint == "" && err == nil, err
}

// tellDscl gives a command that ends in a password to dscl's interactive mode, which keeps it out of the process's arguments.
// There dscl prints nothing on success, and exits with 0 whatever happens.
func tellDscl(ctx context.Context, command, password string) (complaint string, _ error) {
	tool := proc.Tool("dscl", "-q", ".")
	tool.Stdin = command + ` "` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, `'`, `\'`).Replace(password) + "\"\n"
	tool.MergeStderr = true
	out, err := tool.Output(ctx)
	return strings.TrimSpace(out), err
}
