package master_test

import (
	"crypto/tls"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/encoding/gzip"
	"google.golang.org/grpc/status"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/link"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

const linked = "brine_link: true"

// msgpack is the link's codec, for the stock gRPC library. Messages are *value.Value.
type msgpack struct{}

func (msgpack) Name() string                  { return "msgpack" }
func (msgpack) Marshal(v any) ([]byte, error) { return wire.Marshal(v) }
func (msgpack) Unmarshal(data []byte, v any) (err error) {
	*v.(*value.Value), err = wire.Unmarshal(data)
	return err
}

// certificateOf names id, with the key of the minion owner.
func certificateOf(f *fleettest.Fleet, id, owner string) tls.Certificate {
	return must(link.Certificate(id, must(pki.LoadPair(f.Options(owner).Text("pki_dir"), pki.MinionPair, pki.MinBits)).Signer()))
}

func dialGRPC(t *testing.T, f *fleettest.Fleet, id, owner string) *grpc.ClientConn {
	return dialWith(t, f, certificateOf(f, id, owner))
}

func dialWith(t *testing.T, f *fleettest.Fleet, own tls.Certificate) *grpc.ClientConn {
	secure := credentials.NewTLS(&tls.Config{Certificates: []tls.Certificate{own}, InsecureSkipVerify: true})
	conn := must(grpc.NewClient("passthrough:///"+f.Address, grpc.WithTransportCredentials(secure), grpc.WithNoProxy(), grpc.WithDefaultCallOptions(grpc.ForceCodec(msgpack{}))))
	t.Cleanup(func() { conn.Close() })
	return conn
}

func callGRPC(t *testing.T, conn *grpc.ClientConn, fields ...value.Value) (reply value.Value, err error) {
	err = conn.Invoke(t.Context(), "/brine.Link/Call", value.DictOf(fields...), &reply, grpc.UseCompressor(gzip.Name))
	return reply, err
}

func subscribeGRPC(t *testing.T, conn *grpc.ClientConn) grpc.ClientStream {
	stream := must(conn.NewStream(t.Context(), &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, "/brine.Link/Jobs"))
	if err := stream.SendMsg(value.DictOf("role", "minion")); err != nil {
		t.Fatal(err)
	}
	must(stream.Header())
	return stream
}

func nextJob(stream grpc.ClientStream) (*value.Dict, error) {
	var message value.Value
	err := stream.RecvMsg(&message)
	fields, _ := message.(*value.Dict)
	return fields.Dict("job"), err
}

func publishEcho(t *testing.T, f *fleettest.Fleet, target, text string) string {
	command := client.Command{Target: client.Target{Expression: target}, Calls: []client.Call{{Function: "test.echo", Args: []client.Value{text}}}}
	return must(must(client.FromOptions(f.Options(fleettest.Master))).Publish(t.Context(), command)).ID
}

func TestTheStockGRPCLibrarySpeaksTheLink(t *testing.T) {
	f := fleettest.New(t, autoAccept)
	large := strings.Repeat("compressible ", 100_000)
	f.Write("pillar/top.sls", "base: {a: [large]}")
	f.Write("pillar/large.sls", "large: '"+large+"'")
	signedIn(t, f, "a", linked)
	signedIn(t, f, "b", linked)
	conn := dialGRPC(t, f, "a", "a")
	if got := must(callGRPC(t, conn, "cmd", "_pillar")); got.(*value.Dict).Text("large") != large {
		t.Errorf("the pillar is %.80s", value.Repr(got))
	}

	stream := subscribeGRPC(t, conn)
	publishEcho(t, f, "b", "for b alone")
	jid := publishEcho(t, f, "a", "for a")
	if job := must(nextJob(stream)); job.Text("jid") != jid {
		t.Errorf("a was sent %s", value.Repr(job))
	}
	if reply := must(callGRPC(t, conn, "cmd", "_return", "jid", jid, "return", large)); reply != nil || !slices.Equal(storedReturns(t, f, jid), []string{"a '" + large + "'"}) {
		t.Errorf("the return gave %v", reply)
	}

	newer := subscribeGRPC(t, dialGRPC(t, f, "a", "a"))
	if _, err := nextJob(stream); err == nil || !strings.Contains(err.Error(), "same id") {
		t.Errorf("the older stream ended with %v", err)
	}
	f.Run("salt-key", "-d", "a", "-y")
	if job, err := nextJob(newer); err == nil {
		t.Errorf("a stream without a key got %s", value.Repr(job))
	}
}

func TestTheLinkRefuses(t *testing.T) {
	f := fleettest.New(t, autoAccept+"max_message_size: 100000")
	signedIn(t, f, "a", linked)
	signedIn(t, f, "b", linked)
	f.Configure("stranger", "")
	for name, c := range map[string]struct {
		id, owner string
		load      []value.Value
		want      codes.Code
	}{
		"nothing that is in order": {"a", "a", []value.Value{"cmd", "_pillar"}, codes.OK},
		"another's id":             {"a", "b", []value.Value{"cmd", "_pillar"}, codes.Unavailable},
		"a key never accepted":     {"stranger", "stranger", []value.Value{"cmd", "_file_envs"}, codes.Unavailable},
		"an id that is a path":     {"../minions/a", "a", []value.Value{"cmd", "_file_envs"}, codes.Unavailable},
		"another sender":           {"b", "b", []value.Value{"cmd", "_pillar", "id", "a"}, codes.PermissionDenied},
		"a clear command":          {"a", "a", []value.Value{"cmd", "publish"}, codes.Unimplemented},
		"what inflates too far":    {"a", "a", []value.Value{"cmd", "_return", "return", strings.Repeat("0", 200_000)}, codes.ResourceExhausted},
	} {
		if _, err := callGRPC(t, dialGRPC(t, f, c.id, c.owner), c.load...); status.Code(err) != c.want {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func TestAStalledLinkIsCutOffAndDelaysNobody(t *testing.T) {
	f := fleettest.New(t, autoAccept+"pub_hwm: 3\ngather_job_timeout: 600")
	signedIn(t, f, "stalled", linked)
	subscribeGRPC(t, dialGRPC(t, f, "stalled", "stalled"))
	f.AddMinion("healthy", "")
	f.Await("the stalled minion to be cut off", func() bool {
		jid := publishEcho(t, f, "*", strings.Repeat("x", 1<<20))
		f.Await("the healthy minion's return", func() bool { return len(storedReturns(t, f, jid)) == 1 })
		return strings.Contains(f.Daemon(fleettest.Master).Log(), "cut_off_so_far=1")
	})
}
