package x509

import (
	"context"
	"crypto"
	"crypto/rand"
	"crypto/x509"
	"errors"
	"math/big"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/host/certs"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/value"
)

// Order holds the arguments that describe a certificate.
type Order struct {
	DaysValid         int         `arg:"days_valid" default:"30" doc:"How long a new one lasts."`
	NotBefore         string      `arg:"not_before" doc:"When it starts, as 2030-01-31 12:00:00 in UTC; by default now."`
	NotAfter          string      `arg:"not_after" doc:"When it ends, instead of days_valid."`
	SerialNumber      value.Value `arg:"serial_number" doc:"A number, or hexadecimal text; by default a random one."`
	SigningPrivateKey string      `arg:"signing_private_key" doc:"The issuer's key: a path or PEM text."`
	SigningCert       string      `arg:"signing_cert" doc:"The issuer's certificate; without one it signs itself."`
	PrivateKey        string      `arg:"private_key" doc:"The key that it is for."`
	PublicKey         string      `arg:"public_key" doc:"Likewise, the public half."`
	CSR               string      `arg:"csr" doc:"A request that gives the key, and any name and extensions that are not given."`
	AppendCerts       []string    `arg:"append_certs" doc:"Certificates that follow it in the file."`
	CAServer          string      `arg:"ca_server" doc:"The minion that is to sign it, by signing_policy."`
	SigningPolicy     string      `arg:"signing_policy" doc:"An entry of the signer's x509_signing_policies, whose arguments win over these."`
	SigningPassphrase string      `arg:"signing_private_key_passphrase" doc:"Passphrase of signing_private_key."`
	CopyPath          string      `arg:"copypath,unsupported" doc:"Directory that keeps a copy of each certificate."`
	Subject
}

// Draft is a certificate that is ready to be signed.
type Draft struct {
	claims
	signer   crypto.Signer
	issuer   []byte
	order    *Order
	template *x509.Certificate
	remote   func(context.Context) ([]byte, error) // has the CA server sign it
}

// applicant returns the key that is to be certified, with the name and extensions of any request.
func (a *Order) applicant(view *files.FS, signer crypto.Signer) (c claims, err error) {
	if a.CSR != "" {
		request, err := Load(view, a.CSR, certs.ParseRequest)
		if err != nil {
			return c, err
		}
		c = claims{key: request.PublicKey, subject: request.RawSubject, extensions: request.Extensions}
	}
	switch {
	case a.PrivateKey != "":
		if signer, err = Load(view, a.PrivateKey, certs.Unlocking(a.PrivateKeyPassphrase)); err == nil {
			c.key = signer.Public()
		}
	case a.PublicKey != "":
		c.key, err = Load(view, a.PublicKey, certs.ParsePublicKey)
	case a.CSR == "":
		c.key = signer.Public()
	}
	return c, err
}

// draft reads the keys and certificates that the order names. The signer is nil unless it is another minion's.
func (a *Order) draft(view *files.FS, signer crypto.Signer) (d Draft, err error) {
	d.order = a
	if d.template, err = a.template(); err != nil {
		return d, err
	}
	if d.signer = signer; signer == nil {
		if a.SigningPrivateKey == "" {
			return d, errors.New("give the issuer's key as signing_private_key")
		}
		if d.signer, err = Load(view, a.SigningPrivateKey, certs.Unlocking(a.SigningPassphrase)); err != nil {
			return d, err
		}
	}
	if d.claims, err = a.applicant(view, d.signer); err != nil {
		return d, err
	}
	if subject, err := a.name(); err != nil {
		return d, err
	} else if subject != nil {
		d.subject = subject
	}
	parties, vouched := certs.Parties{Subject: d.key, Issuer: d.signer.Public()}, d.key
	if d.issuer = d.subject; a.SigningCert != "" {
		issuer, err := Load(view, a.SigningCert, certs.ParseCertificate)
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
func (a *Order) template() (*x509.Certificate, error) {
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

// Compare notes how a certificate differs from the draft.
func (d Draft) Compare(old *x509.Certificate, changes *value.Dict) {
	a, template := d.order, d.template
	d.compare(claims{old.PublicKey, old.RawSubject, old.SignatureAlgorithm, old.Extensions}, a.Digest, changes)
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

// Sign returns the certificate as DER.
func (d Draft) Sign(ctx context.Context) ([]byte, error) {
	if d.remote != nil {
		return d.remote(ctx)
	}
	d.template.RawSubject, d.template.SignatureAlgorithm, d.template.ExtraExtensions = d.subject, d.signature, d.extensions
	return x509.CreateCertificate(rand.Reader, d.template, &x509.Certificate{RawSubject: d.issuer}, d.key, d.signer)
}

// Chain returns the certificates that are to follow, as DER.
func (a *Order) Chain(view *files.FS, encoding string) (chain [][]byte, _ error) {
	for _, given := range a.AppendCerts {
		if encoding != "pem" {
			return nil, errors.New("append_certs needs the encoding pem")
		}
		certificate, err := Load(view, given, certs.ParseCertificate)
		if err != nil {
			return nil, err
		}
		chain = append(chain, certificate.Raw)
	}
	return chain, nil
}
