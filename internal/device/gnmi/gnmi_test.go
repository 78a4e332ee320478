package gnmi

import (
	"encoding/pem"
	"errors"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	pb "github.com/openconfig/gnmi/proto/gnmi"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"

	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/device/peertest"
	"github.com/brine-project/brine/internal/value"
)

func loginTo(target *peertest.Target, extras ...value.Value) device.Login {
	return device.Login{Host: "127.0.0.1", Port: target.Port, Credentials: device.Credentials{Username: "ops", Password: "secret"}, Extras: value.DictOf(append(extras, "gnmi_timeout", 60)...)}
}

func TestSetAndGet(t *testing.T) {
	s, ctx := peertest.MustConnect(t, Open, loginTo(peertest.GNMI(t), "insecure", true)), t.Context()
	const path = `interfaces/interface[name=Gi0/1:2 \]x=y]/config`
	edits := Edits{Update: []Update{{"openconfig:/" + path, value.DictOf("mtu", 9000)}}}
	reply, effect, err := s.Set(ctx, Scope{}, edits)
	if want := `{'timestamp': 2, 'prefix': None, 'target': None, 'response': [{'path': ` + value.Repr(path) + `, 'op': 'UPDATE'}]}`; err != nil ||
		value.Repr(reply) != want || !strings.Contains(effect.Diff, `+    "mtu": 9000`) {
		t.Errorf("got %s, %+v, %v", value.Repr(reply), effect, err)
	}
	if _, effect, err := s.Set(ctx, Scope{}, Edits{Replace: edits.Update}); err != nil || effect.Changed {
		t.Errorf("the same again gave %+v, %v", effect, err)
	}
	reply, err = s.Get(ctx, Scope{Prefix: "interfaces"}, "config", "interface")
	if got, _ := value.Traverse(reply, "notification:0:update:0:val:mtu", ":"); err != nil || got != 9000 {
		t.Errorf("got %s, %v", value.Repr(reply), err)
	}
	if _, effect, err := s.Set(ctx, Scope{}, Edits{Delete: []string{path}}); err != nil || !strings.Contains(effect.Diff, `-    "mtu"`) {
		t.Errorf("the deletion gave %+v, %v", effect, err)
	}
	_, effect, err = s.Set(ctx, Scope{}, Edits{Update: []Update{{"state/x", 1}}})
	if _, rejected := errors.AsType[*device.Rejected](err); !rejected || effect.Changed {
		t.Errorf("a refusal gave %+v, %v", effect, err)
	}
	_, err = s.Get(ctx, Scope{}, "all", "a/b[name=x/c")
	peertest.WantError(t, err, "cannot be read from 'b[name=x/c' on")
	_, err = s.Get(ctx, Scope{Encoding: "xml"}, "all")
	peertest.WantError(t, err, "use one of json, json_ietf")
}

func TestScalars(t *testing.T) {
	list := &pb.ScalarArray{Element: []*pb.TypedValue{
		{Value: &pb.TypedValue_UintVal{UintVal: 1 << 63}}, {Value: &pb.TypedValue_BoolVal{}}, {Value: &pb.TypedValue_DoubleVal{DoubleVal: 1.5}},
		{Value: &pb.TypedValue_BytesVal{BytesVal: []byte{1}}}, {Value: &pb.TypedValue_JsonVal{JsonVal: []byte("up")}}, {},
	}}
	if got := value.Repr(decode(&pb.TypedValue{Value: &pb.TypedValue_LeaflistVal{LeaflistVal: list}})); got != `[9223372036854775808, False, 1.5, b'\x01', 'up', None]` {
		t.Error(got)
	}
}

func TestTLSAndCredentials(t *testing.T) {
	issuer := httptest.NewTLSServer(nil)
	issuer.Close()
	authority := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: issuer.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	target := peertest.GNMI(t, grpc.Creds(credentials.NewServerTLSFromCert(&issuer.TLS.Certificates[0])))
	_, err := peertest.Connect(t, Open, loginTo(target))
	peertest.WantError(t, err, "set path_root")
	_, err = peertest.Connect(t, Open, loginTo(target, "path_root", authority, "override", "other.invalid"))
	peertest.WantError(t, err, "not other.invalid")
	peertest.MustConnect(t, Open, loginTo(target, "path_cert", authority))
	login := loginTo(target, "skip_verify", true)
	peertest.MustConnect(t, Open, login)
	login.Password = "wrong"
	if _, err := peertest.Connect(t, Open, login); !errors.Is(err, device.ErrDenied) {
		t.Errorf("a wrong password gave %v", err)
	}
}

func TestUnrulyTargets(t *testing.T) {
	target := peertest.GNMI(t)
	_, err := peertest.MustConnect(t, Open, loginTo(target, "insecure", true, "timeout", 0.1)).Get(t.Context(), Scope{}, "all", "hang")
	peertest.WantError(t, err, "did not answer by gNMI")

	s := peertest.MustConnect(t, Open, loginTo(target, "insecure", true))
	path, _ := parsePath("big")
	if err := target.Put(nil, &pb.Update{Path: path, Val: &pb.TypedValue{Value: &pb.TypedValue_BytesVal{BytesVal: make([]byte, device.MaxReply)}}}); err != nil {
		t.Fatal(err)
	}
	_, err = s.Get(t.Context(), Scope{}, "all", "big")
	peertest.WantError(t, err, "limit of 32 MiB")

	target.Stop()
	_, err = s.Capabilities(t.Context())
	if _, rejected := errors.AsType[*device.Rejected](err); err == nil || rejected {
		t.Errorf("a lost target gave %v", err)
	}
}
