package backend

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strings"

	"github.com/go-ldap/ldap/v3"

	"github.com/brine-project/brine/internal/auth"
	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/value"
)

// A directory checks a login by binding to an LDAP server as the user.
type directory struct {
	ldapOptions
	tls         *tls.Config
	placeholder *regexp.Regexp
}

type ldapOptions struct {
	URI      string `arg:"auth.ldap.uri"`
	Server   string `arg:"auth.ldap.server" default:"localhost"`
	Port     string `arg:"auth.ldap.port" default:"389"`
	TLS      bool   `arg:"auth.ldap.tls"`
	StartTLS bool   `arg:"auth.ldap.starttls"`
	NoVerify bool   `arg:"auth.ldap.no_verify"`

	BaseDN       string `arg:"auth.ldap.basedn"`
	Scope        int    `arg:"auth.ldap.scope" default:"2"`
	BindDN       string `arg:"auth.ldap.binddn"`
	BindPassword string `arg:"auth.ldap.bindpw"`
	Filter       string `arg:"auth.ldap.filter"`
	Anonymous    bool   `arg:"auth.ldap.anonymous"`
	// NoPassword lets anyone in under any name, when it is set with Anonymous.
	NoPassword bool `arg:"auth.ldap.auth_by_group_membership_only"`

	GroupOU          string   `arg:"auth.ldap.groupou" default:"Groups"`
	GroupClass       string   `arg:"auth.ldap.groupclass" default:"posixGroup"`
	GroupAttribute   string   `arg:"auth.ldap.groupattribute" default:"memberOf"`
	AccountAttribute string   `arg:"auth.ldap.accountattributename" default:"memberUid"`
	PersonClass      string   `arg:"auth.ldap.persontype" default:"person"`
	ActiveDirectory  bool     `arg:"auth.ldap.activedirectory"`
	FreeIPA          bool     `arg:"auth.ldap.freeipa"`
	GroupBaseDN      string   `arg:"auth.ldap.group_basedn"`
	GroupFilter      string   `arg:"auth.ldap.group_filter"`
	StripDomains     []string `arg:"auth.ldap.minion_stripdomains"`
}

func newLDAP(opts, _ *value.Dict) (_ auth.Backend, err error) {
	d := directory{placeholder: regexp.MustCompile(`\{\{\s*username\s*\}\}`)}
	if err := bind.Decode(opts, &d.ldapOptions); err != nil {
		return nil, err
	}
	if d.URI == "" {
		d.URI = map[bool]string{false: "ldap://", true: "ldaps://"}[d.TLS] + net.JoinHostPort(d.Server, d.Port)
	}
	d.tls = &tls.Config{InsecureSkipVerify: d.NoVerify}
	if d.tls.RootCAs, err = authorities(opts.Text("ca_bundle")); err != nil {
		return nil, err
	}
	return d, d.checkOptions()
}

func (d directory) checkOptions() error {
	finder, template := "binddn", d.BindDN
	if d.searches() {
		finder, template = "filter", d.Filter
	}
	switch {
	case d.Anonymous && d.NoPassword:
		return errors.New("auth.ldap.auth_by_group_membership_only checks no password: remove it, or use sharedsecret behind a front end that does")
	case d.TLS && d.StartTLS:
		return errors.New("set only one of auth.ldap.tls and auth.ldap.starttls")
	case !d.placeholder.MatchString(template): // one password would then pass for every name
		return fmt.Errorf("auth.ldap.%s must have {{ username }}", finder)
	case strings.Contains(d.fill(d.BindDN+d.Filter+d.GroupFilter, ""), "{"):
		return errors.New("of Jinja, auth.ldap.binddn, filter and group_filter may have only {{ username }}")
	case d.FreeIPA && (d.GroupBaseDN == "" || d.GroupFilter == ""):
		return errors.New("auth.ldap.freeipa needs auth.ldap.group_basedn and auth.ldap.group_filter")
	}
	return nil
}

