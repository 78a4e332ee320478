package x509

import (
	"bytes"
	"cmp"
	"context"
	"crypto"
	"crypto/rand"
	"crypto/x509"
	"errors"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/host/certs"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type certificateArgs struct {
	outputArgs
	DaysRemaining     int         `arg:"days_remaining" default:"7" doc:"Renew it when it has fewer days left; 0 for never."`
	DaysValid         int         `arg:"days_valid" default:"30" doc:"How long a new one lasts."`
	NotBefore         string      `arg:"not_before" doc:"When it starts, as 2030-01-31 12:00:00 in UTC; by default now."`
	NotAfter          string      `arg:"not_after" doc:"When it ends, instead of days_valid."`
	SerialNumber      value.Value `arg:"serial_number" doc:"A number, or hexadecimal text; by default a random one."`
	SigningPrivateKey string      `arg:"signing_private_key" doc:"The issuer's key: a path or PEM text."`
	SigningCert       string      `arg:"signing_cert" doc:"The issuer's certificate; without one it signs itself."`
	PrivateKey        string      `arg:"private_key" doc:"The key that it is for."`
	PublicKey         string      `arg:"public_key" doc:"Likewise, the public half."`
	CSR               string      `arg:"csr" doc:"A request that gives the key, and any name and extensions that the state does not."`
	AppendCerts       []string    `arg:"append_certs" doc:"Certificates that follow it in the file."`
	CAServer          string      `arg:"ca_server,unsupported" doc:"The minion that is to sign it."`
	SigningPolicy     string      `arg:"signing_policy,unsupported" doc:"A policy from x509_signing_policies."`
	SigningPassphrase string      `arg:"signing_private_key_passphrase" doc:"Passphrase of signing_private_key."`
	CopyPath          string      `arg:"copypath,unsupported" doc:"Directory that keeps a copy of each certificate."`
	subjectArgs
}

// draft is a certificate that is ready to be signed.
type draft struct {
	claims
	signer crypto.Signer
	issuer []byte
}

// applicant returns the key that is to be certified, with the name and extensions of any request.
func (m module) applicant(a *certificateArgs, signer crypto.Signer) (c claims, err error) {
	if a.CSR != "" {
		request, err := load(m, a.CSR, certs.ParseRequest)
		if err != nil {
			return c, err
		}
		c = claims{key: request.PublicKey, subject: request.RawSubject, extensions: request.Extensions}
	}
	switch {
	case a.PrivateKey != "":
		if signer, err = load(m, a.PrivateKey, certs.Unlocking(a.PrivateKeyPassphrase)); err == nil {
			c.key = signer.Public()
		}
	case a.PublicKey != "":
		c.key, err = load(m, a.PublicKey, certs.ParsePublicKey)
	case a.CSR == "":
		c.key = signer.Public()
	}
	return c, err
}

func (m module) draft(a *certificateArgs) (d draft, err error) {
	if a.SigningPrivateKey == "" {
		return d, errors.New("give the issuer's key as signing_private_key")
	}
	if d.signer, err = load(m, a.SigningPrivateKey, certs.Unlocking(a.SigningPassphrase)); err != nil {
		return d, err
	}
	if d.claims, err = m.applicant(a, d.signer); err != nil {
		return d, err
	}
	if subject, err := a.name(); err != nil {
		return d, err
	} else if subject != nil {
		d.subject = subject
	}
	parties, vouched := certs.Parties{Subject: d.key, Issuer: d.signer.Public()}, d.key
	if d.issuer = d.subject; a.SigningCert != "" {
		issuer, err := load(m, a.SigningCert, certs.ParseCertificate)
		if err != nil {
			return d, err
		}
		d.issuer, parties.IssuerKeyID, vouched = issuer.RawSubject, issuer.SubjectKeyId, issuer.PublicKey
	}
	if !certs.SameKey(parties.Issuer, vouched) {
		return d, errors.New("signing_private_key must be the key of signing_cert, or without that, the key that is certified")
	}
	if d.signature, err = certs.Signature(d.signer, a.Digest); err == nil {
		d.extensions, err = a.extensions(d.extensions, parties)
	}
	return d, err
}

