package certs

import (
	"bytes"
	"crypto"
	"crypto/sha1"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
)

// Parties are what some extensions are made from.
type Parties struct {
	Subject, Issuer crypto.PublicKey
	IssuerKeyID     []byte // from the issuer's certificate, if that has one
}

// extensionNames returns the extensions that can be made, by the last number of their id under 2.5.29.
func extensionNames() map[int]string {
	return map[int]string{
		14: "subjectKeyIdentifier", 15: "keyUsage", 17: "subjectAltName", 18: "issuerAltName",
		19: "basicConstraints", 31: "crlDistributionPoints", 35: "authorityKeyIdentifier", 37: "extendedKeyUsage",
	}
}

// ExtensionID returns the id of an extension that can be made, or nil.
func ExtensionID(name string) asn1.ObjectIdentifier {
	for arc, known := range extensionNames() {
		if known == name {
			return asn1.ObjectIdentifier{2, 5, 29, arc}
		}
	}
	return nil
}

// ExtensionName names an extension, by its id if need be.
func ExtensionName(id asn1.ObjectIdentifier) string {
	if name := extensionNames()[id[len(id)-1]]; id.Equal(ExtensionID(name)) {
		return name
	}
	return id.String()
}

// Extension encodes an extension from its items, such as "critical" and "DNS:example.com".
func Extension(name string, items []string, parties Parties) (extension pkix.Extension, err error) {
	extension = pkix.Extension{Id: ExtensionID(name), Critical: slices.Contains(items, "critical")}
	items = slices.DeleteFunc(slices.Clone(items), func(item string) bool { return item == "critical" })
	var content any
	switch name {
	case "basicConstraints":
		content, err = constraints(items)
	case "keyUsage":
		content, err = keyUsage(items)
	case "extendedKeyUsage":
		content, err = each(items, purpose)
	case "subjectAltName", "issuerAltName":
		content, err = each(items, generalName)
	case "crlDistributionPoints":
		content, err = each(items, distributionPoint)
	case "subjectKeyIdentifier":
		if content, err = keyID(parties.Subject); !slices.Equal(items, []string{"hash"}) {
			content, err = hex.DecodeString(strings.ReplaceAll(strings.Join(items, ""), ":", ""))
		}
	case "authorityKeyIdentifier":
		content, err = authority(items, parties)
	}
	if err == nil {
		extension.Value, err = asn1.Marshal(content)
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", name, err)
	}
	return extension, err
}

func each[T any](items []string, parse func(string) (T, error)) (parsed []T, err error) {
	parsed = make([]T, len(items))
	for i, item := range items {
		if parsed[i], err = parse(item); err != nil {
			break
		}
	}
	return parsed, err
}

type basicConstraints struct {
	CA      bool `asn1:"optional"`
	PathLen int  `asn1:"optional,default:-1"`
}

func constraints(items []string) (basicConstraints, error) {
	c := basicConstraints{PathLen: -1}
	for _, item := range items {
		key, text, _ := strings.Cut(strings.ReplaceAll(strings.ToLower(item), " ", ""), ":")
		if n, err := strconv.Atoi(text); key == "pathlen" && err == nil && n >= 0 {
			c.PathLen = n
		} else if key == "ca" && (text == "true" || text == "false") {
			c.CA = text == "true"
		} else {
			return c, fmt.Errorf("'%s' is none of CA:true, CA:false and pathlen:N", item)
		}
	}
	return c, nil
}

// KeyUsages names the bits of keyUsage, in order.
func KeyUsages() []string {
	return []string{"digitalSignature", "nonRepudiation", "keyEncipherment", "dataEncipherment", "keyAgreement", "keyCertSign", "cRLSign", "encipherOnly", "decipherOnly"}
}

func keyUsage(items []string) (asn1.BitString, error) {
	names := KeyUsages()
	bits, length := make([]byte, 2), 0
	for _, item := range items {
		i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, item) })
		if i < 0 {
			return asn1.BitString{}, fmt.Errorf("'%s' is none of %s", item, strings.Join(names, ", "))
		}
		bits[i/8] |= 0x80 >> (i % 8)
		length = max(length, i+1)
	}
	return asn1.BitString{Bytes: bits[:(length+7)/8], BitLength: length}, nil
}

