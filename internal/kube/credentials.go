package kube

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/value"
)

// credentials prove who a client is.
type credentials struct {
	profile
	transport *http.Transport

	mu     sync.Mutex
	issued issue // by the exec plugin
}

type issue struct {
	token       string
	certificate *tls.Certificate
	expiry      time.Time // zero for never
}

func newCredentials(p profile) (*credentials, error) {
	if p.user.Dict("auth-provider").Len() > 0 {
		return nil, diag.Errorf(diag.Config, p.user.Pos("auth-provider").Unquoted(), "auth-provider is not supported").WithHint("use the provider's exec plugin")
	}
	transport, err := p.transport()
	c := &credentials{profile: p, transport: transport}
	if err == nil && p.user.Dict("exec") != nil && transport.TLSClientConfig.Certificates == nil {
		transport.TLSClientConfig.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			c.mu.Lock()
			defer c.mu.Unlock()
			return cmp.Or(c.issued.certificate, new(tls.Certificate)), nil
		}
	}
	return c, err
}

// header returns those of a request. A token's file is read each time, as the kubelet renews it.
func (c *credentials) header(ctx context.Context) (http.Header, error) {
	header, token := c.impersonation(), c.user.Text("token")
	if file := c.user.Text("tokenFile"); file != "" {
		text, err := os.ReadFile(c.path(file))
		if err != nil && token == "" {
			return nil, err
		}
		token = cmp.Or(string(text), token)
	} else if token == "" && c.user.Dict("exec") != nil {
		var err error
		if token, err = c.fromPlugin(ctx); err != nil {
			return nil, err
		}
	}
	if name := c.user.Text("username"); token == "" && name != "" {
		header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(name+":"+c.user.Text("password"))))
	} else if token != "" {
		header.Set("Authorization", "Bearer "+strings.TrimSpace(token))
	}
	return header, nil
}

func (c *credentials) impersonation() http.Header {
	header, fields := http.Header{}, value.DictOf("User", c.user.Get("as"), "Uid", c.user.Get("as-uid"), "Group", c.user.Get("as-groups"))
	for key, extra := range c.user.Dict("as-user-extra").All() {
		fields.Set("Extra-"+url.QueryEscape(value.Str(key)), extra)
	}
	for _, name := range fields.Names() {
		for _, text := range value.Listed(fields.Get(name)) {
			header.Add("Impersonate-"+name, value.Str(text))
		}
	}
	return header
}

// forget drops what the plugin has issued, and reports whether there was anything.
func (c *credentials) forget() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	had := c.issued != issue{}
	c.issued = issue{}
	return had
}

func (c *credentials) fromPlugin(ctx context.Context) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.issued == (issue{}) || !c.issued.expiry.IsZero() && time.Now().After(c.issued.expiry) {
		fresh, err := c.runPlugin(ctx, c.user.Dict("exec"))
		if err != nil {
			return "", fmt.Errorf("the kubeconfig's exec plugin %s: %w", c.user.Dict("exec").Text("command"), err)
		}
		c.issued = fresh
		c.transport.CloseIdleConnections() // they show the former certificate
	}
	return c.issued.token, nil
}

func (c *credentials) runPlugin(ctx context.Context, plugin *value.Dict) (issued issue, _ error) {
	command, err := c.pluginCommand(plugin)
	if err != nil {
		return issued, err
	}
	result, err := command.Run(ctx)
	if err != nil {
		return issued, fmt.Errorf("%w. %s", err, plugin.Text("installHint"))
	}
	if result.Code != 0 {
		return issued, fmt.Errorf("it ended with status %d: %s", result.Code, strings.TrimSpace(result.Stderr))
	}
	parsed, _ := json.Load(result.Stdout, nil) // its error might quote the token
	status := AsDict(parsed).Dict("status")
	issued.token = status.Text("token")
	issued.expiry, _ = time.Parse(time.RFC3339, status.Text("expirationTimestamp")) // without one, it lasts until it is refused
	if certificate := status.Text("clientCertificateData"); certificate != "" {
		pair, err := tls.X509KeyPair([]byte(certificate), []byte(status.Text("clientKeyData")))
		issued.certificate = &pair
		return issued, err
	}
	if issued.token == "" {
		return issued, errors.New("it printed no ExecCredential with a token or a certificate")
	}
	return issued, nil
}

func (c *credentials) pluginCommand(plugin *value.Dict) (proc.Command, error) {
	command := proc.Command{Args: []string{plugin.Text("command")}, Timeout: requestTimeout}
	if plugin.Text("interactiveMode") == "Always" {
		return command, errors.New("it needs a terminal, which a minion has not")
	}
	if strings.ContainsRune(command.Args[0], os.PathSeparator) {
		command.Args[0] = c.path(command.Args[0])
	}
	for _, arg := range value.Listed(plugin.Get("args")) {
		command.Args = append(command.Args, value.Str(arg))
	}
	for _, variable := range value.Listed(plugin.Get("env")) {
		command.Env = append(command.Env, AsDict(variable).Text("name")+"="+value.Str(AsDict(variable).Get("value")))
	}
	spec := value.DictOf("interactive", false)
	if plugin.Get("provideClusterInfo") == true {
		spec.Set("cluster", c.clusterInfo())
	}
	info, err := json.Dump(value.DictOf("apiVersion", plugin.Get("apiVersion"), "kind", "ExecCredential", "spec", spec), json.Style{})
	command.Env = append(command.Env, "KUBERNETES_EXEC_INFO="+info)
	return command, err
}

func (c *credentials) clusterInfo() *value.Dict {
	info := c.cluster.Clone()
	if authority, _ := c.content(c.cluster, "certificate-authority"); authority != nil { // the transport has been made of it
		info.Set("certificate-authority-data", base64.StdEncoding.EncodeToString(authority))
	}
	for _, extension := range value.Listed(info.Get("extensions")) {
		if AsDict(extension).Text("name") == "client.authentication.k8s.io/exec" {
			info.Set("config", AsDict(extension).Get("extension"))
		}
	}
	info.Delete("certificate-authority")
	info.Delete("extensions")
	return info
}
