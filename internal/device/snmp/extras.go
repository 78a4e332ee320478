package snmp

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gosnmp/gosnmp"

	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

// extras are those of salt-nornir's puresnmp connection, and then Brine's own.
type extras struct {
	Port      int         `arg:"port"`
	Version   string      `arg:"version" default:"v2c"`
	Community string      `arg:"community" default:"public"`
	Auth      *value.Dict `arg:"auth"`
	Priv      *value.Dict `arg:"priv"`

	Context string        `arg:"context_name"`
	Timeout time.Duration `arg:"timeout" default:"3"`
	Retries int           `arg:"retries" default:"1"`
}

func newClient(l device.Login) (*gosnmp.GoSNMP, error) {
	const usualPort = 161
	var e extras
	if err := device.ReadOptions("an SNMP connection", l.Extras, &e); err != nil {
		return nil, err
	}
	port := cmp.Or(e.Port, l.Port, usualPort)
	if port != int(uint16(port)) {
		return nil, mistake("%d is no port", port)
	}
	version, err := choose("version", e.Version, map[string]gosnmp.SnmpVersion{"v1": gosnmp.Version1, "v2c": gosnmp.Version2c, "v3": gosnmp.Version3})
	if err != nil {
		return nil, err
	}
	client := &gosnmp.GoSNMP{Target: l.Host, Port: uint16(port), Version: version, Timeout: e.Timeout, Retries: e.Retries, ContextName: e.Context}
	if version == gosnmp.Version3 {
		return client, e.secure(client, l.Credentials)
	}
	client.Community = e.Community
	return client, nil
}

// secure signs if the extras have auth, and encrypts too if they have priv.
func (e extras) secure(client *gosnmp.GoSNMP, user device.Credentials) (err error) {
	usm := &gosnmp.UsmSecurityParameters{UserName: user.Username, AuthenticationProtocol: gosnmp.NoAuth, PrivacyProtocol: gosnmp.NoPriv}
	client.SecurityModel, client.SecurityParameters = gosnmp.UserSecurityModel, usm
	switch {
	case user.Username == "":
		return mistake("SNMP v3 needs a username")
	case e.Auth == nil && e.Priv != nil:
		return mistake("SNMP v3 cannot have 'priv' without 'auth'")
	case e.Auth == nil:
		return nil
	}
	client.MsgFlags = gosnmp.AuthNoPriv
	usm.AuthenticationProtocol, usm.AuthenticationPassphrase, err = readKey("auth", e.Auth, user.Password, map[string]gosnmp.SnmpV3AuthProtocol{
		"md5": gosnmp.MD5, "sha1": gosnmp.SHA, "sha224": gosnmp.SHA224, "sha256": gosnmp.SHA256, "sha384": gosnmp.SHA384, "sha512": gosnmp.SHA512,
	})
	if err != nil || e.Priv == nil {
		return err
	}
	client.MsgFlags = gosnmp.AuthPriv
	usm.PrivacyProtocol, usm.PrivacyPassphrase, err = readKey("priv", e.Priv, user.Password, map[string]gosnmp.SnmpV3PrivProtocol{
		"des": gosnmp.DES, "aes": gosnmp.AES, "aes192": gosnmp.AES192, "aes256": gosnmp.AES256, "aes192c": gosnmp.AES192C, "aes256c": gosnmp.AES256C,
	})
	return err
}

func readKey[M any](name string, given *value.Dict, usualPassword string, methods map[string]M) (method M, password string, err error) {
	var key struct {
		Method   string `arg:"method,required"`
		Password string `arg:"password"`
	}
	if err := device.ReadOptions(name, given, &key); err != nil {
		return method, "", err
	}
	if password = cmp.Or(key.Password, usualPassword); password == "" {
		return method, "", mistake("'%s' needs a password", name)
	}
	method, err = choose(name+":method", key.Method, methods)
	return method, password, err
}

func choose[T any](option, given string, choices map[string]T) (T, error) {
	given = strings.ToLower(given)
	return choices[given], device.OneOf(option, given, slices.Sorted(maps.Keys(choices))...)
}

func mistake(format string, args ...any) *diag.Error {
	return diag.Errorf(diag.Argument, diag.Pos{}, format, args...)
}
