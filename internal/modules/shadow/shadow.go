// Package shadow is the execution module for users' passwords and their ageing.
package shadow

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/accounts"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/value"
)

type module struct{ db *accounts.DB }

// New returns the module's functions.
func New(db *accounts.DB) []*fn.Function {
	m := module{db}
	doc := fn.Docs("shadow")
	return []*fn.Function{
		fn.ReadOnly("default_hash", func(context.Context, *fn.Job, fn.NoArgs) (string, error) { return db.NoPassword, nil }, doc("Return the hash of a user who has no password yet.", "default_hash")),
		fn.ReadOnly("info", m.info, doc("Return a user's password entry.", "info deploy")),
		fn.ReadOnly("list_users", m.listUsers, doc("List the users.", "list_users")),
		fn.ReadOnly("gen_password", genPassword, doc("Hash a password for /etc/shadow.", "gen_password 'correct horse'")),
		fn.Acting("set_password", setter[passwordArgs](m), doc("Set a user's password hash.", "set_password deploy '$6$salt$hash'")),
		fn.Acting("del_password", m.rehash(func(string) string { return "" }), doc("Let a user log in without a password.", "del_password guest")),
		fn.Acting("lock_password", m.rehash(func(hash string) string { return db.LockMark + strings.TrimPrefix(hash, db.LockMark) }), doc("Stop a user's password from working.", "lock_password deploy")),
		fn.Acting("unlock_password", m.unlock, doc("Let a locked password work again.", "unlock_password deploy")),
		fn.Acting("set_mindays", setter[minArgs](m), doc("Set the days before a password may be changed.", "set_mindays deploy 1")),
		fn.Acting("set_maxdays", setter[maxArgs](m), doc("Set the days for which a password lasts.", "set_maxdays deploy 90")),
		fn.Acting("set_warndays", setter[warnArgs](m), doc("Set the days of warning before it ends.", "set_warndays deploy 7")),
		fn.Acting("set_inactdays", setter[inactiveArgs](m), doc("Set the days of grace after it ends.", "set_inactdays deploy 7")),
		fn.Acting("set_date", setter[dateArgs](m), doc("Set the day on which a password was last changed.", "set_date deploy 0")),
		fn.Acting("set_expire", m.setExpire, doc("Set the day on which an account ends.", "set_expire deploy -1")),
	}
}

type rootArg struct {
	Root string `arg:"root,keyword,unsupported"`
}

type userArgs struct {
	Name string `arg:"name,required" doc:"The user."`
	rootArg
}

// entry returns nil if there is no such user.
func (m module) entry(ctx context.Context, name string) (*accounts.Shadow, error) {
	if user, err := m.db.User(ctx, name); user == nil {
		return nil, err
	}
	entry, err := m.db.Shadow(ctx, name)
	return &entry, err
}

func (m module) info(ctx context.Context, _ *fn.Job, a userArgs) (*value.Dict, error) {
	e, err := m.entry(ctx, a.Name)
	if e == nil {
		return value.DictOf("name", "", "passwd", "", "lstchg", "", "min", "", "max", "", "warn", "", "inact", "", "expire", ""), err
	}
	return value.DictOf("name", e.Name, "passwd", e.Hash, "lstchg", e.LastChange, "min", e.Min, "max", e.Max, "warn", e.Warn, "inact", e.Inactive, "expire", e.Expire), err
}

func (m module) listUsers(ctx context.Context, _ *fn.Job, _ rootArg) (names []string, _ error) {
	users, err := m.db.Users(ctx)
	for _, user := range users {
		names = append(names, user.Name)
	}
	slices.Sort(names)
	return names, err
}

// setter makes a function of arguments that describe a change. It returns False if there is no such user.
func setter[A interface{ change() accounts.SetPassword }](m module) fn.Body[A, bool] {
	return func(ctx context.Context, _ *fn.Job, a A) (bool, error) {
		change := a.change()
		if user, err := m.db.User(ctx, change.Name); user == nil {
			return false, err
		}
		change.DB = m.db
		return true, change.Apply(ctx)
	}
}

func (m module) rehash(edit func(hash string) string) fn.Body[userArgs, bool] {
	return func(ctx context.Context, _ *fn.Job, a userArgs) (bool, error) {
		e, err := m.entry(ctx, a.Name)
		if e == nil || err != nil || edit(e.Hash) == e.Hash {
			return e != nil, err
		}
		change := accounts.SetPassword{DB: m.db, Name: a.Name, Hash: new(edit(e.Hash)), LastChange: &e.LastChange}
		return true, change.Apply(ctx)
	}
}

