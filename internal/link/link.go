// Package link joins Brine to Brine: gRPC's framing over HTTP/2 and mutual TLS,
// with Salt's keys as the certificates. docs/protocol.md has the formats.
package link

import (
	"crypto"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"math"
	"math/big"
	"net/http"
	"time"

	"github.com/brine-project/brine/internal/pki"
)

const (
	// Offer is the field in which a master that accepts a minion names its Version.
	Offer = "brine_link"
	// Version counts changes that an older peer could not follow.
	Version = 1
)

// The two methods of the service.
const (
	callPath = "/brine.Link/Call" // one request, one reply
	jobsPath = "/brine.Link/Jobs" // a stream each way
)

// Hello is the command that proves a new connection. Its reply names the master's store.
const Hello = "brine_hello"

// RoleSyndic is the role of a job stream that gets every job, and gives no receipts.
const RoleSyndic = "syndic"

// Fits reports whether TLS will take a key: it refuses very large ones, as they are costly to check.
func Fits(key *pki.PublicKey) bool { return key.RSA().N.BitLen() <= 8192 }

// Certificate makes the self-signed certificate that names id. Nobody reads its dates.
func Certificate(id string, key crypto.Signer) (tls.Certificate, error) {
	template := &x509.Certificate{SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: id}, NotBefore: time.Unix(0, 0), NotAfter: time.Unix(math.MaxInt32, 0)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
}

// tlsConfig trusts no authority: verify compares the peer's key with the one that it must have.
func tlsConfig(own tls.Certificate, verify func(peer *x509.Certificate) error) *tls.Config {
	return &tls.Config{
		MinVersion: tls.VersionTLS13, NextProtos: []string{"h2"}, Certificates: []tls.Certificate{own},
		InsecureSkipVerify: true, ClientAuth: tls.RequireAnyClientCert, SessionTicketsDisabled: true,
		VerifyConnection: func(state tls.ConnectionState) error { return verify(state.PeerCertificates[0]) },
	}
}

// noHeaderTable is a size that fits no header, as 0 means the default. The tables would cost a master 3 KB for each minion.
const noHeaderTable = 1

func onlyHTTP2() *http.Protocols {
	var protocols http.Protocols
	protocols.SetHTTP2(true)
	return &protocols
}
