// Package x509 is the execution module that makes and reads keys, requests and certificates.
package x509

import (
	"context"
	"crypto"
	"crypto/x509"
	"encoding/pem"
	"time"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/certs"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/value"
)

type module struct{ fs *files.FS }

// New returns the module's functions.
func New(view *files.FS) []*fn.Function {
	m, doc := module{view}, fn.Docs("x509")
	describe := func(path string) (*value.Dict, error) { return Describe(view, path) }
	return []*fn.Function{
		fn.Acting("create_private_key", m.createKey, doc("Generate a private key.", "create_private_key ec path=/etc/pki/shop.key")),
		fn.Acting("create_csr", m.createRequest, doc("Make a signing request.", "create_csr /etc/pki/shop.key CN=shop")),
		fn.Acting("create_certificate", m.createCertificate, doc("Make a certificate.", "create_certificate signing_private_key=/etc/pki/shop.key CN=shop")),
		fn.Acting("sign_remote_certificate", m.signForPeer, doc("Sign a certificate for the minion that asks, by a policy.", "sign_remote_certificate www '{CN: shop}'")),
		fn.ReadOnly("read_certificate", m.readCertificate, doc("Describe a certificate.", "read_certificate /etc/pki/shop.crt")),
		fn.ReadOnly("read_certificates", eachFile(describe), doc("Describe the certificates in the files that match.", "read_certificates '/etc/pki/*.crt'")),
		fn.ReadOnly("read_csr", m.readRequest, doc("Describe a signing request.", "read_csr /etc/pki/shop.csr")),
		fn.ReadOnly("get_pem_entry", m.pemEntry, doc("Return the first PEM block of a text or file.", "get_pem_entry /etc/pki/ca.crt")),
		fn.ReadOnly("get_pem_entries", eachFile(m.pemFile), doc("Return the first PEM block of each file that matches.", "get_pem_entries '/etc/pki/*.crt'")),
		fn.ReadOnly("expires", m.expires, fn.Doc{Summary: "Report whether a certificate ends within some days.", Example: "salt '*' x509.expires /etc/pki/shop.crt days=30"}),
		fn.ReadOnly("get_public_key", m.publicKey, fn.Doc{Summary: "Return the public key of a key or a certificate, as PEM.", Example: "salt '*' x509.get_public_key /etc/pki/shop.key"}),
		fn.ReadOnly("verify_private_key", m.verify, fn.Doc{Summary: "Report whether a private key belongs to a public key or a certificate.", Example: "salt '*' x509.verify_private_key /etc/pki/shop.key /etc/pki/shop.crt"}),
	}
}

type expiresArgs struct {
	Certificate string `arg:"certificate,required" doc:"A path or PEM text."`
	Days        int    `arg:"days" default:"0" doc:"How many days ahead to look."`
}

func (m module) expires(_ context.Context, _ *fn.Job, a expiresArgs) (bool, error) {
	certificate, err := certs.Load(m.fs, a.Certificate, certs.ParseCertificate)
	return err == nil && certificate.NotAfter.Before(time.Now().AddDate(0, 0, a.Days)), err
}

type keyArgs struct {
	Key        string `arg:"key,required" doc:"A path or PEM text."`
	Passphrase string `arg:"passphrase" doc:"The key's passphrase."`
}

func (m module) publicKey(_ context.Context, _ *fn.Job, a keyArgs) (string, error) {
	key, err := certs.Load(m.fs, a.Key, func(data []byte) (crypto.PublicKey, error) {
		if !certs.IsSealed(data) || a.Passphrase == "" {
			return certs.ParsePublicKey(data)
		}
		private, err := certs.Unlocking(a.Passphrase)(data)
		if err != nil {
			return nil, err
		}
		return private.Public(), nil
	})
	if err != nil {
		return "", err
	}
	der, err := x509.MarshalPKIXPublicKey(key)
	return string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der})), err
}

type verifyArgs struct {
	PrivateKey string `arg:"private_key,required" doc:"A path or PEM text."`
	PublicKey  string `arg:"public_key,required" doc:"Likewise."`
	Passphrase string `arg:"passphrase" doc:"The private key's passphrase."`
}

func (m module) verify(_ context.Context, _ *fn.Job, a verifyArgs) (bool, error) {
	private, err := certs.Load(m.fs, a.PrivateKey, certs.Unlocking(a.Passphrase))
	if err != nil {
		return false, err
	}
	public, err := certs.Load(m.fs, a.PublicKey, certs.ParsePublicKey)
	return certs.SameKey(private.Public(), public), err
}
