package backend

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
	"strings"

	"github.com/brine-project/brine/internal/auth"
	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/value"
)

const maxReplySize = 1 << 20

// rest posts a login to a web service, whose answer may add to the user's rules.
type rest struct {
	url      string
	settings *value.Dict
	client   *http.Client
}

func newREST(opts, settings *value.Dict) (auth.Backend, error) {
	if settings.Text("^url") == "" {
		return nil, errors.New("give ^url")
	}
	client, err := WebClient(opts.Text("ca_bundle"))
	return rest{settings.Text("^url"), settings, client}, err
}

// WebClient follows no redirect: one would pass the password on, or lead to a page that says 200 to anyone.
func WebClient(caBundle string) (_ *http.Client, err error) {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{}}
	transport.TLSClientConfig.RootCAs, err = authorities(caBundle)
	return &http.Client{
		Transport: transport, Timeout: patience,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}, err
}

// authorities reads a file of certificates. Without one it returns nil, which stands for the system's.
func authorities(path string) (*x509.CertPool, error) {
	if path == "" {
		return nil, nil
	}
	text, err := os.ReadFile(path)
	pool := x509.NewCertPool()
	if err == nil && !pool.AppendCertsFromPEM(text) {
		err = fmt.Errorf("%s has no certificate in PEM form", path)
	}
	return pool, err
}

func (r rest) Check(ctx context.Context, name, password string) (auth.Account, error) {
	body, err := r.post(ctx, url.Values{"username": {name}, "password": {password}})
	if err != nil {
		return auth.Account{}, err
	}
	var rules auth.Rules
	if !strings.HasPrefix(name, "^") {
		rules = append(rules, value.Listed(r.settings.Get(name))...)
	}
	if strings.TrimSpace(body) == "" {
		return auth.Account{Rules: rules}, nil
	}
	answer, err := json.Load(body, nil)
	granted, isList := value.Sequence(answer)
	if err != nil || !isList && value.Truthy(answer) {
		return auth.Account{}, fmt.Errorf("the service must answer with nothing, or with a JSON list of rules, not %.80q", body)
	}
	return auth.Account{Rules: append(rules, granted...)}, nil
}

func (r rest) post(ctx context.Context, form url.Values) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.url, strings.NewReader(form.Encode()))
	if err != nil {
		return "", err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	reply, err := r.client.Do(request)
	if err != nil {
		return "", err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return "", auth.Unknown("the service answered %s", reply.Status)
	}
	body, err := io.ReadAll(http.MaxBytesReader(nil, reply.Body, maxReplySize))
	return string(body), err
}
