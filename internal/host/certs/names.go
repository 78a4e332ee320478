package certs

import (
	"crypto/x509/pkix"
	"encoding/asn1"
	"fmt"
	"slices"
	"strings"
)

// Attributes returns the parts that a name may have, in their usual order.
func Attributes() []string {
	return []string{"C", "ST", "L", "STREET", "O", "OU", "CN", "MAIL", "SN", "GN", "UID", "SERIALNUMBER"}
}

func attribute(kind, text string) (pkix.RelativeDistinguishedNameSET, error) {
	id, tag := asn1.ObjectIdentifier{2, 5, 4}, asn1.TagUTF8String
	switch kind = strings.ToUpper(strings.TrimSpace(kind)); kind {
	case "MAIL", "EMAIL", "EMAILADDRESS":
		id, tag = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 9, 1}, asn1.TagIA5String
	case "UID":
		id = asn1.ObjectIdentifier{0, 9, 2342, 19200300, 100, 1, 1}
	case "DC":
		id, tag = asn1.ObjectIdentifier{0, 9, 2342, 19200300, 100, 1, 25}, asn1.TagIA5String
	default:
		arc, known := map[string]int{"CN": 3, "SN": 4, "SERIALNUMBER": 5, "C": 6, "L": 7, "ST": 8, "STREET": 9, "O": 10, "OU": 11, "GN": 42}[kind]
		if !known {
			return nil, fmt.Errorf("'%s' is no part of a name; use %s or DC", kind, strings.Join(Attributes(), ", "))
		}
		if id = append(id, arc); kind == "C" || kind == "SERIALNUMBER" {
			tag = asn1.TagPrintableString
		}
	}
	return pkix.RelativeDistinguishedNameSET{{Type: id, Value: asn1.RawValue{Tag: tag, Bytes: []byte(text)}}}, nil
}

// Name encodes parts such as "CN=shop", the widest first.
func Name(parts []string) ([]byte, error) {
	var name pkix.RDNSequence
	for _, part := range parts {
		kind, text, _ := strings.Cut(part, "=")
		set, err := attribute(kind, text)
		if err != nil {
			return nil, err
		}
		name = append(name, set)
	}
	return asn1.Marshal(name)
}

// SplitName returns the parts of a name that is written as RFC 4514 has it, the widest first.
func SplitName(text string) []string {
	parts := strings.Split(strings.NewReplacer(`\\`, `\`, `\,`, "\x00", `\`, "").Replace(text), ",")
	for i, part := range parts {
		parts[i] = strings.ReplaceAll(part, "\x00", ",")
	}
	slices.Reverse(parts)
	return parts
}

// NameText writes an encoded name as RFC 4514 has it.
func NameText(encoded []byte) string {
	var name pkix.RDNSequence
	_, _ = asn1.Unmarshal(encoded, &name) // the parser of its certificate has checked it
	return name.String()
}

// AttributeID returns the identifier of a part of a name, such as CN, or nil.
func AttributeID(kind string) asn1.ObjectIdentifier {
	set, err := attribute(kind, "")
	if err != nil {
		return nil
	}
	return set[0].Type
}
