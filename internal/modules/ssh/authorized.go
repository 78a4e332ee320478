package ssh

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/accounts"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/value"
)

// AuthorizedKeys is a user's authorized_keys file.
type AuthorizedKeys struct {
	*machine.File
	owner *accounts.User
}

// ReadAuthorizedKeys returns nil if there is no such user. path is as sshd's AuthorizedKeysFile has it.
func ReadAuthorizedKeys(ctx context.Context, host *machine.View, user, path string) (*AuthorizedKeys, error) {
	owner, err := host.Accounts.User(ctx, user)
	if owner == nil {
		return nil, err
	}
	if path = strings.NewReplacer("%%", "%", "%u", owner.Name, "%h", owner.Home).Replace(path); !filepath.IsAbs(path) {
		path = filepath.Join(owner.Home, path)
	}
	file, err := host.Read(path)
	return &AuthorizedKeys{file, owner}, err
}

// Save returns what it takes to store the edits. A new file, and its folder, are the user's and private.
func (f *AuthorizedKeys) Save() machine.Effects {
	return f.SaveAs(files.Attrs{UID: &f.owner.UID, GID: &f.owner.GID, Mode: new(files.Mode(0o600))})
}

// Set adds keys, or gives those that are there their new type, options and comment.
func (f *AuthorizedKeys) Set(keys ...Key) (added, updated bool, _ error) {
	for _, wanted := range keys {
		if err := wanted.validate(); err != nil {
			return false, false, err
		}
		found := false
		for i, line := range f.Lines {
			if have, ok := ParseKey(line); ok && have.Data == wanted.Data {
				if found = true; have != wanted {
					f.Lines[i], updated = wanted.String(), true
				}
			}
		}
		if !found {
			f.Lines, added = append(f.Lines, wanted.String()), true
		}
	}
	return added, updated, nil
}

// Remove takes keys out, and reports whether any was there.
func (f *AuthorizedKeys) Remove(keys ...Key) bool {
	count := len(f.Lines)
	f.Lines = slices.DeleteFunc(f.Lines, func(line string) bool {
		have, ok := ParseKey(line)
		return ok && slices.ContainsFunc(keys, func(k Key) bool { return k.Data == have.Data })
	})
	return len(f.Lines) < count
}

type ownerArg struct {
	User string `arg:"user,required" doc:"Whose file it is."`
}

type fileArgs struct {
	Config string `arg:"config" default:".ssh/authorized_keys" doc:"The file, from the user's home."`
	Digest
}

func (m module) authorized(ctx context.Context, user, path string) (*AuthorizedKeys, error) {
	file, err := ReadAuthorizedKeys(ctx, m.host, user, path)
	if file == nil {
		err = cmp.Or(err, fmt.Errorf("the user '%s' %w", user, ErrNoUser))
	}
	return file, err
}

type listArgs struct {
	ownerArg
	fileArgs
}

func (m module) listAuthorized(ctx context.Context, _ *fn.Job, a listArgs) (*value.Dict, error) {
	file, err := m.authorized(ctx, a.User, a.Config)
	if err != nil {
		return nil, err
	}
	all := &value.Dict{}
	for _, line := range file.Lines {
		if k, ok := ParseKey(line); ok && k.validate() == nil {
			fingerprint, err := a.of(k.Data)
			if err != nil {
				return nil, err
			}
			options := strings.FieldsFunc(k.Options, func(r rune) bool { return r == ',' })
			all.Set(k.Data, value.DictOf("enc", k.Kind, "comment", k.Comment, "options", value.Strings(options), "fingerprint", fingerprint))
		}
	}
	return all, nil
}

type keyArgs struct {
	ownerArg
	Key string `arg:"key,required" doc:"The key's base64 text."`
}

type authorizeArgs struct {
	keyArgs
	Enc     string   `arg:"enc" default:"ssh-rsa" doc:"The key's type."`
	Comment string   `arg:"comment" doc:"Text after the key."`
	Options []string `arg:"options" doc:"Restrictions, such as no-pty."`
	fileArgs
}

func (m module) authorize(ctx context.Context, _ *fn.Job, a authorizeArgs) (string, error) {
	key, keyErr := NewKey(a.Key, a.Enc, a.Comment, a.Options)
	file, err := m.authorized(ctx, a.User, a.Config)
	if err := cmp.Or(keyErr, err); err != nil {
		return "", err
	}
	switch added, updated, err := file.Set(key); {
	case updated:
		return "replace", file.Save().Apply(ctx)
	case added:
		return "new", file.Save().Apply(ctx)
	default:
		return "no change", err
	}
}

type unauthorizeArgs struct {
	keyArgs
	fileArgs
}

func (m module) unauthorize(ctx context.Context, _ *fn.Job, a unauthorizeArgs) (string, error) {
	file, err := m.authorized(ctx, a.User, a.Config)
	if err != nil || !file.Remove(Key{Data: a.Key}) {
		return "Key not present", err
	}
	return "Key removed", file.Save().Apply(ctx)
}
