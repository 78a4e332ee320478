package console

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/brine-project/brine/internal/pki"
)

// The files of the self-signed certificate, in the data folder.
const (
	CertificateFile = "console.crt"
	keyFile         = "console.key"
)

// certificate loads the one that was given, or else the console's own, which is made when it is missing or has expired.
func (c *Console) certificate() (tls.Certificate, error) {
	if c.options.Certificate != "" {
		pair, err := tls.LoadX509KeyPair(c.options.Certificate, c.options.Key)
		if err != nil {
			err = fmt.Errorf("the console's tls_cert and tls_key: %w", err)
		}
		return pair, err
	}
	certificate, key := filepath.Join(c.DataDir, CertificateFile), filepath.Join(c.DataDir, keyFile)
	pair, err := tls.LoadX509KeyPair(certificate, key)
	if !errors.Is(err, fs.ErrNotExist) && (err != nil || time.Now().Before(pair.Leaf.NotAfter)) {
		return pair, err
	}
	if err := pki.MakePrivateDir(c.DataDir); err != nil {
		return pair, err
	}
	if err := selfSign(certificate, key, c.options.hostNames()); err != nil {
		return pair, err
	}
	c.Log.Warn("The console has made a self-signed certificate, of which browsers will warn: set tls_cert and tls_key", "file", certificate)
	return tls.LoadX509KeyPair(certificate, key)
}

func (o Options) hostNames() []string {
	own, _ := os.Hostname() // the others will do
	listening, _, _ := net.SplitHostPort(o.Listen)
	public, _ := url.Parse(o.PublicURL) // ReadOptions has checked it
	return []string{own, listening, public.Hostname(), "localhost", "127.0.0.1", "::1"}
}

func selfSign(certificatePath, keyPath string, hosts []string) error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "Brine console"},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(10, 0, 0),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else if host != "" {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return err
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return err
	}
	if err := pki.WriteFile(keyPath, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), 0o600); err != nil {
		return err
	}
	return pki.WriteFile(certificatePath, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), 0o644)
}