// template holds the serial number and the dates of a new certificate.
func (a *certificateArgs) template() (*x509.Certificate, error) {
	t := &x509.Certificate{NotBefore: time.Now(), NotAfter: time.Now().AddDate(0, 0, a.DaysValid)}
	var startErr, endErr error
	if a.NotBefore != "" {
		t.NotBefore, startErr = time.Parse(time.DateTime, a.NotBefore)
	}
	if a.NotAfter != "" {
		t.NotAfter, endErr = time.Parse(time.DateTime, a.NotAfter)
	}
	if a.SerialNumber != nil {
		base := 10
		if _, isText := a.SerialNumber.(string); isText {
			base = 16
		}
		if t.SerialNumber, _ = new(big.Int).SetString(strings.ReplaceAll(value.Str(a.SerialNumber), ":", ""), base); t.SerialNumber == nil {
			return nil, errors.New("serial_number must be a number, or hexadecimal text")
		}
	}
	return t, errors.Join(startErr, endErr)
}

// compare notes how a certificate differs from the draft.
func (d draft) compare(a *certificateArgs, template, old *x509.Certificate, changes *value.Dict) {
	d.claims.compare(claims{old.PublicKey, old.RawSubject, old.SignatureAlgorithm, old.Extensions}, a.Digest, changes)
	if a.DaysRemaining > 0 && old.NotAfter.Before(time.Now().AddDate(0, 0, a.DaysRemaining)) {
		changes.Set("expiration", true)
	}
	if template.SerialNumber != nil && template.SerialNumber.Cmp(old.SerialNumber) != 0 {
		changes.Set("serial_number", a.SerialNumber)
	}
	if (&x509.Certificate{PublicKey: d.signer.Public()}).CheckSignature(old.SignatureAlgorithm, old.RawTBSCertificate, old.Signature) != nil {
		changes.Set("signing_private_key", true)
	}
	if name := certs.NameText(d.issuer); name != certs.NameText(old.RawIssuer) {
		changes.Set("issuer_name", name)
	}
}

func (m module) chain(a *certificateArgs) (chain [][]byte, _ error) {
	for _, given := range a.AppendCerts {
		if a.Encoding != "pem" {
			return nil, errors.New("append_certs needs the encoding pem")
		}
		certificate, err := load(m, given, certs.ParseCertificate)
		if err != nil {
			return nil, err
		}
		chain = append(chain, certificate.Raw)
	}
	return chain, nil
}

func (m module) planCertificate(ctx context.Context, run *state.Run, a certificateArgs) (state.Plan, error) {
	d, draftErr := m.draft(&a)
	template, templateErr := a.template()
	chain, chainErr := m.chain(&a)
	held, changes, err := m.current(a.outputArgs)
	if err = cmp.Or(draftErr, templateErr, chainErr, err); err != nil {
		return state.Plan{}, err
	}
	var der []byte
	if old, err := certs.ParseCertificate(held); err == nil {
		der = old.Raw
		d.compare(&a, template, old, changes)
		if !slices.EqualFunc(certs.Blocks(held, "CERTIFICATE")[1:], chain, bytes.Equal) {
			changes.Set("additional_certs", true)
		}
	} else if !changes.Has("created") {
		changes = value.DictOf("replaced", a.Name)
	}
	if !onlyIn(changes, "encoding", "additional_certs") {
		template.RawSubject, template.SignatureAlgorithm, template.ExtraExtensions = d.subject, d.signature, d.extensions
		if der, err = x509.CreateCertificate(rand.Reader, template, &x509.Certificate{RawSubject: d.issuer}, d.key, d.signer); err != nil {
			return state.Plan{}, err
		}
	}
	return m.write(ctx, run, a.outputArgs, held, changes, "CERTIFICATE", append([][]byte{der}, chain...)...)
}
