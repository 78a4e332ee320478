package user

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/brine-project/brine/internal/host/accounts"
	"github.com/brine-project/brine/internal/modules/shadow"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

// redacted stands for a password in results.
const redacted = "XXX-REDACTED-XXX"

type passwordArgs struct {
	Password        string `arg:"password" doc:"The password's hash, as the shadow file holds it; on macOS, the password itself."`
	HashPassword    bool   `arg:"hash_password" doc:"The password is in clear, and openssl is to hash it."`
	EnforcePassword bool   `arg:"enforce_password" default:"true" doc:"If False, keep a password that the user has chosen since."`
	EmptyPassword   bool   `arg:"empty_password" doc:"Let the user log in without a password."`
	PasswordLock    *bool  `arg:"password_lock" doc:"Lock or unlock the password."`
	Date            *int   `arg:"date" doc:"Day of the last change of password, counted from 1970."`
	MinDays         *int   `arg:"mindays" doc:"Days before the password may be changed again."`
	MaxDays         *int   `arg:"maxdays" doc:"Days after which it must be."`
	InactDays       *int   `arg:"inactdays" doc:"Days after that when the account is locked."`
	WarnDays        *int   `arg:"warndays" doc:"Days of warning before it must be changed."`
	Expire          *int   `arg:"expire" doc:"Day when the account expires, counted from 1970; -1 for never. FreeBSD counts seconds."`
	LoginClass      string `arg:"loginclass" doc:"Applies to FreeBSD alone."`
}

func (m module) passwordSteps(ctx context.Context, name string, a passwordArgs, creating bool) ([]state.Step, error) {
	if a.Expire != nil && *a.Expire == 0 {
		a.Expire = nil // formulas give 0 for "not set"
	}
	if !m.db.LoginClasses {
		a.LoginClass = ""
	}
	if a == (passwordArgs{HashPassword: a.HashPassword, EnforcePassword: a.EnforcePassword}) {
		return nil, nil
	}
	current, err := m.db.Shadow(ctx, name)
	if err != nil {
		return nil, err
	}
	set, changes := accounts.SetPassword{DB: m.db, Name: name}, value.NewDict(0)
	// Salt names a change as the argument is named for a new user, and as the shadow field for another.
	note := func(argument, field string, v value.Value) {
		if creating {
			field = argument
		}
		changes.Set(field, v)
	}
	var hash string
	if m.db.ClearPasswords {
		hash, err = m.wantedPassword(ctx, a, current, creating)
	} else {
		hash, err = m.wantedHash(ctx, a, current.Hash)
	}
	if err != nil {
		return nil, err
	}
	if a.LoginClass != "" && a.LoginClass != current.Class {
		set.Class = &a.LoginClass
		changes.Set("loginclass", a.LoginClass)
	}
	if hash != current.Hash {
		set.Hash = &hash
		note("password", "passwd", redacted)
	}
	for _, days := range []struct {
		argument, field string
		want            *int
		have            int
		set             **int
	}{
		{"date", "lstchg", a.Date, current.LastChange, &set.LastChange}, {"mindays", "min", a.MinDays, current.Min, &set.Min},
		{"maxdays", "max", a.MaxDays, current.Max, &set.Max}, {"inactdays", "inact", a.InactDays, current.Inactive, &set.Inactive},
		{"warndays", "warn", a.WarnDays, current.Warn, &set.Warn}, {"expire", "expire", a.Expire, current.Expire, &set.Expire},
	} {
		if days.want != nil && (creating || *days.want != days.have) {
			*days.set = days.want
			note(days.argument, days.field, *days.want)
		}
	}
	if set.Empty() {
		return nil, nil
	}
	if a.Date != nil {
		set.LastChange = a.Date // a new password would move it
	}
	return []state.Step{{
		Would: "Would update the password entry of " + name, Did: "Updated the password entry of " + name,
		Effect: set, Changes: changes, Drawn: a.HashPassword || m.db.ClearPasswords, // a salt may be new, and a password is in no digest
	}}, set.Check()
}

// wantedHash returns what the shadow file's password field should hold.
func (m module) wantedHash(ctx context.Context, a passwordArgs, current string) (hash string, err error) {
	hash = current
	switch unset := strings.Trim(m.db.Unlocked(current), "!*") == "" && current != ""; {
	case a.EmptyPassword:
		hash = ""
	case a.Password == "" || !a.EnforcePassword && !unset:
	case a.HashPassword:
		hash, err = crypt(ctx, a.Password, m.db.Unlocked(current))
	default:
		hash = a.Password
	}
	switch unlocked := m.db.Unlocked(hash); {
	case a.PasswordLock == nil || *a.PasswordLock == (hash != unlocked):
	case *a.PasswordLock:
		hash = m.db.LockMark + hash
	case unlocked == "":
		return "", errors.New("the password cannot be unlocked, as there is none; give a password, or set empty_password to True")
	default:
		hash = unlocked
	}
	return hash, err
}

// wantedPassword is wantedHash for a system that shows no hashes, where a password is compared by trying it.
func (m module) wantedPassword(ctx context.Context, a passwordArgs, current accounts.Shadow, creating bool) (string, error) {
	switch {
	case a.EmptyPassword || a.PasswordLock != nil && *a.PasswordLock:
		return "", errors.New("empty_password and password_lock are not supported on macOS")
	case !a.HashPassword && (a.Password == "*" || a.Password == "!" || strings.HasPrefix(a.Password, "$") && strings.Count(a.Password, "$") >= 3):
		return "", errors.New("macOS takes the password itself, and this looks like a hash; if it is the password, set hash_password to True")
	case a.Password == "" || !creating && !a.EnforcePassword:
		return current.Hash, nil
	case creating:
		return a.Password, nil
	}
	if has, err := m.db.HasPassword(ctx, current.Name, a.Password); has || err != nil {
		return current.Hash, err
	}
	return a.Password, nil
}

// crypt hashes a password with the method and salt of the current hash if it
// can, so that an unchanged password gives an unchanged hash.
func crypt(ctx context.Context, password, current string) (string, error) {
	salt, algorithm := "", "sha512"
	if parts := strings.Split(current, "$"); len(parts) >= 4 && (parts[1] == "5" || parts[1] == "6") {
		salt, algorithm = strings.Join(parts[2:len(parts)-1], "$"), map[string]string{"5": "sha256", "6": "sha512"}[parts[1]]
	}
	hash, err := shadow.Crypt(ctx, &password, salt, algorithm)
	if err != nil {
		return "", fmt.Errorf("hash_password: %w", err)
	}
	return hash, nil
}
