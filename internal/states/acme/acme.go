// Package acme holds the state that gets certificates through certbot.
package acme

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/accounts"
	"github.com/brine-project/brine/internal/host/certs"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/modules/file"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type module struct {
	fs   *files.FS
	db   *accounts.DB
	live string
}

// New returns the module's states. live is certbot's directory of current certificates.
func New(view *files.FS, db *accounts.DB, live string) []*state.Function {
	return []*state.Function{state.Declare("cert", module{view, db, live}.planCert, fn.Doc{
		Summary: "Get a certificate through certbot, and renew it before it expires.",
		Example: "shop.example.com:\n  acme.cert:\n    - email: ops@example.com\n    - webroot: /srv/shop/public\n    - renew: 14",
	})}
}

type certArgs struct {
	Name                string      `arg:"name,required" doc:"The domain."`
	Aliases             []string    `arg:"aliases" doc:"More domains."`
	Email               string      `arg:"email" doc:"Address for the account."`
	Webroot             value.Value `arg:"webroot" doc:"Directory that the web server serves, or True for the one that certbot knows. By default certbot listens itself."`
	TestCert            bool        `arg:"test_cert" doc:"Use the staging server."`
	Renew               value.Value `arg:"renew" doc:"Renew this many days before it expires; True or force for every run."`
	KeySize             string      `arg:"keysize" doc:"Bits of an RSA key."`
	Server              string      `arg:"server" doc:"URL of the ACME directory."`
	Owner               string      `arg:"owner" default:"root" doc:"Owner of a new private key."`
	Group               string      `arg:"group" default:"root" doc:"Its group."`
	Mode                file.Mode   `arg:"mode" default:"0640" doc:"Its permissions."`
	CertName            string      `arg:"certname" doc:"The name under which certbot keeps it; by default the domain."`
	PreferredChallenges string      `arg:"preferred_challenges" doc:"Challenges to try, with commas between them."`
	TLSSNIPort          string      `arg:"tls_sni_01_port,unsupported" doc:"For a challenge that certbot no longer has."`
	TLSSNIAddress       string      `arg:"tls_sni_01_address,unsupported" doc:"Likewise."`
	HTTPPort            string      `arg:"http_01_port" doc:"Port that certbot listens on."`
	HTTPAddress         string      `arg:"http_01_address" doc:"Address that it listens on."`
	DNSPlugin           string      `arg:"dns_plugin" doc:"One of certbot's DNS plug-ins, such as cloudflare."`
	DNSCredentials      string      `arg:"dns_plugin_credentials" doc:"File that holds that plug-in's credentials."`
}

func (a *certArgs) command(renewing bool) proc.Command {
	args := []string{"certbot", "certonly", "--non-interactive", "--agree-tos"}
	option := func(name, text string) {
		if text != "" {
			args = append(args, "--"+name+"="+text)
		}
	}
	switch {
	case value.Truthy(a.Webroot):
		path, _ := a.Webroot.(string)
		option("authenticator", "webroot")
		option("webroot-path", path)
	case a.DNSPlugin != "":
		option("authenticator", "dns-"+a.DNSPlugin)
		option("dns-"+a.DNSPlugin+"-credentials", a.DNSCredentials)
	default:
		option("authenticator", "standalone")
	}
	option("cert-name", a.CertName)
	option("domains", strings.Join(append([]string{a.Name}, a.Aliases...), ","))
	option("email", a.Email)
	option("server", a.Server)
	option("rsa-key-size", a.KeySize)
	option("preferred-challenges", a.PreferredChallenges)
	option("http-01-port", a.HTTPPort)
	option("http-01-address", a.HTTPAddress)
	if a.TestCert {
		args = append(args, "--test-cert")
	}
	if renewing {
		args = append(args, "--force-renewal")
	}
	return proc.Tool(args...)
}

func (a *certArgs) due(certificate *x509.Certificate) (bool, error) {
	text := strings.ToLower(value.Str(a.Renew))
	days, err := strconv.Atoi(text)
	if text == "true" || text == "force" {
		return true, nil
	} else if err != nil && value.Truthy(a.Renew) {
		return false, fmt.Errorf("renew must be a number of days, True or force, not %s", value.Repr(a.Renew))
	}
	return certificate.NotAfter.Before(time.Now().AddDate(0, 0, days)), nil
}

func described(certificate *x509.Certificate) *value.Dict {
	return value.DictOf("not_after", int(certificate.NotAfter.Unix()), "serial_number", value.Int(certificate.SerialNumber), "subject_alt_names", value.Strings(certificate.DNSNames))
}

func (m module) planCert(ctx context.Context, _ *state.Run, a certArgs) (state.Plan, error) {
	a.CertName = cmp.Or(a.CertName, a.Name)
	if a.TestCert && a.Server != "" {
		return state.Plan{}, errors.New("give only one of server and test_cert")
	}
	path := filepath.Join(m.live, a.CertName, "cert.pem")
	old, err := certs.Load(m.fs, path, certs.ParseCertificate)
	if !errors.Is(err, fs.ErrNotExist) {
		due := false
		if err == nil {
			due, err = a.due(old)
		}
		if !due {
			return state.Plan{Name: a.CertName, Comment: "Certificate " + a.CertName + " needs no renewal"}, err
		}
	}
	attrs, err := file.Owner(ctx, m.db, a.Owner, a.Group)
	if attrs.Mode = a.Mode.Bits; err != nil {
		return state.Plan{}, state.Missing("%v", err)
	} else if proc.Which(ctx, "certbot") == "" {
		return state.Plan{}, state.Missing("the program 'certbot' is not installed")
	}
	preview := value.DictOf("old", "current certificate", "new", "new certificate")
	return state.Plan{Name: a.CertName, Steps: []state.Step{state.Opaque("Would get the certificate "+a.CertName, preview, func(ctx context.Context) (state.Outcome, error) {
		if err := a.command(old != nil).Do(ctx); err != nil {
			return state.Outcome{}, err
		}
		issued, err := certs.Load(m.fs, path, certs.ParseCertificate)
		if err != nil {
			return state.Outcome{}, err
		}
		outcome := state.Outcome{Comment: "Got the certificate " + a.CertName, Changes: value.DictOf("new", described(issued))}
		if old != nil {
			outcome.Changes.Set("old", described(old))
		}
		key, err := m.fs.Stat(filepath.Join(m.live, a.CertName, "privkey.pem"))
		if err != nil {
			return outcome, err
		}
		return outcome, files.SetAttrs{FS: m.fs, Path: key.Path, Attrs: attrs}.Apply(ctx)
	})}}, nil
}
