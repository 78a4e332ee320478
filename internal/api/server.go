// Package api is salt-api: the routes of Salt's rest_cherrypy. It decides no permission itself.
// Every command goes to the master through package client, under its user's own credentials.
package api

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/transport"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

const (
	maxHeaderSize = 64 << 10
	idleTimeout   = 2 * time.Minute
	// farewell is how long replies that are under way have, once the server is told to stop.
	farewell = 2 * time.Second
)

// A Server is the API, listening.
type Server struct {
	options
	opts *value.Dict
	// master holds the master's secret. Only to read events is it used without As.
	master   *client.Client
	ssh      SSH
	sessions sessions
	origins  *http.CrossOriginProtection
	limits   yaml.Limits
	counters counters

	listener net.Listener
	tls      *tls.Config
	logs
	// life outlasts a request: as in Salt, a batch goes on when its caller hangs up.
	life context.Context
}

// Listen checks the master's options and opens the port. The caller must then Serve.
func Listen(opts *value.Dict, ssh SSH, log *slog.Logger) (_ *Server, err error) {
	s := &Server{opts: opts, ssh: ssh, origins: http.NewCrossOriginProtection(), limits: yaml.LimitsFrom(opts), counters: counters{start: time.Now()}}
	if s.options, err = readOptions(opts, log); err != nil {
		return nil, err
	}
	for _, origin := range s.Origins {
		if err := s.origins.AddTrustedOrigin(origin); err != nil {
			return nil, s.faultf("trusted_origins", "trusted_origins: %v", err)
		}
	}
	if s.master, err = client.FromOptions(opts); err != nil {
		return nil, err
	}
	if s.tls, err = s.readCertificate(); err != nil {
		return nil, s.faultf("ssl_crt", "cannot use ssl_crt with ssl_key: %v", err)
	}
	if s.logs, err = openLogs(s.ownOptions, log); err != nil {
		return nil, err
	}
	address := net.JoinHostPort(s.Host, s.Port)
	if s.listener, err = net.Listen(transport.NetworkOf(address), address); err != nil {
		s.closeLogs()
		return nil, fmt.Errorf("%w: is the API already served, by salt-api or inside the master?", err)
	}
	return s, nil
}

func (o options) readCertificate() (*tls.Config, error) {
	if o.NoTLS {
		return nil, nil
	}
	var chain []byte
	var chainErr error
	if o.Chain != "" {
		chain, chainErr = os.ReadFile(o.Chain)
	}
	leaf, leafErr := os.ReadFile(o.Cert)
	key, keyErr := os.ReadFile(o.Key)
	if err := errors.Join(leafErr, keyErr, chainErr); err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(append(append(leaf, '\n'), chain...), key)
	return &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}, err
}

// Serve answers requests until ctx ends.
func (s *Server) Serve(ctx context.Context) error {
	defer s.closeLogs()
	s.life = ctx
	server := &http.Server{
		Handler: s.observe(s.guard(s.router())), TLSConfig: s.tls, BaseContext: func(net.Listener) context.Context { return ctx },
		ReadTimeout: s.Patience, IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeaderSize,
		ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelInfo),
	}
	defer server.Close()
	ended := make(chan error, 1)
	go func() {
		if s.tls != nil {
			ended <- server.ServeTLS(s.listener, "", "")
		} else {
			ended <- server.Serve(s.listener)
		}
	}()
	s.log.Info("The API is ready", "address", s.listener.Addr().String(), "tls", s.tls != nil)
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
	}
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), farewell)
	defer cancel()
	_ = server.Shutdown(last) // Close cuts off those that are too slow
	return nil
}
