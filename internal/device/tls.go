package device

import (
	"crypto/tls"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/host/certs"
)

// TLSSettings name files on the proxy's host. The zero value verifies a device by the system's authorities.
type TLSSettings struct {
	Unverified       bool
	Authorities      string
	Certificate, Key string
}

// Config reads the files.
func (s TLSSettings) Config() (*tls.Config, error) {
	config, err := certs.ClientTLS(s.Authorities, s.Certificate, s.Key)
	if err != nil {
		return nil, diag.At(diag.Config, diag.Pos{}, err)
	}
	config.InsecureSkipVerify = s.Unverified
	return config, nil
}
