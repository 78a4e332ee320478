package x509

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/certs"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/value"
)

// policy returns an entry of x509_signing_policies, from pillar or else the configuration.
func policy(ctx context.Context, job *fn.Job, name string) (*value.Dict, error) {
	pillar, err := job.Pillar(ctx)
	if err != nil {
		return nil, err
	}
	for _, data := range []*value.Dict{pillar, job.Opts()} {
		merged := &value.Dict{}
		for _, part := range value.Listed(data.Dict("x509_signing_policies").Get(name)) {
			arguments, _ := part.(*value.Dict)
			merged.Update(arguments)
		}
		if merged.Len() > 0 {
			return merged, nil
		}
	}
	return nil, fmt.Errorf("x509_signing_policies has no policy '%s'", name)
}

// asked returns what the applicant has a say in, with its key and request as PEM text.
func (a *Order) asked(view *files.FS) (*value.Dict, error) {
	keywords := a.Extra.Clone()
	for key, given := range value.DictOf("subject", a.Distinguished, "digest", a.Digest, "days_valid", a.DaysValid,
		"not_before", a.NotBefore, "not_after", a.NotAfter, "serial_number", a.SerialNumber).All() {
		if value.Truthy(given) {
			keywords.Set(key, given)
		}
	}
	if a.CSR != "" {
		request, err := Load(view, a.CSR, certs.ParseRequest)
		if err != nil {
			return nil, err
		}
		keywords.Set("csr", string(Encode("pem", "CERTIFICATE REQUEST", request.Raw)))
	}
	if a.PrivateKey == "" && a.PublicKey == "" {
		return keywords, nil
	}
	applicant, err := a.applicant(view, nil)
	if err != nil {
		return nil, err
	}
	der, err := x509.MarshalPKIXPublicKey(applicant.key)
	keywords.Set("public_key", string(Encode("pem", "PUBLIC KEY", der)))
	return keywords, err
}

// under lays a policy over what is asked for.
func under(rules, asked *value.Dict) (*Order, error) {
	merged := asked.Clone()
	if rules.Has("days_valid") { // an end would win over it
		merged.Delete("not_after")
	}
	for _, key := range rules.Names() {
		if id := certs.AttributeID(key); id != nil { // neither a whole subject nor another spelling may get round the policy's part
			for _, given := range asked.Names() {
				if given == "subject" && !rules.Has("subject") || !rules.Has(given) && id.Equal(certs.AttributeID(given)) {
					merged.Delete(given)
				}
			}
		}
		if key != "minions" && key != "copypath" {
			merged.Set(key, rules.Get(key))
		}
	}
	order := &Order{}
	return order, bind.SignatureOf[Order]().Bind("the signing policy", bind.Args{Keywords: merged}, order)
}

// Draft reads the keys, certificates and policy that the order names. It signs nothing.
func (a *Order) Draft(ctx context.Context, job *fn.Job, view *files.FS) (Draft, error) {
	if a.SigningPolicy == "" && a.CAServer != "" {
		return Draft{}, errors.New("ca_server needs signing_policy")
	} else if a.SigningPolicy == "" {
		return a.draft(view, nil)
	}
	asked, err := a.asked(view)
	if err != nil {
		return Draft{}, err
	}
	if a.CAServer != "" {
		return a.remoteDraft(ctx, job, view, asked)
	}
	asked.Update(value.DictOf("signing_private_key", a.SigningPrivateKey, "signing_private_key_passphrase", a.SigningPassphrase, "signing_cert", a.SigningCert))
	rules, err := policy(ctx, job, a.SigningPolicy)
	if rules.Has("copypath") {
		err = errors.New("a policy's copypath is honoured only for other minions: give ca_server")
	}
	order, bindErr := under(rules, asked)
	if err = cmp.Or(err, bindErr); err != nil {
		return Draft{}, err
	}
	return order.draft(view, nil)
}
