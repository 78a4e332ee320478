package device

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"os"

	"github.com/brine-project/brine/internal/diag"
)

// TLSSettings name files on the proxy's host. The zero value verifies a device by the system's authorities.
type TLSSettings struct {
	Unverified       bool
	Authorities      string
	Certificate, Key string
}

// Config reads the files.
func (s TLSSettings) Config() (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: s.Unverified}
	if s.Authorities != "" {
		text, err := os.ReadFile(s.Authorities)
		if err != nil {
			return nil, diag.At(diag.Config, diag.Pos{}, err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(text) {
			return nil, diag.Errorf(diag.Config, diag.Pos{}, "%s has no certificate in PEM form", s.Authorities)
		}
	}
	if s.Certificate != "" {
		pair, err := tls.LoadX509KeyPair(s.Certificate, cmp.Or(s.Key, s.Certificate))
		if err != nil {
			return nil, diag.Errorf(diag.Config, diag.Pos{}, "the client certificate %s: %w", s.Certificate, err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
