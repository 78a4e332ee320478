package x509

import (
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/md5" //nolint:gosec // fingerprints
	"crypto/rsa"
	"crypto/sha1" //nolint:gosec // fingerprints
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/certs"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/value"
)

func pairs(data []byte) string { return strings.ReplaceAll(fmt.Sprintf("% X", data), " ", ":") }

func describeKey(public crypto.PublicKey) *value.Dict {
	switch key := public.(type) {
	case *rsa.PublicKey:
		return value.DictOf("key_size", key.N.BitLen(), "key_type", "rsa")
	case *ecdsa.PublicKey:
		return value.DictOf("key_size", key.Params().BitSize, "key_type", "ec")
	}
	return value.DictOf("key_size", nil, "key_type", "ed25519")
}

// describeName gives a name's parts, its hash and its text, under keys that begin with role.
func describeName(role string, name pkix.Name, encoded []byte) *value.Dict {
	parts := &value.Dict{}
	for _, attribute := range certs.Attributes() {
		for _, part := range name.Names {
			if part.Type.Equal(certs.AttributeID(attribute)) && !parts.Has(attribute) {
				parts.Set(attribute, fmt.Sprint(part.Value))
			}
		}
	}
	sum := sha1.Sum(encoded) //nolint:gosec // as above
	slices.Reverse(sum[:4])
	return value.DictOf(role, parts, role+"_hash", pairs(sum[:4]), role+"_str", certs.NameText(encoded))
}

func alternativeNames(c *x509.Certificate) (names []string) {
	for _, name := range c.DNSNames {
		names = append(names, "DNS:"+name)
	}
	for _, address := range c.IPAddresses {
		names = append(names, "IP:"+address.String())
	}
	for _, address := range c.EmailAddresses {
		names = append(names, "mail:"+address)
	}
	for _, uri := range c.URIs {
		names = append(names, "URI:"+uri.String())
	}
	return names
}

func purposes(ids []asn1.ObjectIdentifier) (names []string) {
	for _, id := range ids {
		names = append(names, certs.PurposeName(id))
	}
	return names
}

// describeExtension gives the content of the commonest extensions, and of any other its bytes.
func describeExtension(e pkix.Extension, c *x509.Certificate) *value.Dict {
	switch certs.ExtensionName(e.Id) {
	case "subjectAltName":
		return value.DictOf("value", value.Strings(alternativeNames(c)))
	case "basicConstraints":
		var limits struct {
			CA      bool `asn1:"optional"`
			PathLen int  `asn1:"optional,default:-1"`
		}
		if _, err := asn1.Unmarshal(e.Value, &limits); err == nil && limits.PathLen < 0 {
			return value.DictOf("ca", limits.CA, "pathlen", nil)
		} else if err == nil {
			return value.DictOf("ca", limits.CA, "pathlen", limits.PathLen)
		}
	case "keyUsage":
		var bits asn1.BitString
		if _, err := asn1.Unmarshal(e.Value, &bits); err == nil {
			usages := &value.Dict{}
			for i, name := range certs.KeyUsages() {
				usages.Set(name, bits.At(i) == 1)
			}
			return usages
		}
	case "subjectKeyIdentifier":
		var id []byte
		if _, err := asn1.Unmarshal(e.Value, &id); err == nil {
			return value.DictOf("value", pairs(id))
		}
	case "authorityKeyIdentifier":
		return value.DictOf("keyid", pairs(c.AuthorityKeyId))
	case "extendedKeyUsage":
		var ids []asn1.ObjectIdentifier
		if _, err := asn1.Unmarshal(e.Value, &ids); err == nil {
			return value.DictOf("value", value.Strings(purposes(ids)))
		}
	}
	return value.DictOf("value", pairs(e.Value))
}

// describeClaims gives what certificates and requests both hold.
func describeClaims(c *x509.Certificate) *value.Dict {
	described, extensions := describeKey(c.PublicKey), &value.Dict{}
	for _, e := range c.Extensions {
		content := value.DictOf("critical", e.Critical)
		content.Update(describeExtension(e, c))
		extensions.Set(certs.ExtensionName(e.Id), content)
	}
	described.Update(describeName("subject", c.Subject, c.RawSubject))
	described.Set("extensions", extensions)
	return described
}

// Describe reads a certificate, from a path or PEM text, into Salt's shape.
func Describe(view *files.FS, given string) (*value.Dict, error) {
	c, err := Load(view, given, certs.ParseCertificate)
	if err != nil {
		return nil, err
	}
	short, shorter, long := sha1.Sum(c.Raw), md5.Sum(c.Raw), sha256.Sum256(c.Raw) //nolint:gosec // as above
	described, algorithm := describeClaims(c), c.SignatureAlgorithm.String()
	if digest, isRSA := strings.CutSuffix(algorithm, "-RSA"); isRSA {
		algorithm = strings.ToLower(digest) + "WithRSAEncryption"
	}
	described.Update(describeName("issuer", c.Issuer, c.RawIssuer))
	described.Update(value.DictOf(
		"version", c.Version, "serial_number", pairs(c.SerialNumber.Bytes()),
		"fingerprints", value.DictOf("sha1", pairs(short[:]), "sha256", pairs(long[:]), "md5", pairs(shorter[:])),
		"not_before", c.NotBefore.Format(time.DateTime), "not_after", c.NotAfter.Format(time.DateTime),
		"public_key", string(Encode("pem", "PUBLIC KEY", c.RawSubjectPublicKeyInfo)),
		"signature_algorithm", strings.NewReplacer("ECDSA-", "ecdsa-with-", "Ed25519", "ed25519").Replace(algorithm),
	))
	return described, nil
}

type certificateArgs struct {
	Certificate string `arg:"certificate,required" doc:"A path or PEM text."`
}

func (m module) readCertificate(_ context.Context, _ *fn.Job, a certificateArgs) (*value.Dict, error) {
	return Describe(m.fs, a.Certificate)
}

type requestArgs struct {
	Request string `arg:"csr,required" doc:"A path or PEM text."`
}

func (m module) readRequest(_ context.Context, _ *fn.Job, a requestArgs) (*value.Dict, error) {
	r, err := Load(m.fs, a.Request, certs.ParseRequest)
	if err != nil {
		return nil, err
	}
	return describeClaims(&x509.Certificate{
		PublicKey: r.PublicKey, Subject: r.Subject, RawSubject: r.RawSubject, Extensions: r.Extensions,
		DNSNames: r.DNSNames, IPAddresses: r.IPAddresses, EmailAddresses: r.EmailAddresses, URIs: r.URIs,
	}), nil
}
