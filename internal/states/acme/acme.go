// Package acme holds the state that gets certificates through certbot.
package acme

import (
	"context"
	"crypto/x509"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/accounts"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/modules/acme"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/states/served"
	"github.com/brine-project/brine/internal/value"
)

type module struct{ acme.Certbot }

// New returns the module's states. live is certbot's directory of current certificates.
func New(view *files.FS, db *accounts.DB, live string) []*state.Function {
	return []*state.Function{state.Declare("cert", module{acme.Certbot{FS: view, Accounts: db, Live: live}}.planCert, fn.Doc{
		Summary: "Get a certificate through certbot, and renew it before it expires.",
		Example: "shop.example.com:\n  acme.cert:\n    - email: ops@example.com\n    - webroot: /srv/shop/public\n    - renew: 14",
	})}
}

func described(certificate *x509.Certificate) *value.Dict {
	return value.DictOf("not_after", int(certificate.NotAfter.Unix()), "serial_number", value.Int(certificate.SerialNumber), "subject_alt_names", value.Strings(certificate.DNSNames))
}

func (m module) planCert(ctx context.Context, _ *state.Run, a acme.Request) (state.Plan, error) {
	order, err := m.Order(ctx, a)
	if err != nil || !order.Due {
		return state.Plan{Name: order.CertName, Comment: "Certificate " + order.CertName + " needs no renewal"}, served.Awaiting(err)
	}
	preview := value.DictOf("old", "current certificate", "new", "new certificate")
	return state.Plan{Name: order.CertName, Steps: []state.Step{state.Opaque("Would get the certificate "+order.CertName, preview, func(ctx context.Context) (state.Outcome, error) {
		issued, err := m.Obtain(ctx, order)
		if issued == nil {
			return state.Outcome{}, err
		}
		outcome := state.Outcome{Comment: "Got the certificate " + order.CertName, Changes: value.DictOf("new", described(issued))}
		if order.Old != nil {
			outcome.Changes.Set("old", described(order.Old))
		}
		return outcome, err
	})}}, nil
}
