package beacons

import (
	"cmp"
	"context"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/beacon"
	"github.com/brine-project/brine/internal/host/certs"
	"github.com/brine-project/brine/internal/value"
)

func certInfo(c beacon.Config) (beacon.Beacon, error) {
	s, err := decode[struct {
		Files []value.Value `arg:"files"`
		Days  int           `arg:"notify_days" default:"45"`
	}](c, "files")
	return beacon.Func(func(context.Context) (_ []*value.Dict, failures error) {
		found := value.NewList()
		for _, item := range s.Files {
			path, days := value.Str(item), s.Days
			if sole, ok := value.Sole(item); ok {
				path = value.Str(sole.Key)
				if own, ok := value.Child(sole.Value, "notify_days"); ok {
					days, _ = own.(int)
				}
			}
			data, readErr := os.ReadFile(path)
			certificate, err := certs.ParseCertificate(data)
			if err = cmp.Or(readErr, err); err != nil {
				failures = errors.Join(failures, fmt.Errorf("%s: %w", path, err))
			} else if days < 0 || time.Until(certificate.NotAfter).Hours()/24 < float64(days+1) {
				found.Append(describe(path, certificate))
			}
		}
		return eventIf(len(found.Items) > 0, "certificates", found), failures
	}), err
}

func describe(path string, c *x509.Certificate) *value.Dict {
	fields := value.DictOf(
		"cert_path", path, "serial_number", value.Int(c.SerialNumber), "signature_algorithm", c.SignatureAlgorithm.String(),
		"version", c.Version-1, "has_expired", time.Now().After(c.NotAfter))
	for key, at := range map[string]time.Time{"notBefore": c.NotBefore, "notAfter": c.NotAfter} {
		fields.Update(value.DictOf(key, at.UTC().Format("2006-01-02 15:04:05Z"), key+"_raw", at.UTC().Format("20060102150405Z")))
	}
	for key, name := range map[string]pkix.Name{"issuer": c.Issuer, "subject": c.Subject} {
		var parts []string
		byType := value.NewDict(len(name.Names))
		for _, part := range name.Names {
			label, _, _ := strings.Cut(pkix.RDNSequence{{part}}.String(), "=")
			parts = append(parts, fmt.Sprintf(`%s="%v"`, label, part.Value))
			byType.Set(label, fmt.Sprint(part.Value))
		}
		fields.Update(value.DictOf(key, strings.Join(parts, ","), key+"_dict", byType))
	}
	extensions := value.NewList()
	for _, extension := range c.Extensions {
		text := fmt.Sprintf("%X", extension.Value)
		if extension.Id.Equal(certs.ExtensionID("subjectAltName")) && len(c.DNSNames) > 0 {
			text = "DNS:" + strings.Join(c.DNSNames, ", DNS:")
		}
		extensions.Append(value.DictOf("ext_name", certs.ExtensionName(extension.Id), "ext_data", text))
	}
	fields.Set("extensions", extensions)
	return fields
}
