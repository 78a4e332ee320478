package backend

import (
	"context"
	"crypto/md5"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/tg123/go-htpasswd"

	"github.com/brine-project/brine/internal/auth"
	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
)

// file checks a login against a line of a file, which it reads each time.
type file struct {
	Path          string `arg:"^filename"`
	Type          string `arg:"^filetype" default:"text"`
	HashType      string `arg:"^hashtype" default:"plaintext"`
	Separator     string `arg:"^field_separator" default:":"`
	NameField     int    `arg:"^username_field" default:"1"`
	PasswordField int    `arg:"^password_field" default:"2"`
	Realm         string `arg:"^realm"`
}

func newFile(_, settings *value.Dict) (auth.Backend, error) {
	var f file
	err := bind.Decode(settings, &f)
	switch {
	case err != nil:
	case f.Path == "":
		err = errors.New("give ^filename")
	case f.Type == "htpasswd":
		f.Separator, f.NameField, f.PasswordField = ":", 1, 2
	case f.Type == "htdigest" && f.Realm == "":
		err = errors.New("htdigest needs ^realm")
	case f.Type == "htdigest":
		f.Separator, f.NameField, f.PasswordField = ":", 1, 3
	case f.Type != "text":
		err = fmt.Errorf("^filetype is %q: use text, htpasswd or htdigest", f.Type)
	case min(f.NameField, f.PasswordField) < 1 || f.NameField == f.PasswordField:
		err = errors.New("^username_field and ^password_field must differ, and count from 1")
	case f.HashType != "plaintext":
		_, err = pki.HashType(f.HashType)
	}
	return f, err
}

func (f file) Check(_ context.Context, name, password string) (auth.Account, error) {
	text, err := os.ReadFile(f.Path)
	if err != nil {
		return auth.Account{}, err
	}
	stored, err := f.find(string(text), name)
	if err != nil {
		return auth.Account{}, err
	}
	passed, err := f.matches(stored, name, password)
	if err == nil && !passed {
		err = wrongPassword()
	}
	return auth.Account{}, err
}

// find returns the password field of a user's first line.
func (f file) find(text, name string) (string, error) {
	if strings.Contains(text, "\x00") {
		return "", fmt.Errorf("%s is not UTF-8 text: save it as that", f.Path)
	}
	for line := range strings.FieldsFuncSeq(strings.TrimPrefix(text, "\uFEFF"), func(r rune) bool { return r == '\n' || r == '\r' }) {
		line = strings.TrimSpace(line)
		fields := strings.Split(line, f.Separator)
		if strings.HasPrefix(line, "#") || len(fields) < max(f.NameField, f.PasswordField) || fields[f.NameField-1] != name {
			continue
		}
		if f.Type != "htdigest" || fields[1] == f.Realm {
			return fields[f.PasswordField-1], nil
		}
	}
	return "", auth.Unknown("%s has no such user", f.Path)
}

func (f file) matches(stored, name, password string) (bool, error) {
	switch {
	case f.Type == "htpasswd":
		return matchesApache(stored, password)
	case f.Type == "htdigest":
		return same(stored, fmt.Sprintf("%x", md5.Sum([]byte(name+":"+f.Realm+":"+password)))), nil
	case f.HashType == "plaintext":
		return same(stored, password), nil
	}
	kind, err := pki.HashType(f.HashType)
	if err != nil {
		return false, err
	}
	hash := kind.New()
	hash.Write([]byte(password))
	return same(strings.ToLower(stored), fmt.Sprintf("%x", hash.Sum(nil))), nil
}

// matchesApache takes no plain text, or a hash of an unknown kind would pass as its own password.
func matchesApache(stored, password string) (bool, error) {
	for _, parse := range []htpasswd.PasswdParser{
		htpasswd.AcceptBcrypt, htpasswd.AcceptMd5, htpasswd.AcceptSha, htpasswd.AcceptSsha, htpasswd.AcceptCryptSha,
	} {
		if hash, err := parse(stored); err == nil && hash != nil {
			return hash.MatchesPassword(password), nil
		}
	}
	return false, errors.New("the user's password is plain, DES or damaged: set it again with htpasswd -B")
}
