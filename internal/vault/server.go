package vault

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/value"
)

const (
	patience = 30 * time.Second
	// largestReply is Vault's own default limit on a request.
	largestReply = 32 << 20
)

// Vault's two answers that are no fault of the server.
var (
	ErrNotFound = errors.New("it does not exist")
	ErrDenied   = errors.New("permission denied")
)

// server is one Vault.
type server struct {
	url, namespace string
	client         *http.Client
}

func newServer(address, namespace string, verify value.Value) (*server, error) {
	client, err := HTTPClient(verify)
	if err != nil {
		return nil, err
	}
	return &server{strings.TrimRight(address, "/"), namespace, &http.Client{Transport: client.Transport, CheckRedirect: checkRedirect}}, nil
}

// checkRedirect lets a standby send us to the active node, but not with the token in the clear.
func checkRedirect(next *http.Request, earlier []*http.Request) error {
	const mostRedirects = 3
	switch {
	case earlier[0].URL.Scheme == "https" && next.URL.Scheme != "https":
		return errors.New("it redirects from HTTPS to plain HTTP; give its api_addr the scheme https")
	case len(earlier) > mostRedirects:
		return errors.New("it redirects again and again")
	}
	return nil
}

// HTTPClient checks servers as a setting `verify` says: not at all for False,
// against the authorities in a PEM text or file, or else against the system's.
func HTTPClient(verify value.Value) (*http.Client, error) {
	authorities, _ := verify.(string)
	config := &tls.Config{InsecureSkipVerify: verify == false} //nolint:gosec // the user's choice
	if authorities != "" && authorities != "default" {
		pem := []byte(authorities)
		if !strings.HasPrefix(authorities, "-----BEGIN") {
			var err error
			if pem, err = os.ReadFile(authorities); err != nil {
				return nil, fmt.Errorf("verify: %w", err)
			}
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, errors.New("verify must be True, False, or certificates in PEM form")
		}
	} else if verify != false {
		return http.DefaultClient, nil
	}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, IdleConnTimeout: 5 * time.Second}
	return &http.Client{Transport: transport}, nil
}

// call returns nil for a reply without a body.
func (s *server) call(ctx context.Context, token, method, path string, body *value.Dict) (*value.Dict, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	request, err := s.request(ctx, token, method, path, body)
	if err != nil {
		return nil, err
	}
	response, err := s.client.Do(request)
	if err != nil {
		return nil, fmt.Errorf("cannot reach Vault: %w", err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, largestReply))
	if err != nil || response.StatusCode == http.StatusNoContent {
		return nil, err
	}
	parsed, _ := json.Load(string(text), nil) // its error would quote the reply
	reply, _ := parsed.(*value.Dict)
	switch {
	case reply == nil:
		return nil, fmt.Errorf("%s answered %s, and not as Vault does", s.url, response.Status)
	case response.StatusCode == http.StatusOK:
		return reply, nil
	case response.StatusCode == http.StatusNotFound:
		err = ErrNotFound
	case response.StatusCode == http.StatusForbidden:
		err = ErrDenied
	default:
		err = fmt.Errorf("%s: %s", response.Status, value.Str(reply.Get("errors")))
	}
	return nil, fmt.Errorf("%s in Vault: %w", path, err)
}

func (s *server) request(ctx context.Context, token, method, path string, body *value.Dict) (*http.Request, error) {
	if slices.Contains(strings.Split(path, "/"), "..") {
		return nil, fmt.Errorf("'%s' is no path in Vault", path)
	}
	var text string
	if body != nil {
		var err error
		if text, err = json.Dump(body, json.Style{}); err != nil {
			return nil, err
		}
	}
	path, query, _ := strings.Cut(path, "?")
	address := url.URL{Path: "/v1/" + path, RawQuery: query}
	request, err := http.NewRequestWithContext(ctx, method, s.url+address.String(), strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	for name, text := range map[string]string{"X-Vault-Token": token, "X-Vault-Namespace": s.namespace, "X-Vault-Request": "true"} {
		if text != "" {
			request.Header.Set(name, text)
		}
	}
	return request, nil
}
