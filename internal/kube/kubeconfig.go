package kube

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/host/scope"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

// serviceAccount is where the kubelet gives a pod its login.
const serviceAccount = "/var/run/secrets/kubernetes.io/serviceaccount"

// A Login says how to reach a cluster. Without a kubeconfig, it is the service account of the pod that Brine runs in.
type Login struct {
	Kubeconfig string `arg:"kubeconfig,keyword" doc:"A kubeconfig file. By default, the setting kubernetes.kubeconfig."`
	Data       string `arg:"kubeconfig_data,keyword" doc:"A kubeconfig in base64. By default, the setting kubernetes.kubeconfig-data."`
	Context    string `arg:"context,keyword" doc:"Its context. By default, the setting kubernetes.context, or else its current one."`
}

// A profile is one context of a kubeconfig.
type profile struct {
	cluster, user *value.Dict
	namespace     string
	dir           string // that relative paths start from
}

func (l Login) profile(ctx context.Context) (profile, error) {
	switch {
	case l.Data != "":
		text, err := decode(l.Data)
		if err != nil {
			return profile{}, errors.New("kubeconfig_data must be a kubeconfig in base64")
		}
		return readKubeconfig("kubeconfig_data", text, l.Context, "/")
	case l.Kubeconfig != "":
		text, err := os.ReadFile(l.Kubeconfig)
		if err != nil {
			return profile{}, fmt.Errorf("cannot read the kubeconfig: %w", err)
		}
		path, _ := filepath.Abs(l.Kubeconfig) // it has just been read
		return readKubeconfig(l.Kubeconfig, text, l.Context, filepath.Dir(path))
	}
	host, _ := scope.Of(ctx).Env.Lookup("KUBERNETES_SERVICE_HOST")
	port, _ := scope.Of(ctx).Env.Lookup("KUBERNETES_SERVICE_PORT")
	if host == "" || l.Context != "" {
		return profile{}, errors.New("there is no login for Kubernetes: set kubernetes.kubeconfig, or run in a pod that has a service account")
	}
	namespace, err := os.ReadFile(serviceAccount + "/namespace")
	return profile{
		cluster: value.DictOf("server", "https://"+net.JoinHostPort(host, cmp.Or(port, "443")), "certificate-authority", "ca.crt"),
		user:    value.DictOf("tokenFile", "token"), namespace: strings.TrimSpace(string(namespace)), dir: serviceAccount,
	}, err
}

func decode(text string) ([]byte, error) {
	return base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), ""))
}

func readKubeconfig(name string, text []byte, contextName, dir string) (profile, error) {
	source, err := diag.NewSource(name, text)
	if err != nil {
		return profile{}, Unquoted(err)
	}
	data, err := yaml.LoadPlain(source.Text, source, yaml.Limits{})
	if err != nil {
		return profile{}, Unquoted(err)
	}
	config := AsDict(data)
	named := func(kind, wanted string) (*value.Dict, error) {
		var names []string
		for _, entry := range value.Listed(config.Get(kind + "s")) {
			if names = append(names, value.Str(AsDict(entry).Get("name"))); names[len(names)-1] == wanted {
				return AsDict(entry).Dict(kind), nil
			}
		}
		return nil, diag.Errorf(diag.Config, diag.Pos{Source: source}.Unquoted(), "the kubeconfig has no %s '%s'", kind, wanted).
			WithHint("its %ss are: %s", kind, cmp.Or(strings.Join(names, ", "), "none"))
	}
	chosen, err := named("context", cmp.Or(contextName, config.Text("current-context")))
	if err != nil {
		return profile{}, err
	}
	p := profile{namespace: chosen.Text("namespace"), dir: dir}
	if p.cluster, err = named("cluster", value.Str(chosen.Get("cluster"))); err == nil && value.Truthy(chosen.Get("user")) {
		p.user, err = named("user", value.Str(chosen.Get("user")))
	}
	return p, err
}

// Unquoted keeps the line at fault out of an error, as it may hold a secret.
func Unquoted(err error) error {
	placed, ok := errors.AsType[*diag.Error](err)
	if !ok {
		return err
	}
	bare := *placed
	bare.Pos = bare.Pos.Unquoted()
	return &bare
}

func (p profile) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(p.dir, name)
}

// content returns what an entry gives as KEY-data, or in the file KEY, or nil.
func (p profile) content(entry *value.Dict, key string) ([]byte, error) {
	if text := entry.Text(key + "-data"); text != "" {
		data, err := decode(text)
		if err != nil {
			return nil, diag.Errorf(diag.Config, entry.Pos(key+"-data").Unquoted(), "%s-data is not base64", key)
		}
		return data, nil
	}
	if entry.Text(key) == "" {
		return nil, nil
	}
	return os.ReadFile(p.path(entry.Text(key)))
}

func (p profile) transport() (*http.Transport, error) {
	settings := &tls.Config{ServerName: p.cluster.Text("tls-server-name"), InsecureSkipVerify: p.cluster.Get("insecure-skip-tls-verify") == true}
	authority, authorityErr := p.content(p.cluster, "certificate-authority")
	certificate, certificateErr := p.content(p.user, "client-certificate")
	key, keyErr := p.content(p.user, "client-key")
	if err := errors.Join(authorityErr, certificateErr, keyErr); err != nil {
		return nil, err
	}
	if authority != nil {
		if settings.RootCAs = x509.NewCertPool(); !settings.RootCAs.AppendCertsFromPEM(authority) {
			return nil, errors.New("the kubeconfig's certificate-authority holds no certificate in PEM")
		}
	}
	if certificate != nil || key != nil {
		pair, err := tls.X509KeyPair(certificate, key)
		if err != nil {
			return nil, fmt.Errorf("the kubeconfig's client-certificate and client-key: %w", err)
		}
		settings.Certificates = []tls.Certificate{pair}
	}
	transport := &http.Transport{TLSClientConfig: settings, Proxy: http.ProxyFromEnvironment, TLSHandshakeTimeout: requestTimeout, IdleConnTimeout: requestTimeout}
	if proxy := p.cluster.Text("proxy-url"); proxy != "" {
		address, err := url.Parse(proxy)
		if err != nil {
			return nil, diag.Errorf(diag.Config, p.cluster.Pos("proxy-url").Unquoted(), "proxy-url is no URL")
		}
		transport.Proxy = http.ProxyURL(address)
	}
	return transport, nil
}
