// Package peertest starts the servers that tests of the device protocols talk to.
package peertest

import (
	"context"
	"net"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/openconfig/gnmi/ctree"
	"github.com/openconfig/gnmi/path"
	pb "github.com/openconfig/gnmi/proto/gnmi"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

// A Target is OpenConfig's gNMI service over its tree of paths. It knows no models, and keeps each value whole at its path.
// The password is "secret". A path that begins with "hang" is never answered, and one with "state" cannot be written.
type Target struct {
	pb.UnimplementedGNMIServer
	Port int
	Sets atomic.Int32
	Stop func()

	tree ctree.Tree
}

// GNMI serves a Target on loopback until the test ends.
func GNMI(t *testing.T, options ...grpc.ServerOption) *Target {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := grpc.NewServer(append(options, grpc.UnaryInterceptor(checkPassword))...)
	target := &Target{Port: listener.Addr().(*net.TCPAddr).Port, Stop: server.Stop}
	pb.RegisterGNMIServer(server, target)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return target
}

func checkPassword(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
	if !slices.Contains(metadata.ValueFromIncomingContext(ctx, "password"), "secret") {
		return nil, status.Error(codes.Unauthenticated, "wrong password")
	}
	return handle(ctx, request)
}

// Put stores an update as a Set would.
func (t *Target) Put(prefix *pb.Path, u *pb.Update) error {
	whole := &pb.Path{Elem: slices.Concat(prefix.GetElem(), u.GetPath().GetElem())}
	return t.tree.Add(path.ToStrings(whole, false), &pb.Update{Path: whole, Val: u.GetVal()})
}

// Capabilities serves the RPC.
func (t *Target) Capabilities(context.Context, *pb.CapabilityRequest) (*pb.CapabilityResponse, error) {
	return &pb.CapabilityResponse{GNMIVersion: "0.10.0", SupportedEncodings: []pb.Encoding{pb.Encoding_JSON_IETF}}, nil
}

// Get serves the RPC.
func (t *Target) Get(ctx context.Context, r *pb.GetRequest) (*pb.GetResponse, error) {
	if r.GetEncoding() != pb.Encoding_JSON_IETF {
		return nil, status.Error(codes.Unimplemented, "unsupported encoding")
	}
	reply := &pb.GetResponse{}
	for _, p := range r.GetPath() {
		found, steps := &pb.Notification{Timestamp: 1}, stepsOf(r.GetPrefix(), p)
		if slices.Index(steps, "hang") == 0 {
			<-ctx.Done()
		}
		err := t.tree.Query(steps, func(_ []string, _ *ctree.Leaf, stored any) error {
			found.Update = append(found.Update, stored.(*pb.Update))
			return nil
		})
		if err != nil || len(found.GetUpdate()) == 0 {
			return nil, status.Error(codes.NotFound, "no such path")
		}
		reply.Notification = append(reply.Notification, found)
	}
	return reply, nil
}

// Set serves the RPC.
func (t *Target) Set(_ context.Context, r *pb.SetRequest) (*pb.SetResponse, error) {
	t.Sets.Add(1)
	reply := &pb.SetResponse{Prefix: r.GetPrefix(), Timestamp: 2}
	for _, p := range r.GetDelete() {
		t.tree.Delete(stepsOf(r.GetPrefix(), p))
		reply.Response = append(reply.Response, &pb.UpdateResult{Path: p, Op: pb.UpdateResult_DELETE})
	}
	for i, u := range slices.Concat(r.GetReplace(), r.GetUpdate()) {
		op, steps := pb.UpdateResult_UPDATE, stepsOf(r.GetPrefix(), u.GetPath())
		if slices.Index(steps, "state") == 0 {
			return nil, status.Error(codes.InvalidArgument, "the path is read-only")
		} else if i < len(r.GetReplace()) {
			op = pb.UpdateResult_REPLACE
			t.tree.Delete(steps)
		}
		if err := t.Put(r.GetPrefix(), u); err != nil {
			return nil, status.Error(codes.InvalidArgument, err.Error())
		}
		reply.Response = append(reply.Response, &pb.UpdateResult{Path: u.GetPath(), Op: op})
	}
	return reply, nil
}

func stepsOf(prefix, p *pb.Path) []string {
	return append(path.ToStrings(prefix, false), path.ToStrings(p, false)...)
}
