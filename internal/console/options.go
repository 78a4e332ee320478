package console

import (
	"net"
	"net/url"
	"time"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

// Options are the console's own, however it runs.
type Options struct {
	Listen string `arg:"listen"`
	// PublicURL is where browsers find the console, when a proxy stands before it.
	PublicURL string `arg:"public_url"`
	// TLS is nil for the default: on, unless it listens on loopback and has no certificate.
	TLS             *bool         `arg:"tls"`
	Certificate     string        `arg:"tls_cert"`
	Key             string        `arg:"tls_key"`
	KeepDays        float64       `arg:"keep_days" default:"30"`
	KeepChangesDays float64       `arg:"keep_changes_days"`
	SessionLife     time.Duration `arg:"session_seconds" default:"43200"`
	JobTimeout      time.Duration `arg:"job_timeout" default:"21600"`
	CABundle        string        `arg:"ca_bundle"`
	LDAP            *value.Dict   `arg:"ldap"`
	OIDC            *value.Dict   `arg:"oidc"`
}

// OptionNames returns the keys that ReadOptions reads. It passes over any other.
func OptionNames() []string { return bind.SignatureOf[Options]().Names() }

// ReadOptions reads the mapping under a master's key console, or the central console's file.
func ReadOptions(settings *value.Dict) (o Options, err error) {
	if err := bind.Decode(settings, &o); err != nil {
		return o, err
	}
	refuse := func(option, rule string) (Options, error) {
		return o, diag.Errorf(diag.Config, settings.Pos(option), "the console's option %s %s", option, rule)
	}
	_, _, badAddress := net.SplitHostPort(o.Listen)
	switch {
	case o.Listen != "" && badAddress != nil:
		return refuse("listen", "must be HOST:PORT, such as 0.0.0.0:8443")
	case o.PublicURL != "" && !isOrigin(o.PublicURL):
		return refuse("public_url", "must have a scheme and a host and no path, such as https://salt.example.com")
	case (o.Certificate == "") != (o.Key == ""):
		return refuse("tls_cert", "and tls_key must be given together")
	case o.Certificate != "" && o.TLS != nil && !*o.TLS:
		return refuse("tls_cert", "has no use with tls: false")
	case !(o.KeepDays >= 0 && o.KeepDays <= 36500):
		return refuse("keep_days", "must be at most 36500, or 0 to keep everything")
	case !(o.KeepChangesDays >= 0 && o.KeepChangesDays <= 36500):
		return refuse("keep_changes_days", "must be at most 36500, or 0 to keep everything")
	case o.SessionLife <= 0:
		return refuse("session_seconds", "must be above 0")
	case o.JobTimeout <= 0:
		return refuse("job_timeout", "must be above 0")
	case o.OIDC != nil && o.PublicURL == "":
		return refuse("oidc", "needs public_url, to which the provider sends users back")
	}
	return o, nil
}

func days(n float64) time.Duration { return time.Duration(n * float64(24*time.Hour)) }

func isOrigin(text string) bool {
	u, err := url.Parse(text)
	return err == nil && (u.Scheme == "https" || u.Scheme == "http") && u.Host != "" && text == u.Scheme+"://"+u.Host
}

func (o Options) usesTLS(address net.Addr) bool {
	if o.TLS != nil {
		return *o.TLS
	}
	tcp, ok := address.(*net.TCPAddr)
	return o.Certificate != "" || !ok || !tcp.IP.IsLoopback()
}
