package link

import (
	"context"
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"time"

	"github.com/brine-project/brine/internal/value"
)

const (
	handshakeTimeout = 10 * time.Second
	// transferTimeout bounds the reading of a request, and the writing of its reply.
	transferTimeout = 5 * time.Minute
	// idleTimeout closes a connection without a job stream that has asked for nothing.
	idleTimeout = 10 * time.Minute
	// maxCalls bounds the requests that one connection has under way.
	maxCalls = 32
)

// A Peer is a minion that has proved to own the accepted key of its id.
type Peer struct {
	ID      string
	Key     crypto.PublicKey
	Address netip.Addr
}

// A Handler is the master behind a Server. It is called concurrently.
type Handler interface {
	// Admit refuses a peer whose key is not accepted. Its connection lasts as long as the context returned.
	Admit(peer Peer) (context.Context, error)
	// Call answers one request.
	Call(ctx context.Context, from Peer, load *value.Dict) (value.Value, error)
	// Jobs starts to serve a job stream that opened with greeting, or refuses it. heard gets each further message, and ended is called last.
	Jobs(from Peer, greeting *value.Dict, out *Stream) (heard func(*value.Dict), ended func(), err error)
}

// Limits bounds what one connection may cost.
type Limits struct {
	MessageSize int // also of all that waits on a job stream
	Waiting     int // messages on a job stream
}

// A Server is a master's end of all links.
type Server struct {
	own     tls.Certificate
	handler Handler
	limits  Limits
	log     *slog.Logger
	http    http.Server
	arrived arrivals
	queue   handshakeQueue
}

// NewServer makes a server that shows the certificate own.
func NewServer(own tls.Certificate, handler Handler, limits Limits, log *slog.Logger) *Server {
	s := &Server{own: own, handler: handler, limits: limits, log: log, arrived: arrivals{conns: make(chan net.Conn), closed: make(chan struct{})}}
	s.queue = make(handshakeQueue, handshakesAtOnce)
	s.http = http.Server{
		Handler: http.HandlerFunc(s.route), Protocols: onlyHTTP2(), IdleTimeout: idleTimeout, ReadHeaderTimeout: handshakeTimeout, MaxHeaderBytes: 8 << 10,
		HTTP2: &http.HTTP2Config{
			MaxConcurrentStreams: maxCalls, MaxReadFrameSize: 16 << 10, WriteByteTimeout: time.Minute, MaxEncoderHeaderTableSize: noHeaderTable,
		},
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	return s
}

// Serve serves the connections that Take lets in, until ctx ends. Requests under way then have grace to finish.
func (s *Server) Serve(ctx context.Context, grace time.Duration) {
	s.http.BaseContext = func(net.Listener) context.Context {
		return context.WithValue(context.WithoutCancel(ctx), stopping{}, ctx)
	}
	go func() { _ = s.http.Serve(&s.arrived) }() // it fails only by being shut down
	<-ctx.Done()
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	if s.http.Shutdown(last) != nil {
		s.http.Close()
	}
}

// stopping is the key under which a request's context has the one that Serve was given.
type stopping struct{}

// Take shakes hands with a new connection, and keeps or closes it.
func (s *Server) Take(ctx context.Context, raw net.Conn) {
	var accepted context.Context
	watched := &watchedConn{Conn: raw}
	queued := &queuedConn{Conn: watched, queue: s.queue}
	config := tlsConfig(s.own, func(certificate *x509.Certificate) (err error) {
		accepted, err = s.handler.Admit(peerOf(certificate, raw.RemoteAddr().String()))
		return err
	})
	config.GetConfigForClient = queued.awaitTurn
	secure := tls.Server(queued, config)
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	err := secure.HandshakeContext(ctx)
	queued.endTurn()
	if err == nil && secure.ConnectionState().NegotiatedProtocol != "h2" {
		err = errors.New("the peer does not speak HTTP/2")
	}
	if err == nil {
		watched.closeAfter(accepted)
		err = s.arrived.add(secure)
	}
	if err != nil {
		s.log.Info("Refused a link", "peer", raw.RemoteAddr(), "reason", err)
		watched.Close()
	}
}

func peerOf(certificate *x509.Certificate, address string) Peer {
	parsed, _ := netip.ParseAddrPort(address)
	return Peer{ID: certificate.Subject.CommonName, Key: certificate.PublicKey, Address: parsed.Addr().Unmap()}
}

func (s *Server) route(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", contentType)
	from := peerOf(r.TLS.PeerCertificates[0], r.RemoteAddr)
	switch r.URL.Path {
	case callPath:
		writeStatus(w, http.TrailerPrefix, s.call(w, r, from))
	case jobsPath:
		s.jobs(w, r, from)
	default:
		writeStatus(w, http.TrailerPrefix, &Status{Unimplemented, "the link has no such method"})
	}
}

// first reads the message with which a request must open.
func (s *Server) first(w http.ResponseWriter, r *http.Request) (*value.Dict, error) {
	control := http.NewResponseController(w) // over HTTP/2, setting a deadline cannot fail
	_ = control.SetReadDeadline(time.Now().Add(transferTimeout))
	defer func() { _ = control.SetReadDeadline(time.Time{}) }()
	return readDict(r.Body, s.limits.MessageSize)
}

func (s *Server) call(w http.ResponseWriter, r *http.Request, from Peer) error {
	load, err := s.first(w, r)
	if err != nil {
		return err
	}
	reply, err := s.handler.Call(r.Context(), from, load)
	if err != nil {
		return err
	}
	frame, err := Frame(reply, s.limits.MessageSize)
	if err != nil {
		return err
	}
	if strings.Contains(r.Header.Get("Grpc-Accept-Encoding"), "gzip") {
		w.Header().Set("Grpc-Encoding", "gzip")
		frame = compressed(frame)
	}
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(transferTimeout))
	_, err = w.Write(frame)
	return err
}

func (s *Server) jobs(w http.ResponseWriter, r *http.Request, from Peer) {
	greeting, err := s.first(w, r)
	if err != nil {
		writeStatus(w, "", err)
		return
	}
	out := newStream(r.Context(), w, s.limits)
	defer out.finish()
	server, _ := r.Context().Value(stopping{}).(context.Context)
	defer context.AfterFunc(server, func() { out.Close(errors.New("the master is stopping")) })()
	heard, ended, err := s.handler.Jobs(from, greeting, out)
	if err != nil {
		writeStatus(w, "", err)
		return
	}
	w.Header().Set(inBandHeader, "1")
	var reader, calls sync.WaitGroup
	defer calls.Wait()
	reader.Go(func() { out.Close(s.listen(r, from, out, heard, &calls)) })
	err = out.drain()
	r.Body.Close()
	reader.Wait()
	ended()
	writeStatus(w, http.TrailerPrefix, err)
}

// listen reads a job stream until that fails.
func (s *Server) listen(r *http.Request, from Peer, out *Stream, heard func(*value.Dict), calls *sync.WaitGroup) error {
	underWay := make(chan struct{}, maxCalls)
	for {
		message, err := readDict(r.Body, s.limits.MessageSize)
		if err != nil {
			return err
		}
		if !message.Has("call") {
			heard(message)
			continue
		}
		underWay <- struct{}{}
		calls.Go(func() {
			defer func() { <-underWay }()
			s.answer(r.Context(), from, message, out)
		})
	}
}
