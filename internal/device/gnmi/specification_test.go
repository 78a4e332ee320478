package gnmi

import (
	"context"
	"slices"
	"testing"

	"github.com/openconfig/gnmi/path"
	pb "github.com/openconfig/gnmi/proto/gnmi"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/tap"

	"github.com/brine-project/brine/internal/device/peertest"
)

// behind returns a target whose answers come through intercept.
func behind(t *testing.T, intercept grpc.UnaryServerInterceptor) *peertest.Target {
	return peertest.GNMI(t, grpc.ChainUnaryInterceptor(intercept))
}

func TestAnOriginGoesInThePrefix(t *testing.T) {
	target := behind(t, func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
		var whole []string
		var err error
		switch r := request.(type) {
		case *pb.GetRequest:
			whole, err = path.CompletePath(r.GetPrefix(), r.GetPath()[0])
		case *pb.SetRequest:
			whole, err = path.CompletePath(r.GetPrefix(), r.GetUpdate()[0].GetPath())
		default:
			return handle(ctx, request)
		}
		if !slices.Equal(whole, []string{"native", "system", "name"}) {
			t.Errorf("%v names %v: %v", request, whole, err)
		}
		return handle(ctx, request)
	})
	s := peertest.MustConnect(t, Open, loginTo(target, "insecure", true))
	for _, prefix := range []string{"system", "native:/system"} {
		_, _, setErr := s.Set(t.Context(), Scope{Prefix: prefix}, Edits{Update: []Update{{"native:name", "r1"}}})
		if _, err := s.Get(t.Context(), Scope{Prefix: prefix}, "all", "native:name"); err != nil || setErr != nil {
			t.Error(setErr, err)
		}
	}
	_, err := s.Get(t.Context(), Scope{Prefix: "system"}, "all", "native:name", "clock")
	peertest.WantError(t, err, "one origin")
	_, err = s.Get(t.Context(), Scope{Prefix: "openconfig:/system"}, "all", "native:name")
	peertest.WantError(t, err, "one origin")
}

func TestOneOriginDoesNotHideAnothersChange(t *testing.T) {
	target := behind(t, func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
		if r, ok := request.(*pb.GetRequest); ok && r.GetPath()[0].GetOrigin() == "native" {
			return &pb.GetResponse{Notification: []*pb.Notification{{Update: []*pb.Update{{Path: r.GetPath()[0]}}}}}, nil
		}
		return handle(ctx, request)
	})
	s := peertest.MustConnect(t, Open, loginTo(target, "insecure", true))
	if _, effect, err := s.Set(t.Context(), Scope{}, Edits{Update: []Update{{"system", 1}, {"native:system", 1}}}); err != nil || !effect.Changed {
		t.Errorf("got %+v, %v", effect, err)
	}
}

func TestNoPasswordIsNotAnEmptyOne(t *testing.T) {
	sent := make(chan metadata.MD, 1)
	login := loginTo(peertest.GNMI(t, grpc.InTapHandle(func(ctx context.Context, call *tap.Info) (context.Context, error) {
		sent <- call.Header.Copy()
		return ctx, nil
	})), "insecure", true)
	login.Password = ""
	_, err := peertest.Connect(t, Open, login)
	peertest.WantError(t, err, "wrong password")
	if header := <-sent; header["password"] != nil || !slices.Equal(header["username"], []string{"ops"}) {
		t.Errorf("got %v", header)
	}
}
