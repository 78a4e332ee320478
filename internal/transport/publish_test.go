package transport

import (
	"bytes"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/value"
)

func subscribe(t *testing.T, c *Config, s *Server, address, id string) *Subscription {
	before := subscribers(s)
	subscription := must(c.Subscribe(t.Context(), address, id, packed(id), 1<<20))
	t.Cleanup(subscription.Close)
	await(t, func() bool { return subscribers(s) > before })
	return subscription
}

func subscribers(s *Server) int { return s.Subscribers()[netip.MustParseAddr("127.0.0.1")] }

func TestAStalledSubscriberDelaysNobody(t *testing.T) {
	eachTransport(t, func(t *testing.T, c *Config) {
		s := newServer(t, c)
		address := serveJobs(t, s)
		subscribe(t, c, s, address, "stalled")
		healthy := subscribe(t, c, s, address, "healthy")
		for i := 0; s.Counts().Behind == 0; i++ {
			sent := bytes.Repeat([]byte{byte(i)}, 1<<19)
			err := s.Publish(sent, nil)
			if got, lost := healthy.Next(); !bytes.Equal(got, sent) || i > 1000 {
				t.Fatalf("message %d: %v, %v", i, err, lost)
			}
		}
		if subscribers(s) != 1 {
			t.Errorf("%d subscribers are left", subscribers(s))
		}
	})
}

func TestAJobForIDsSparesThoseKnownToBeOthers(t *testing.T) {
	for name, c := range map[string]struct {
		config *Config
		spared bool
	}{
		"tcp": {configured(plainTCP), true}, "filtering": {configured(zeroMQ, "zmq_filtering", true), true},
		"zeromq": {configured(zeroMQ), false}, "ws": {configured(webSocket), false},
		"a syndic": {configured(zeroMQ, "zmq_filtering", true, "__role", "syndic"), false},
	} {
		s := newServer(t, c.config)
		address := serveJobs(t, s)
		web, db := subscribe(t, c.config, s, address, "web"), subscribe(t, c.config, s, address, "db")
		if s.Publish([]byte("for web"), []string{"web"}) != nil || s.Publish([]byte("for all"), nil) != nil {
			t.Fatal("cannot publish")
		}
		got := []string{string(must(web.Next())), string(must(db.Next()))}
		if want := []string{"for web", map[bool]string{true: "for all", false: "for web"}[c.spared]}; !slices.Equal(got, want) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestAForgedHelloEndsTheConnection(t *testing.T) {
	c := configured(plainTCP)
	forged := must(c.Subscribe(t.Context(), serveJobs(t, newServer(t, c)), "web", packed("forged"), 100))
	defer forged.Close()
	if !hungUp(forged.conn) {
		t.Error("it stayed open")
	}
}

func TestSalt3006PublishesABareMap(t *testing.T) {
	job := packed(value.DictOf("enc", "aes"))
	if got, err := unpacked(job); !bytes.Equal(got, job) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestSwappedPortsAreNamed(t *testing.T) {
	c := configured(zeroMQ)
	if err := try(t, c, serveJobs(t, newServer(t, c)), "hi"); err == nil || !strings.Contains(err.Error(), "swapped") {
		t.Errorf("a request to the publish port gave %v", err)
	}
}