// searches reports whether a user's DN is looked up, rather than made from binddn.
func (d directory) searches() bool { return d.BindPassword != "" || d.BindDN == "" && d.Anonymous }

func (d directory) fill(template, escapedName string) string {
	return d.placeholder.ReplaceAllLiteralString(template, escapedName)
}

// connect dials the first server of auth.ldap.uri that answers. The connection ends with ctx.
func (d directory) connect(ctx context.Context) (_ *ldap.Conn, failures error) {
	for uri := range strings.FieldsSeq(d.URI) {
		conn, err := d.dial(ctx, strings.TrimSuffix(uri, ","))
		if err == nil {
			return conn, nil
		}
		failures = errors.Join(failures, fmt.Errorf("%s: %w", uri, err))
	}
	return nil, errors.Join(errors.New("no server answers"), failures)
}

func (d directory) dial(ctx context.Context, uri string) (*ldap.Conn, error) {
	parsed, err := url.Parse(uri)
	if err != nil {
		return nil, err
	}
	config := d.tls.Clone()
	config.ServerName = parsed.Hostname()
	conn, err := ldap.DialURL(uri, ldap.DialWithDialer(&net.Dialer{Timeout: patience}), ldap.DialWithTLSConfig(config))
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { conn.Close() })
	conn.SetTimeout(patience)
	if d.StartTLS {
		err = conn.StartTLS(config)
	}
	return conn, err
}

// bindOwn binds as the master's own account, if it has one.
func (d directory) bindOwn(conn *ldap.Conn) error {
	if d.BindPassword == "" {
		return nil
	}
	if err := conn.Bind(d.BindDN, d.BindPassword); err != nil {
		return fmt.Errorf("binding as auth.ldap.binddn: %w", err)
	}
	return nil
}

func (d directory) Check(ctx context.Context, name, password string) (account auth.Account, err error) {
	if name == "" || name != strings.TrimSpace(name) { // a server ignores outer spaces, and the rules do not
		return account, wrongPassword()
	}
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	conn, err := d.connect(ctx)
	if err != nil {
		return account, err
	}
	dn, err := d.locate(conn, name)
	if err != nil {
		return account, err
	}
	if err := conn.Bind(dn, password); err != nil {
		return account, auth.Unknown("binding as %s: %v", dn, err)
	}
	if err := d.bindOwn(conn); err != nil {
		return account, err
	}
	account.Groups, err = d.groups(conn, name)
	return account, err
}

// locate returns a user's DN.
func (d directory) locate(conn *ldap.Conn, name string) (string, error) {
	if !d.searches() {
		if !strings.Contains(d.BindDN, "=") { // no DN, but such as user@domain
			return d.fill(d.BindDN, name), nil
		}
		return d.fill(d.BindDN, ldap.EscapeDN(name)), nil
	}
	if err := d.bindOwn(conn); err != nil {
		return "", err
	}
	found, err := search(conn, d.BaseDN, d.Scope, d.fill(d.Filter, ldap.EscapeFilter(name)), "1.1")
	if err != nil {
		return "", err
	}
	if len(found) != 1 {
		return "", auth.Unknown("auth.ldap.filter finds %d entries for this name", len(found))
	}
	return found[0].DN, nil
}

// search finds nothing under a base that does not exist.
func search(conn *ldap.Conn, base string, scope int, filter string, attributes ...string) ([]*ldap.Entry, error) {
	const pageSize = 500 // Active Directory gives at most 1,000 entries at once
	if !strings.HasPrefix(filter, "(") {
		filter = "(" + filter + ")"
	}
	result, err := conn.SearchWithPaging(ldap.NewSearchRequest(base, scope, ldap.NeverDerefAliases, 0, 0, false, filter, attributes, nil), pageSize)
	if ldap.IsErrorWithCode(err, ldap.LDAPResultNoSuchObject) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("searching %s for %s: %w", base, filter, err)
	}
	return result.Entries, nil
}
