package sdb

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/vault"
)

// secretAndKey splits PATH/KEY, or PATH?KEY.
func (r Ref) secretAndKey() (secret, key string, err error) {
	secret, key, found := strings.Cut(r.key, "?")
	if !found {
		secret, key = path.Split(r.key)
	}
	if secret = strings.TrimSuffix(secret, "/"); secret == "" {
		err = fmt.Errorf("write a value in Vault as sdb://%s/PATH/KEY", r.name)
	}
	return secret, key, err
}

// readVault returns nil for a secret that does not exist. A job reads with its own token, and masks what it reads.
func (r Ref) readVault(ctx context.Context, name string) (secret *value.Dict, err error) {
	if r.job != nil {
		var read value.Value
		read, err = r.job.Call(ctx, "vault.read_secret", bind.Positional(name))
		secret, _ = read.(*value.Dict)
	} else {
		var login *vault.Login
		if login, err = vault.NewLogin(r.source); err != nil {
			return nil, fmt.Errorf("an option that comes from Vault needs this host's own login: %w", err)
		}
		secret, _, err = login.Read(ctx, name)
	}
	if errors.Is(err, vault.ErrNotFound) {
		return nil, nil
	}
	return secret, err
}

// fromVault gives the key's value or, if the whole URI names a secret, all of that.
func (r Ref) fromVault(ctx context.Context) (value.Value, error) {
	name, key, err := r.secretAndKey()
	if err != nil {
		return nil, err
	}
	secret, err := r.readVault(ctx, name)
	if secret != nil || err != nil && !errors.Is(err, vault.ErrDenied) {
		return secret.Get(key), err
	}
	whole, wholeErr := r.readVault(ctx, name+"/"+key)
	if whole != nil {
		return whole, nil
	} else if err == nil && !errors.Is(wholeErr, vault.ErrDenied) {
		err = wholeErr
	}
	return nil, err
}

// toVault replaces the secret as Salt does, unless the profile has patch.
func (r Ref) toVault(ctx context.Context, text string) (value.Value, error) {
	name, key, err := r.secretAndKey()
	var secret *value.Dict
	if err == nil && value.Truthy(r.profile.Get("patch")) {
		secret, err = r.readVault(ctx, name)
	}
	if err != nil {
		return nil, err
	}
	secret = secret.Clone()
	secret.Set(key, text)
	_, err = r.job.Call(ctx, "vault.write_raw", bind.Positional(name, secret))
	return err == nil, err
}
