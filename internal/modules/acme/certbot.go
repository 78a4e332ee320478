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

	"github.com/brine-project/brine/internal/host/accounts"
	"github.com/brine-project/brine/internal/host/certs"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/modules/file"
	"github.com/brine-project/brine/internal/value"
)

// Request holds the arguments that describe a certificate.
type Request struct {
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

func (a *Request) command(renewing bool) proc.Command {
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

func (a *Request) due(certificate *x509.Certificate) (bool, error) {
	text := strings.ToLower(value.Str(a.Renew))
	days, err := strconv.Atoi(text)
	if text == "true" || text == "force" {
		return true, nil
	} else if err != nil && value.Truthy(a.Renew) {
		return false, fmt.Errorf("renew must be a number of days, True or force, not %s", value.Repr(a.Renew))
	}
	return certificate.NotAfter.Before(time.Now().AddDate(0, 0, days)), nil
}

// Certbot is certbot, with Live its directory of current certificates.
type Certbot struct {
	FS       *files.FS
	Accounts *accounts.DB
	Live     string
}

func (c Certbot) path(name, part string) string { return filepath.Join(c.Live, name, part+".pem") }

// current returns the certificate that is kept under a name, or nil.
func (c Certbot) current(name string) (*x509.Certificate, error) {
	certificate, err := certs.Load(c.FS, c.path(name, "cert"), certs.ParseCertificate)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return certificate, err
}

// Order is a request, and whether it has to be made.
type Order struct {
	Request
	Old   *x509.Certificate // or nil
	Due   bool
	attrs files.Attrs
}

// Order looks at what there is. It changes nothing.
func (c Certbot) Order(ctx context.Context, r Request) (o Order, err error) {
	r.CertName = cmp.Or(r.CertName, r.Name)
	if o = (Order{Request: r, Due: true}); r.TestCert && r.Server != "" {
		return o, errors.New("give only one of server and test_cert")
	}
	if o.Old, err = c.current(r.CertName); o.Old != nil {
		o.Due, err = r.due(o.Old)
	}
	if err != nil || !o.Due {
		return o, err
	}
	if o.attrs, err = file.Owner(ctx, c.Accounts, r.Owner, r.Group); err != nil {
		return o, machine.NotReady(err)
	}
	o.attrs.Mode = r.Mode.Bits
	return o, machine.Need(ctx, "certbot")
}

// Obtain runs certbot, and gives the private key its owner and mode.
func (c Certbot) Obtain(ctx context.Context, o Order) (*x509.Certificate, error) {
	if err := o.command(o.Old != nil).Do(ctx); err != nil {
		return nil, err
	}
	issued, err := certs.Load(c.FS, c.path(o.CertName, "cert"), certs.ParseCertificate)
	key, keyErr := c.FS.Stat(c.path(o.CertName, "privkey"))
	if err = cmp.Or(err, keyErr); err != nil {
		return issued, err
	}
	return issued, files.SetAttrs{FS: c.FS, Path: key.Path, Attrs: o.attrs}.Apply(ctx)
}
