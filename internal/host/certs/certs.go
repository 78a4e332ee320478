// Package certs reads and makes private keys, and the names and extensions of
// X.509 certificates, which it takes in OpenSSL's notation.
package certs

import (
	"bytes"
	"cmp"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/host/files"
)

// Key describes a kind of private key.
type Key struct {
	Algo string // rsa, ec or ed25519
	Size int    // in bits; 0 for ed25519
}

// NewKey checks a kind of key, and gives it the usual size if it has none.
func NewKey(algo string, size int) (Key, error) {
	switch {
	case algo == "rsa" && (size == 0 || size >= 1024 && size <= 16384):
		return Key{algo, cmp.Or(size, 2048)}, nil
	case algo == "ec" && slices.Contains([]int{0, 256, 384, 521}, size):
		return Key{algo, cmp.Or(size, 256)}, nil
	case algo == "ed25519" && size == 0:
		return Key{Algo: algo}, nil
	}
	return Key{}, errors.New("a key must be rsa of 1024 to 16384 bits, ec of 256, 384 or 521, or ed25519 with no keysize")
}

// KeyOf says what kind a key is.
func KeyOf(key crypto.Signer) Key {
	switch public := key.Public().(type) {
	case *rsa.PublicKey:
		return Key{"rsa", public.N.BitLen()}
	case *ecdsa.PublicKey:
		return Key{"ec", public.Params().BitSize}
	}
	return Key{Algo: "ed25519"}
}

// Generate makes such a key.
func (k Key) Generate() (crypto.Signer, error) {
	switch k.Algo {
	case "rsa":
		return rsa.GenerateKey(rand.Reader, k.Size)
	case "ec":
		return ecdsa.GenerateKey(map[int]elliptic.Curve{256: elliptic.P256(), 384: elliptic.P384(), 521: elliptic.P521()}[k.Size], rand.Reader)
	}
	_, key, err := ed25519.GenerateKey(rand.Reader)
	return key, err
}

// Signature returns the algorithm by which key signs with a digest.
func Signature(key crypto.Signer, digest string) (x509.SignatureAlgorithm, error) {
	i := slices.Index([]string{"sha256", "sha384", "sha512"}, strings.ToLower(digest))
	switch algo := KeyOf(key).Algo; {
	case i < 0:
		return 0, fmt.Errorf("the digest must be sha256, sha384 or sha512, not '%s'", digest)
	case algo == "rsa":
		return []x509.SignatureAlgorithm{x509.SHA256WithRSA, x509.SHA384WithRSA, x509.SHA512WithRSA}[i], nil
	case algo == "ec":
		return []x509.SignatureAlgorithm{x509.ECDSAWithSHA256, x509.ECDSAWithSHA384, x509.ECDSAWithSHA512}[i], nil
	}
	return x509.PureEd25519, nil
}

// Blocks returns the DER of the PEM blocks whose type ends with label. Data that holds no PEM is taken to be DER.
func Blocks(data []byte, label string) (found [][]byte) {
	if !IsPEM(data) {
		return [][]byte{data}
	}
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		if strings.HasSuffix(block.Type, label) {
			found = append(found, block.Bytes)
		}
	}
	return found
}

// IsPEM reports whether data holds a PEM block's first line.
func IsPEM(data []byte) bool { return bytes.Contains(data, []byte("-----BEGIN ")) }

func first(data []byte, label string) []byte { return append(Blocks(data, label), nil)[0] }

// ParseCertificate reads the first certificate in data.
func ParseCertificate(data []byte) (*x509.Certificate, error) {
	return x509.ParseCertificate(first(data, "CERTIFICATE"))
}

// ParseRequest reads a signing request, and checks its signature.
func ParseRequest(data []byte) (*x509.CertificateRequest, error) {
	request, err := x509.ParseCertificateRequest(first(data, "CERTIFICATE REQUEST"))
	if err != nil {
		return nil, err
	}
	return request, request.CheckSignature()
}

// ParsePrivateKey reads a key in any of the three usual forms.
func ParsePrivateKey(data []byte) (crypto.Signer, error) {
	der := first(data, "PRIVATE KEY")
	if key, err := x509.ParsePKCS8PrivateKey(der); err == nil {
		if signer, signs := key.(crypto.Signer); signs {
			return signer, nil
		}
	}
	if key, err := x509.ParsePKCS1PrivateKey(der); err == nil {
		return key, nil
	}
	if key, err := x509.ParseECPrivateKey(der); err == nil {
		return key, nil
	}
	return nil, errors.New("it is not an RSA, EC or Ed25519 private key in PKCS #8, or unencrypted in an older form")
}

// ParsePublicKey reads a public key, or takes one from a certificate or a private key.
func ParsePublicKey(data []byte) (crypto.PublicKey, error) {
	if certificate, err := ParseCertificate(data); err == nil {
		return certificate.PublicKey, nil
	}
	if key, err := ParsePrivateKey(data); err == nil {
		return key.Public(), nil
	}
	return x509.ParsePKIXPublicKey(first(data, "PUBLIC KEY"))
}

// SameKey reports whether two public keys are one.
func SameKey(a, b crypto.PublicKey) bool {
	key, ok := a.(interface{ Equal(crypto.PublicKey) bool })
	return ok && key.Equal(b)
}

// Load parses what an argument gives: PEM text, or the absolute path of a file.
func Load[T any](view *files.FS, given string, parse func([]byte) (T, error)) (parsed T, err error) {
	data, name := []byte(given), "the PEM text"
	if !IsPEM(data) {
		if !filepath.IsAbs(given) {
			return parsed, errors.New("a key or certificate must be PEM text, or the absolute path of a file")
		}
		if data, err = view.Read(given); err != nil {
			return parsed, err
		}
		name = given
	}
	if parsed, err = parse(data); err != nil {
		err = fmt.Errorf("%s cannot be read: %w", name, err)
	}
	return parsed, err
}
