// Package gnmi reads and writes a device's data by gNMI.
package gnmi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	pb "github.com/openconfig/gnmi/proto/gnmi"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

const usualPort = 6030

// extras are pygnmi's, and then Brine's own.
type extras struct {
	Insecure       bool          `arg:"insecure"`
	SkipVerify     bool          `arg:"skip_verify"`
	PathCert       string        `arg:"path_cert"`
	PathKey        string        `arg:"path_key"`
	PathRoot       string        `arg:"path_root"`
	Override       string        `arg:"override"`
	Token          string        `arg:"token"`
	ConnectTimeout time.Duration `arg:"gnmi_timeout" default:"5"`
	Debug          bool          `arg:"debug,unsupported"`
	GRPCOptions    value.Value   `arg:"grpc_options,unsupported"`
	ShowDiff       string        `arg:"show_diff,unsupported"`

	Timeout time.Duration `arg:"timeout" default:"60"`
}

// A Session is a connection to one target.
type Session struct {
	conn      *grpc.ClientConn
	client    pb.GNMIClient
	login     metadata.MD
	timeout   time.Duration
	encodings []pb.Encoding
}

// Open connects, and asks for the target's capabilities, which tries the credentials.
func Open(ctx context.Context, n *device.Network, l device.Login) (*Session, error) {
	var e extras
	if err := device.ReadOptions("a gNMI connection", l.Extras, &e); err != nil {
		return nil, err
	}
	security, err := e.security()
	if err != nil {
		return nil, err
	}
	conn, err := grpc.NewClient("passthrough:///"+l.Address(usualPort), grpc.WithTransportCredentials(security),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return n.Dial(ctx, l, usualPort) }),
		grpc.WithDisableRetry(), grpc.WithIdleTimeout(0), grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(device.MaxReply)))
	if err != nil {
		return nil, err
	}
	s := &Session{conn: conn, client: pb.NewGNMIClient(conn), timeout: e.ConnectTimeout, login: metadata.Pairs("username", l.Username)}
	if l.Password != "" { // a target must check even an empty one, though a certificate or a token would do
		s.login.Set("password", l.Password)
	}
	if e.Token != "" {
		s.login.Set("authorization", "Bearer "+e.Token)
	}
	offer, err := call(ctx, s, "capabilities", s.client.Capabilities, &pb.CapabilityRequest{})
	if err != nil {
		s.Close()
		return nil, err
	}
	s.timeout, s.encodings = e.Timeout, offer.GetSupportedEncodings()
	return s, nil
}

// security takes path_cert without a key for the target's own certificate, as pygnmi does.
func (e extras) security() (credentials.TransportCredentials, error) {
	if e.Insecure {
		return insecure.NewCredentials(), nil
	}
	settings := device.TLSSettings{Unverified: e.SkipVerify, Authorities: cmp.Or(e.PathRoot, e.PathCert)}
	if e.PathKey != "" {
		settings.Authorities, settings.Certificate, settings.Key = e.PathRoot, e.PathCert, e.PathKey
	}
	config, err := settings.Config()
	if err != nil {
		return nil, err
	}
	config.ServerName = e.Override
	return credentials.NewTLS(config), nil
}

// Close ends the connection.
func (s *Session) Close() { s.conn.Close() }

// Alive reports whether the connection is not known to have ended.
func (s *Session) Alive() bool { return s.conn.GetState() == connectivity.Ready }

func call[Q, R any](ctx context.Context, s *Session, name string, rpc func(context.Context, Q, ...grpc.CallOption) (R, error), request Q) (R, error) {
	bounded, cancel := context.WithTimeout(metadata.NewOutgoingContext(ctx, s.login), s.timeout)
	defer cancel()
	reply, err := rpc(bounded, request)
	if status.Code(err) == codes.DeadlineExceeded {
		return reply, fmt.Errorf("the device did not answer by gNMI within %v", s.timeout)
	}
	return reply, explain(name, status.Convert(err))
}

// explain goes by gRPC's words where its codes do not tell its own failures from the target's.
func explain(name string, said *status.Status) error {
	switch code, message := said.Code(), said.Message(); {
	case code == codes.OK:
		return nil
	case code == codes.Unauthenticated:
		return fmt.Errorf("%w: %s", device.ErrDenied, message)
	case code == codes.ResourceExhausted && strings.Contains(message, "larger than max"):
		return device.ReplyTooLong()
	case code == codes.Unavailable && strings.Contains(message, "x509:"):
		return diag.Errorf(diag.Config, diag.Pos{}, "%s", message).
			WithHint("set path_root to the file of the device's authority, or skip_verify to trust any certificate")
	case code == codes.Unavailable || code == codes.Canceled:
		return errors.New(message)
	default:
		return &device.Rejected{Request: name, Answer: code.String() + ": " + message, Err: said.Err()}
	}
}