// purposes returns the ids of the extended key usages that have names.
func purposes() map[string]asn1.ObjectIdentifier {
	id := func(arc int) asn1.ObjectIdentifier { return asn1.ObjectIdentifier{1, 3, 6, 1, 5, 5, 7, 3, arc} }
	return map[string]asn1.ObjectIdentifier{"serverAuth": id(1), "clientAuth": id(2), "codeSigning": id(3), "emailProtection": id(4), "timeStamping": id(8), "OCSPSigning": id(9)}
}

// PurposeName names an extended key usage, by its id if need be.
func PurposeName(id asn1.ObjectIdentifier) string {
	for name, known := range purposes() {
		if known.Equal(id) {
			return name
		}
	}
	return id.String()
}

func purpose(item string) (asn1.ObjectIdentifier, error) {
	if id, known := purposes()[item]; known {
		return id, nil
	}
	id, err := each(strings.Split(item, "."), strconv.Atoi)
	if err != nil {
		return nil, fmt.Errorf("'%s' is neither a purpose such as serverAuth nor an id such as 1.3.6.1.5.5.7.3.1", item)
	}
	return id, nil
}

func generalName(item string) (asn1.RawValue, error) {
	kind, text, _ := strings.Cut(item, ":")
	kind, text = strings.ToLower(kind), strings.TrimSpace(text)
	name := asn1.RawValue{Class: asn1.ClassContextSpecific, Tag: map[string]int{"email": 1, "dns": 2, "uri": 6, "ip": 7, "ip address": 7}[kind], Bytes: []byte(text)}
	if address := net.ParseIP(text); name.Tag == 7 {
		if name.Bytes = address.To4(); name.Bytes == nil {
			name.Bytes = address
		}
	}
	if name.Tag == 0 || len(name.Bytes) == 0 || strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return name, fmt.Errorf("'%s' is not DNS:, IP:, URI: or email: followed by such a name in ASCII", item)
	}
	return name, nil
}

type crlPoint struct {
	Name struct {
		Full []asn1.RawValue `asn1:"tag:0"`
	} `asn1:"tag:0"`
}

func distributionPoint(item string) (point crlPoint, err error) {
	point.Name.Full, err = each([]string{item}, generalName)
	return point, err
}

// keyID is the first method of RFC 5280, section 4.2.1.2.
func keyID(key crypto.PublicKey) ([]byte, error) {
	var info struct {
		Algorithm pkix.AlgorithmIdentifier
		Key       asn1.BitString
	}
	der, err := x509.MarshalPKIXPublicKey(key)
	if err == nil {
		_, err = asn1.Unmarshal(der, &info)
	}
	sum := sha1.Sum(info.Key.Bytes)
	return sum[:], err
}

type authorityKey struct {
	ID []byte `asn1:"tag:0"`
}

func authority(items []string, parties Parties) (key authorityKey, err error) {
	if parties.Issuer == nil || !slices.ContainsFunc(items, func(item string) bool { return strings.HasPrefix(item, "keyid") }) {
		return key, errors.New("it needs keyid, and belongs only in a certificate")
	}
	if key.ID = parties.IssuerKeyID; key.ID == nil {
		key.ID, err = keyID(parties.Issuer)
	}
	return key, err
}

// SameContent reports whether two extensions of one kind say the same. Of an
// authority's identifiers the key's alone counts, as others may come with it.
func SameContent(a, b pkix.Extension) bool {
	if ExtensionName(a.Id) != "authorityKeyIdentifier" {
		return bytes.Equal(a.Value, b.Value)
	}
	var first, second authorityKey
	_, firstErr := asn1.Unmarshal(a.Value, &first)
	_, secondErr := asn1.Unmarshal(b.Value, &second)
	return firstErr == nil && secondErr == nil && bytes.Equal(first.ID, second.ID)
}
