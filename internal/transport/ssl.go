package transport

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/value"
)

type sslOptions struct {
	CertFile    string   `arg:"certfile"`
	KeyFile     string   `arg:"keyfile"`
	Authorities string   `arg:"ca_certs"`
	Locations   []string `arg:"verify_locations"`
	Demand      string   `arg:"cert_reqs"`
	Version     string   `arg:"ssl_version"`
}

// readSSL makes the settings for dialling and for serving out of the option ssl.
func readSSL(settings *value.Dict) (client, server *tls.Config, err error) {
	for _, name := range settings.Names() {
		if !slices.Contains([]string{"certfile", "keyfile", "ca_certs", "verify_locations", "cert_reqs", "ssl_version"}, name) {
			return nil, nil, fmt.Errorf("the setting '%s' is not supported: remove it", name)
		}
	}
	var o sslOptions
	if err := bind.Decode(settings, &o); err != nil {
		return nil, nil, err
	}
	if !slices.Contains([]string{"", "PROTOCOL_TLS", "PROTOCOL_SSLv23", "PROTOCOL_TLSv1_2", "PROTOCOL_TLS_CLIENT", "PROTOCOL_TLS_SERVER"}, o.Version) {
		return nil, nil, fmt.Errorf("ssl_version is %s, and Brine speaks TLS 1.2 and 1.3: remove it", o.Version)
	}
	authorities, err := o.authorities()
	if err != nil {
		return nil, nil, err
	}
	client, server = o.clientConfig(authorities), &tls.Config{ClientCAs: authorities}
	if server.ClientAuth, err = o.clientAuth(); err != nil || o.CertFile == "" {
		return client, server, err
	}
	own, err := tls.LoadX509KeyPair(o.CertFile, cmp.Or(o.KeyFile, o.CertFile))
	if err != nil {
		return nil, nil, fmt.Errorf("certfile and keyfile: %w", err)
	}
	server.Certificates = []tls.Certificate{own}
	client.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &own, nil }
	return client, server, nil
}

// authorities returns nil when the option names none.
func (o sslOptions) authorities() (*x509.CertPool, error) {
	files := o.Locations
	if o.Authorities != "" {
		files = append(files, o.Authorities)
	}
	if len(files) == 0 {
		return nil, nil
	}
	pool := x509.NewCertPool()
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		if !pool.AppendCertsFromPEM(text) {
			return nil, fmt.Errorf("%s holds no certificate in PEM form", file)
		}
	}
	return pool, nil
}

func (o sslOptions) clientAuth() (tls.ClientAuthType, error) {
	switch o.Demand {
	case "", "CERT_NONE":
		return tls.NoClientCert, nil
	case "CERT_OPTIONAL":
		return tls.VerifyClientCertIfGiven, nil
	case "CERT_REQUIRED":
		return tls.RequireAndVerifyClientCert, nil
	}
	return 0, fmt.Errorf("cert_reqs is %s: use CERT_NONE, CERT_OPTIONAL or CERT_REQUIRED", o.Demand)
}

// clientConfig checks no name in a certificate from the fleet's own authority, as Salt
// 3006 does not. It is the master's Salt key that proves who the master is.
func (o sslOptions) clientConfig(authorities *x509.CertPool) *tls.Config {
	switch {
	case o.Demand == "CERT_NONE", o.Demand == "" && authorities == nil:
		return &tls.Config{InsecureSkipVerify: true}
	case authorities == nil: // the system's authorities vouch for everyone, so here the name counts
		return &tls.Config{}
	}
	return &tls.Config{InsecureSkipVerify: true, VerifyConnection: func(state tls.ConnectionState) error {
		chain := x509.VerifyOptions{Roots: authorities, Intermediates: x509.NewCertPool()}
		for _, issuer := range state.PeerCertificates[1:] {
			chain.Intermediates.AddCert(issuer)
		}
		_, err := state.PeerCertificates[0].Verify(chain)
		return err
	}}
}

// checkServing refuses settings that will do for a minion, but not for a master.
func checkServing(server *tls.Config) error {
	switch {
	case server == nil:
	case len(server.Certificates) == 0:
		return errors.New("the option ssl needs a certfile on a master")
	case server.ClientAuth != tls.NoClientCert && server.ClientCAs == nil:
		return errors.New("the option ssl has cert_reqs, and so needs ca_certs on a master")
	}
	return nil
}
