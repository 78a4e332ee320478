package remote

import (
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

// Options say which console a master dials, and how it knows that one.
type Options struct {
	URL string `arg:"url,required"`
	// CA and Fingerprints each take the place of the system's roots.
	CA           string   `arg:"ca_file"`
	Fingerprints []string `arg:"fingerprint"`

	tls *tls.Config
}

// OptionNames returns the keys that ReadOptions reads. It passes over any other.
func OptionNames() []string { return bind.SignatureOf[Options]().Names() }

// ReadOptions reads the mapping under a master's key console.
func ReadOptions(settings *value.Dict) (o Options, err error) {
	if err := bind.Decode(settings, &o); err != nil {
		return o, err
	}
	refuse := func(option, rule string, args ...any) (Options, error) {
		return o, diag.Errorf(diag.Config, settings.Pos(option), "the console's option "+option+" "+rule, args...)
	}
	o.URL, o.tls = strings.TrimSuffix(o.URL, "/"), &tls.Config{MinVersion: tls.VersionTLS12}
	u, err := url.Parse(o.URL)
	switch {
	case err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Host == "" || o.URL != u.Scheme+"://"+u.Host:
		return refuse("url", "must have a scheme and a host and no path, such as https://salt.example.com")
	case u.Scheme == "http" && !isLoopback(u.Hostname()):
		return refuse("url", "must begin with https://, except on loopback: whoever could answer in the console's place would command every minion")
	case u.Scheme == "http" && (o.CA != "" || len(o.Fingerprints) > 0):
		return refuse("url", "must begin with https:// for ca_file or fingerprint to be of use")
	case o.CA != "" && len(o.Fingerprints) > 0:
		return refuse("fingerprint", "takes the place of ca_file: give one of them")
	case slices.ContainsFunc(o.Fingerprints, func(text string) bool { return pinOf(text) == nil }):
		return refuse("fingerprint", "must be a certificate's SHA-256, as `openssl x509 -noout -fingerprint -sha256` prints it")
	case len(o.Fingerprints) > 0:
		o.tls.InsecureSkipVerify, o.tls.VerifyConnection = true, o.checkPin
	case o.CA != "":
		text, err := os.ReadFile(o.CA)
		if err != nil {
			return refuse("ca_file", "cannot be read: %v", err)
		}
		if o.tls.RootCAs = x509.NewCertPool(); !o.tls.RootCAs.AppendCertsFromPEM(text) {
			return refuse("ca_file", "names %s, which has no certificate in PEM form", o.CA)
		}
	}
	return o, nil
}

func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && ip.IsLoopback()
}

// pinOf returns nil for text that is no fingerprint.
func pinOf(text string) []byte {
	pin, err := hex.DecodeString(strings.ReplaceAll(text, ":", ""))
	if err != nil || len(pin) != sha256.Size {
		return nil
	}
	return pin
}

func (o Options) checkPin(state tls.ConnectionState) error {
	sum := sha256.Sum256(state.PeerCertificates[0].Raw)
	if slices.ContainsFunc(o.Fingerprints, func(text string) bool { return slices.Equal(pinOf(text), sum[:]) }) {
		return nil
	}
	return fmt.Errorf("the console's certificate has the fingerprint %s, which the option fingerprint does not list", strings.ReplaceAll(fmt.Sprintf("% X", sum), " ", ":"))
}
