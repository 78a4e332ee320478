package x509

import (
	"cmp"
	"crypto"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/host/certs"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/value"
)

// Subject holds the arguments that say whom a request or a certificate is for, and what it may be used for.
type Subject struct {
	Distinguished        value.Value `arg:"subject" doc:"The name: RFC 4514 text, a list such as [C=NL, CN=shop], or a mapping."`
	Digest               string      `arg:"digest" default:"sha256" doc:"sha256, sha384 or sha512."`
	PrivateKeyPassphrase string      `arg:"private_key_passphrase" doc:"Passphrase of private_key."`
	Extra                *value.Dict `arg:",extra" doc:"Parts of the name (C, ST, L, O, OU, CN...) and extensions: basicConstraints, keyUsage, extendedKeyUsage, subjectAltName, issuerAltName, subjectKeyIdentifier, authorityKeyIdentifier, crlDistributionPoints."`
}

func attributeOf(key string) string {
	if key == "Email" || key == "emailAddress" {
		return "MAIL"
	}
	return key
}

// name encodes the subject. It is nil if none is given.
func (a Subject) name() ([]byte, error) {
	var parts []string
	switch subject := a.Distinguished.(type) {
	case string:
		parts = certs.SplitName(subject)
	case *value.List:
		for _, part := range subject.Items {
			parts = append(parts, value.Str(part))
		}
	default:
		given, _ := subject.(*value.Dict)
		keys := cmp.Or(given, a.Extra).Names()
		rank := func(key string) int { return slices.Index(certs.Attributes(), attributeOf(key)) }
		slices.SortStableFunc(keys, func(a, b string) int { return rank(a) - rank(b) })
		for _, key := range keys {
			if v := cmp.Or(given, a.Extra).Get(key); v != nil && (given != nil || rank(key) >= 0) {
				parts = append(parts, key+"="+value.Str(v))
			}
		}
	}
	if parts == nil {
		return nil, nil
	}
	return certs.Name(parts)
}

// items flattens an extension that is written as text, a list or a mapping.
func items(v value.Value) (flat []string) {
	switch v := v.(type) {
	case *value.List:
		for _, item := range v.Items {
			flat = append(flat, items(item)...)
		}
	case *value.Dict:
		for key, item := range v.All() {
			if key != "critical" {
				flat = append(flat, value.Str(key)+":"+value.Str(item))
			} else if value.Truthy(item) {
				flat = append(flat, "critical")
			}
		}
	default:
		for item := range strings.SplitSeq(value.Str(v), ",") {
			if rest, critical := strings.CutPrefix(strings.TrimSpace(item), "critical "); critical {
				flat, item = append(flat, "critical"), rest
			}
			flat = append(flat, strings.TrimSpace(item))
		}
	}
	return flat
}

// extensions lays the given extensions over those of a request. None takes one away.
func (a Subject) extensions(all []pkix.Extension, parties certs.Parties) ([]pkix.Extension, error) {
	for _, name := range a.Extra.Names() {
		id := certs.ExtensionID(name)
		if id == nil {
			if !slices.Contains(certs.Attributes(), attributeOf(name)) {
				return nil, fmt.Errorf("'%s' is not an argument, a part of a name or an extension that Brine knows", name)
			}
			continue
		}
		all = slices.DeleteFunc(all, func(e pkix.Extension) bool { return e.Id.Equal(id) })
		if v := a.Extra.Get(name); v != nil {
			extension, err := certs.Extension(name, items(v), parties)
			if err != nil {
				return nil, err
			}
			all = append(all, extension)
		}
	}
	return all, nil
}

// claims are what requests and certificates both hold.
type claims struct {
	key        crypto.PublicKey
	subject    []byte
	signature  x509.SignatureAlgorithm
	extensions []pkix.Extension
}

// compare notes how what a file holds differs from c.
func (c claims) compare(held claims, digest string, changes *value.Dict) {
	if !certs.SameKey(c.key, held.key) {
		changes.Set("private_key", true)
	}
	if name := certs.NameText(c.subject); name != certs.NameText(held.subject) {
		changes.Set("subject_name", name)
	}
	if c.signature != held.signature {
		changes.Set("digest", digest)
	}
	var added, changed, removed []string
	old := map[string]pkix.Extension{}
	for _, e := range held.extensions {
		old[certs.ExtensionName(e.Id)] = e
	}
	for _, e := range c.extensions {
		name := certs.ExtensionName(e.Id)
		if was, had := old[name]; !had {
			added = append(added, name)
		} else if was.Critical != e.Critical || !certs.SameContent(was, e) {
			changed = append(changed, name)
		}
		delete(old, name)
	}
	if removed = slices.Sorted(maps.Keys(old)); len(added)+len(changed)+len(removed) > 0 {
		changes.Set("extensions", value.DictOf("added", value.Strings(added), "changed", value.Strings(changed), "removed", value.Strings(removed)))
	}
}

// Application holds the arguments that describe a signing request.
type Application struct {
	PrivateKey string `arg:"private_key,required" doc:"The key: a path or PEM text."`
	Subject
}

// Sign returns the request as DER. If old is not nil, it notes how that differs.
func (a Application) Sign(view *files.FS, old *x509.CertificateRequest, changes *value.Dict) ([]byte, error) {
	key, err := Load(view, a.PrivateKey, certs.Unlocking(a.PrivateKeyPassphrase))
	if err != nil {
		return nil, err
	}
	subject, nameErr := a.name()
	signature, digestErr := certs.Signature(key, a.Digest)
	extensions, extensionErr := a.extensions(nil, certs.Parties{Subject: key.Public()})
	if err = errors.Join(nameErr, digestErr, extensionErr); err != nil {
		return nil, err
	}
	if old != nil {
		claims{key.Public(), subject, signature, extensions}.compare(claims{old.PublicKey, old.RawSubject, old.SignatureAlgorithm, old.Extensions}, a.Digest, changes)
	}
	return x509.CreateCertificateRequest(rand.Reader, &x509.CertificateRequest{RawSubject: subject, SignatureAlgorithm: signature, ExtraExtensions: extensions}, key)
}
