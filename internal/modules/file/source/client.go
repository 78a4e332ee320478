package source

import (
	"crypto/tls"
	"net/http"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/value"
)

// WebClient returns a client with the minion's proxy and time limits, and the given TLS settings.
func WebClient(opts *value.Dict, settings *tls.Config) (*http.Client, error) {
	var options webOptions
	err := bind.Decode(opts, &options)
	client := options.client(false)
	if transport, ok := client.Transport.(*http.Transport); ok {
		transport.TLSClientConfig, transport.DisableCompression = settings, false
	}
	return client, err
}
