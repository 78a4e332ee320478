package mysql

import (
	"cmp"
	"context"
	"crypto/sha1" //nolint:gosec // the server's format
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	nativePlugin  = "mysql_native_password"
	cachingPlugin = "caching_sha2_password"
)

// Account is a user, connecting from a host.
type Account struct{ User, Host string }

// SQL quotes the account.
func (a Account) SQL() string { return Text(a.User) + "@" + Text(a.Host) }

func (a Account) where() string {
	return " FROM mysql.user WHERE User = " + Text(a.User) + " AND Host = " + Text(strings.ToLower(a.Host))
}

// HasAccount reports whether an account exists.
func (c *Client) HasAccount(ctx context.Context, a Account) (bool, error) {
	rows, err := c.Rows(ctx, "SELECT 1"+a.where())
	return len(rows) > 0, err
}

// Credentials holds the arguments that say how a user logs in.
type Credentials struct {
	Password     string `arg:"password" doc:"The password."`
	Hash         string `arg:"password_hash" doc:"The password's hash, instead."`
	Passwordless bool   `arg:"allow_passwordless" doc:"Let the user in without a password, if none is given."`
	UnixSocket   bool   `arg:"unix_socket" doc:"Without a password, let in the system's user of the same name."`
	Column       string `arg:"password_column" doc:"The column of mysql.user that holds hashes; by default authentication_string."`
	Plugin       string `arg:"auth_plugin" doc:"The plug-in that checks the password. By default any will do, and a password is set for mysql_native_password if the server has that."`
}

// Check refuses credentials that would let anyone in by accident.
func (k Credentials) Check() error {
	if k.Password == "" && k.Hash == "" && !k.Passwordless && !k.UnixSocket {
		return errors.New("give a password or a password_hash, or else set allow_passwordless or unix_socket")
	}
	return nil
}

// stored returns the plug-in and the hash that the server should hold. Only the server can hash for other plug-ins than the native one.
func (k Credentials) stored(mariaDB bool) (plugin, hash string, known bool) {
	switch bySocket := k.UnixSocket && k.Hash == ""; {
	case k.Password != "" && k.Plugin == nativePlugin:
		once := sha1.Sum([]byte(k.Password))                         //nolint:gosec // as above
		return k.Plugin, fmt.Sprintf("*%X", sha1.Sum(once[:])), true //nolint:gosec // as above
	case k.Password != "":
		return k.Plugin, "", false
	case bySocket && mariaDB:
		return "unix_socket", "", true
	case bySocket:
		return "auth_socket", "", true
	}
	return k.Plugin, k.Hash, true
}

// Version returns the server's version.
func (c *Client) Version(ctx context.Context) (string, error) {
	column, err := c.Column(ctx, "SELECT VERSION()")
	return strings.Join(column, ""), err
}

func isMariaDB(version string) bool { return strings.Contains(version, "MariaDB") }

// Accepts reports whether an account exists with these credentials.
func (c *Client) Accepts(ctx context.Context, a Account, k Credentials) (bool, error) {
	rows, err := c.Rows(ctx, "SELECT VERSION(), plugin, HEX("+Name(cmp.Or(k.Column, "authentication_string"))+")"+a.where())
	if len(rows) == 0 {
		return false, err
	}
	if own := rows[0][1]; k.Plugin == "" && slices.Contains([]string{cachingPlugin, "sha256_password", "ed25519"}, own) {
		k.Plugin = own
	}
	k.Plugin = cmp.Or(k.Plugin, nativePlugin)
	plugin, hash, known := k.stored(isMariaDB(rows[0][0]))
	if same := cmp.Or(rows[0][1], nativePlugin) == plugin; known || !same {
		return same && rows[0][2] == fmt.Sprintf("%X", hash), nil
	}
	trial := Client{Login{Server: c.Server, Port: c.Port, Socket: c.Socket, As: a.User, Pass: k.Password}}
	if err = trial.Exec(ctx, "DO 1"); Denied(err) {
		return false, nil
	}
	return err == nil, err
}

// usualPlugin is the native one, as in Salt, unless the server lacks it: MySQL 8.4 turns it off, and 9 has none.
func (c *Client) usualPlugin(ctx context.Context) (string, error) {
	rows, err := c.Rows(ctx, "SELECT 1 FROM information_schema.plugins WHERE plugin_status = 'ACTIVE' AND plugin_name = "+Text(nativePlugin))
	if len(rows) == 0 {
		return cachingPlugin, err
	}
	return nativePlugin, nil
}

// SaveAccount gives an account its credentials. The verb is CREATE or ALTER.
func (c *Client) SaveAccount(ctx context.Context, verb string, a Account, k Credentials) error {
	version, err := c.Version(ctx)
	if err == nil && k.Plugin == "" {
		k.Plugin, err = c.usualPlugin(ctx)
	}
	if err != nil {
		return err
	}
	plugin, hash, known := k.stored(isMariaDB(version))
	statement := verb + " USER " + a.SQL() + " IDENTIFIED WITH " + Name(plugin)
	switch {
	case hash != "":
		statement += " AS " + Text(hash)
	case !known && isMariaDB(version):
		statement += " AS PASSWORD(" + Text(k.Password) + ")"
	case !known:
		statement += " BY " + Text(k.Password)
	}
	return c.Exec(ctx, statement)
}
