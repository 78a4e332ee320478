// Package acme gets certificates through certbot, and reports on those that it keeps.
package acme

import (
	"context"
	"path/filepath"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/certs"
	"github.com/brine-project/brine/internal/modules/x509"
	"github.com/brine-project/brine/internal/value"
)

const isoFormat = "2006-01-02T15:04:05"

// New returns the module's functions.
func New(c Certbot) []*fn.Function {
	doc := fn.Docs("acme")
	return []*fn.Function{
		fn.Acting("cert", c.cert, doc("Get a certificate, or renew one that is due.", "cert shop.example.com email=ops@example.com renew=14")),
		fn.ReadOnly("certs", c.names, doc("List the certificates' names.", "certs")),
		fn.ReadOnly("has", c.has, doc("Report whether there is a certificate.", "has shop.example.com")),
		fn.ReadOnly("info", c.info, doc("Describe a certificate, as x509.read_certificate does.", "info shop.example.com")),
		fn.ReadOnly("expires", c.renewBy, doc("Return when a certificate ends.", "expires shop.example.com")),
		fn.ReadOnly("renew_by", c.renewBy, doc("Return when a certificate is due for renewal.", "renew_by shop.example.com 14")),
		fn.ReadOnly("needs_renewal", c.needsRenewal, doc("Report whether a certificate is due for renewal.", "needs_renewal shop.example.com 14")),
	}
}

func (c Certbot) cert(ctx context.Context, _ *fn.Job, a Request) (*value.Dict, error) {
	order, err := c.Order(ctx, a)
	certificate, outcome := order.Old, "unchanged"
	if err == nil && order.Due {
		if certificate, err = c.Obtain(ctx, order); order.Old == nil {
			outcome = "obtained"
		} else {
			outcome = "renewed"
		}
	}
	if err != nil {
		return nil, err
	}
	comment := "Certificate " + c.path(order.CertName, "cert") + " " + outcome
	return value.DictOf("comment", comment, "not_after", certificate.NotAfter.Local().Format(isoFormat), "changes", &value.Dict{}, "result", true), nil
}

func (c Certbot) names(context.Context, *fn.Job, fn.NoArgs) ([]string, error) {
	paths, err := filepath.Glob(c.path("*", "cert"))
	for i, path := range paths {
		paths[i] = filepath.Base(filepath.Dir(path))
	}
	return paths, err
}

type nameArgs struct {
	Name string `arg:"name,required" doc:"The name under which certbot keeps it."`
}

func (c Certbot) has(_ context.Context, _ *fn.Job, a nameArgs) (bool, error) {
	certificate, err := c.current(a.Name)
	return certificate != nil, err
}

func (c Certbot) info(ctx context.Context, job *fn.Job, a nameArgs) (*value.Dict, error) {
	if has, err := c.has(ctx, job, a); !has {
		return &value.Dict{}, err
	}
	return x509.Describe(c.FS, c.path(a.Name, "cert"))
}

type renewByArgs struct {
	nameArgs
	Days int `arg:"window" doc:"Count back this many days from its end."`
}

func (c Certbot) renewBy(_ context.Context, _ *fn.Job, a renewByArgs) (string, error) {
	certificate, err := x509.Load(c.FS, c.path(a.Name, "cert"), certs.ParseCertificate)
	if err != nil {
		return "", err
	}
	return certificate.NotAfter.Local().AddDate(0, 0, -a.Days).Format(isoFormat), nil
}

type windowArgs struct {
	nameArgs
	Window value.Value `arg:"window" doc:"It is due this many days before its end; True or force for always."`
}

func (c Certbot) needsRenewal(_ context.Context, _ *fn.Job, a windowArgs) (bool, error) {
	certificate, err := x509.Load(c.FS, c.path(a.Name, "cert"), certs.ParseCertificate)
	if err != nil {
		return false, err
	}
	return (&Request{Renew: a.Window}).due(certificate)
}