// unlock refuses to leave an account open with no password at all.
func (m module) unlock(ctx context.Context, job *fn.Job, a userArgs) (bool, error) {
	if e, err := m.entry(ctx, a.Name); e == nil || e.Hash != "" && m.db.Unlocked(e.Hash) == "" {
		return false, err
	}
	return m.rehash(m.db.Unlocked)(ctx, job, a)
}

const secondsADay = 24 * 60 * 60

// day is a number of days since 1970, or a date.
type day struct {
	number int
	isDate bool
}

// UnmarshalValue implements bind.Unmarshaler.
func (d *day) UnmarshalValue(v value.Value) error {
	n, err := strconv.Atoi(value.Str(v))
	date, dateErr := time.Parse(time.DateOnly, value.Str(v))
	if dateErr == nil {
		n = int(date.Unix() / secondsADay)
	} else if err != nil {
		return errors.New("must be a number of days since 1970, or YYYY-MM-DD")
	}
	*d = day{n, dateErr == nil}
	return nil
}

type (
	passwordArgs struct {
		userArgs
		Password   string `arg:"password,required" doc:"The hash."`
		UseUsermod bool   `arg:"use_usermod" doc:"Makes no difference: the system's tools are always used."`
	}
	minArgs struct {
		userArgs
		Days int `arg:"mindays,required" doc:"How many days."`
	}
	maxArgs struct {
		userArgs
		Days int `arg:"maxdays,required" doc:"How many days."`
	}
	warnArgs struct {
		userArgs
		Days int `arg:"warndays,required" doc:"How many days."`
	}
	inactiveArgs struct {
		userArgs
		Days int `arg:"inactdays,required" doc:"How many days."`
	}
	dateArgs struct {
		userArgs
		Day day `arg:"date,required" doc:"Days since 1970, or YYYY-MM-DD; 0 forces a change."`
	}
	expireArgs struct {
		userArgs
		Day day `arg:"expire,required" doc:"Days since 1970, or YYYY-MM-DD; -1 for never. FreeBSD counts seconds."`
	}
	change = accounts.SetPassword
)

func (a passwordArgs) change() change { return change{Name: a.Name, Hash: &a.Password} }
func (a minArgs) change() change      { return change{Name: a.Name, Min: &a.Days} }
func (a maxArgs) change() change      { return change{Name: a.Name, Max: &a.Days} }
func (a warnArgs) change() change     { return change{Name: a.Name, Warn: &a.Days} }
func (a inactiveArgs) change() change { return change{Name: a.Name, Inactive: &a.Days} }
func (a dateArgs) change() change     { return change{Name: a.Name, LastChange: &a.Day.number} }
func (a expireArgs) change() change   { return change{Name: a.Name, Expire: &a.Day.number} }

func (m module) setExpire(ctx context.Context, job *fn.Job, a expireArgs) (bool, error) {
	if a.Day.isDate && m.db.ExpiryInSeconds {
		a.Day.number *= secondsADay
	}
	return setter[expireArgs](m)(ctx, job, a)
}

type generateArgs struct {
	Password  string `arg:"password,required" doc:"The password."`
	Salt      string `arg:"crypt_salt" doc:"The salt; by default a random one."`
	Algorithm string `arg:"algorithm" default:"sha512" doc:"sha512, sha256 or md5."`
}

func genPassword(ctx context.Context, _ *fn.Job, a generateArgs) (string, error) {
	return Crypt(ctx, &a.Password, a.Salt, a.Algorithm)
}

// Crypt hashes a password as crypt(3) does, through the program openssl. A nil password or an empty salt is random.
func Crypt(ctx context.Context, password *string, salt, algorithm string) (string, error) {
	method, ok := map[string]string{"sha512": "-6", "sha256": "-5", "md5": "-1"}[algorithm]
	if password == nil {
		password = new(rand.Text())
	}
	switch {
	case !ok:
		return "", fmt.Errorf("the algorithm must be sha512, sha256 or md5, not '%s'", algorithm)
	case *password == "" || len(*password) > 256 || strings.ContainsAny(*password, "\n\x00"): // openssl would cut it short
		return "", errors.New("the password must be one line of 1 to 256 bytes")
	}
	tool := proc.Tool("openssl", "passwd", "-stdin", method)
	if tool.Stdin = *password + "\n"; salt != "" {
		tool.Args = append(tool.Args, "-salt", salt)
	}
	hash, err := tool.Output(ctx)
	return strings.TrimSpace(hash), err
}
