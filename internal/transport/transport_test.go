package transport

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
	"github.com/brine-project/brine/internal/wire/outbox"
)

// What libzmq sends first from a REQ socket: its padding is not zero, and it names an empty Identity.
const libzmqHello = "ff00000000000000017f03014e554c4c" +
	"000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000" +
	"04260552454144590b536f636b65742d5479706500000003524551084964656e7469747900000000"

func unhex(text string) []byte {
	data, err := hex.DecodeString(text)
	if err != nil {
		panic(err)
	}
	return data
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func packed(v value.Value) []byte { return must(wire.Marshal(v)) }

func configured(kind string, options ...value.Value) *Config {
	return must(Configure(value.DictOf(append(options, "transport", kind)...)))
}

func eachTransport(t *testing.T, test func(*testing.T, *Config)) {
	for _, kind := range []string{zeroMQ, plainTCP, webSocket} {
		t.Run(kind, func(t *testing.T) { test(t, configured(kind)) })
	}
}

// echo returns each request, but for a few words that it acts on, and all that a link sends.
type echo struct {
	knows            bool
	entered, release chan struct{}
}

func (e echo) Knows(netip.Addr) bool { return e.knows }

func (echo) TakeLink(_ context.Context, conn net.Conn) {
	_, _ = io.Copy(conn, conn)
	conn.Close()
}

func (e echo) Handle(_ context.Context, r Request) ([]byte, error) {
	switch word, _ := wire.Unmarshal(r.Body); word {
	case nil:
		return packed("discarded"), nil
	case "panic":
		panic("a bug")
	case "wait":
		close(e.entered)
		<-e.release
	}
	return r.Body, nil
}

func newServer(t *testing.T, c *Config) *Server {
	t.Helper()
	limits := Limits{Stranger: 10, Known: 1 << 20, Unproven: 4, Queue: outbox.Limits{Messages: 4, Bytes: 1 << 30}}
	return must(c.NewServer(limits, slog.New(slog.DiscardHandler)))
}

// background runs serve on a loopback port, and returns its address and a function that stops it.
func background(t *testing.T, s *Server, serve func(context.Context, net.Listener)) (string, context.CancelFunc) {
	t.Helper()
	ctx, stop := context.WithCancel(context.Background())
	listener, done := must(s.Listen(ctx, "127.0.0.1:0")), make(chan struct{})
	go func() {
		defer close(done)
		serve(ctx, listener)
	}()
	t.Cleanup(func() {
		stop()
		<-done
	})
	return listener.Addr().String(), stop
}

func serveEcho(t *testing.T, s *Server, e echo) (string, context.CancelFunc) {
	return background(t, s, func(ctx context.Context, l net.Listener) { s.ServeRequests(ctx, l, e, time.Minute) })
}

// serveJobs takes any hello for an id, but "forged".
func serveJobs(t *testing.T, s *Server) string {
	address, _ := background(t, s, func(ctx context.Context, l net.Listener) {
		s.ServeJobs(ctx, l, func(hello []byte, _ netip.Addr) (string, error) {
			if id := must(wire.Unmarshal(hello)).(string); id != "forged" {
				return id, nil
			}
			return "", errors.New("a forged hello")
		})
	})
	return address
}

func try(t *testing.T, c *Config, address, text string) error {
	r := c.NewRequester(address, 1<<20)
	defer r.Close()
	for range 2 { // the second is on the kept connection
		if got, err := r.Request(t.Context(), packed(text)); err != nil || !bytes.Equal(got, packed(text)) {
			return errors.Join(err, errors.New("the reply differs"))
		}
	}
	return nil
}

func ask(t *testing.T, c *Config, address, text string) {
	t.Helper()
	if err := try(t, c, address, text); err != nil {
		t.Error(err)
	}
}

func await(t *testing.T, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting")
		}
	}
}

func hungUp(c net.Conn) bool {
	_ = c.SetDeadline(time.Now().Add(time.Minute))
	_, err := io.ReadAll(c)
	var timeout net.Error
	return !errors.As(err, &timeout) || !timeout.Timeout()
}

func TestAnswersLibzmq(t *testing.T) {
	address, _ := serveEcho(t, newServer(t, configured(zeroMQ)), echo{})
	raw, err := net.Dial("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	defer raw.Close()
	ping := "0409" + "0450494e47" + "0000" + "6869"
	if _, err := raw.Write(unhex(libzmqHello + ping + "0100" + "0002a179")); err != nil {
		t.Fatal(err)
	}
	want := unhex("041c0552454144590b536f636b65742d5479706500000006524f55544552" + "040704504f4e476869" + "0100" + "0002a179")
	got := make([]byte, greetingSize+len(want))
	if _, err := io.ReadFull(raw, got); err != nil || !bytes.Equal(got[greetingSize:], want) {
		t.Errorf("got %x, %v", got, err)
	}
}

func TestTCPEchoesTheHeadAndTakesEveryKindOfValue(t *testing.T) {
	address, _ := serveEcho(t, newServer(t, configured(plainTCP)), echo{})
	raw := must(net.Dial("tcp", address))
	defer raw.Close()
	head := string(packed(value.DictOf("mid", "5b1c-77")))
	body := string(packed(value.NewList(nil, true, -1, -200, 70_000, 1<<40, 0.5, strings.Repeat("x", 40), value.Bytes(strings.Repeat("\xff", 700)),
		value.DateTime{}, value.NewList(make([]value.Value, 20)...), value.DictOf("a", value.NewDict(0)))))
	must(io.WriteString(raw, "\x82\xa4body"+body+"\xa4head"+head))
	want := headKey + head + bodyKey + body
	got := make([]byte, len(want))
	if _, err := io.ReadFull(raw, got); string(got) != want {
		t.Errorf("got %q, %v", got, err)
	}
}

const wsHello = "GET / HTTP/1.1\r\nHost: m\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n" +
	"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"

func TestAFaultCostsOneConnection(t *testing.T) {
	zmtp := func(text string) string { return string(unhex(libzmqHello + text)) }
	faults := map[string]map[string]string{
		zeroMQ: {
			"HTTP": wsHello, "the wrong kind": string(append(greeting(), readyCommand(sub)...)),
			"a bad READY": string(append(greeting(), command("READY", []byte("\x0bSocket-Type\xff\xff\xff\xff"))...)),
			"2^60 bytes":  zmtp("0100" + "021000000000000000"), "past the limit": zmtp("0100" + "020000000000100001"),
			"endless frames": zmtp(strings.Repeat("0100", 9)), "unknown flags": zmtp("8000"), "a long command": zmtp("060000000000100000"),
		},
		plainTCP: {
			"HTTP": wsHello, "ZeroMQ": zmtp(""), "4 GB": headKey + "\x80" + bodyKey + "\xdb\xff\xff\xff\xff",
			"4 billion items": headKey + "\x80" + bodyKey + "\xdd\xff\xff\xff\xff", "a long head": headKey + "\xda\xff\xff",
			"endless depth": headKey + "\x80" + bodyKey + strings.Repeat("\x91", 1<<20+1), "no body": headKey + "\x80\xa4head\x80",
		},
		webSocket: {
			"ZeroMQ": zmtp(""), "no upgrade": "GET / HTTP/1.1\r\nHost: m\r\n\r\n", "an endless head": strings.Repeat("A", 20_000),
			"a web page":     strings.Replace(wsHello, "Host", "Origin: http://elsewhere\r\nHost", 1),
			"past the limit": wsHello + "\x82\xff\x10\x00\x00\x00\x00\x00\x00\x00mask" + strings.Repeat("x", 2<<20),
		},
	}
	eachTransport(t, func(t *testing.T, c *Config) {
		s := newServer(t, c)
		address, _ := serveEcho(t, s, echo{})
		for name, sent := range faults[c.Kind] {
			raw := must(net.Dial("tcp", address))
			_, _ = io.WriteString(raw, sent)
			if !hungUp(raw) {
				t.Errorf("%s: the connection stayed open", name)
			}
			raw.Close()
		}
		if err := try(t, c, address, "panic"); !errors.Is(err, ErrNoReply) {
			t.Errorf("a handler's bug gives %v", err)
		}
		ask(t, c, address, strings.Repeat("x", 70_000))
		await(t, func() bool { return s.Counts() == Counts{Unlawful: int64(len(faults[c.Kind]))} })
	})
}

func TestIdleConnectionsMakeRoom(t *testing.T) {
	eachTransport(t, func(t *testing.T, c *Config) {
		s := newServer(t, c)
		address, _ := serveEcho(t, s, echo{})
		useful := c.NewRequester(address, 100)
		defer useful.Close()
		must(useful.Request(t.Context(), packed("hi")))
		var idle []net.Conn
		for range s.limits.Unproven {
			idle = append(idle, must(net.Dial("tcp", address)))
			defer idle[len(idle)-1].Close()
		}
		ask(t, c, address, "let me in")
		must(useful.exchange(t.Context(), <-useful.idle, packed("still here")))
		if !hungUp(idle[0]) || s.Counts().Crowded != 1 {
			t.Errorf("the oldest was not the one to go: %+v", s.Counts())
		}
	})
}

// elsewhere makes one end of a pipe look like a connection from another machine.
type elsewhere struct{ net.Conn }

func (elsewhere) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1)} }
func (elsewhere) LocalAddr() net.Addr  { return &net.TCPAddr{IP: net.IPv4(192, 0, 2, 2)} }

func TestAStrangersLargeMessageIsNotKept(t *testing.T) {
	eachTransport(t, func(t *testing.T, c *Config) {
		for knows, want := range map[bool]string{false: "discarded", true: "eleven long"} {
			s := newServer(t, c)
			address, _ := background(t, s, func(ctx context.Context, l net.Listener) {
				far := newConn(elsewhere{must(l.Accept())})
				_ = s.answer(ctx, far, must(c.open(ctx, far, router, "")), echo{knows: knows}, func() {})
				<-ctx.Done()
				far.Close()
				l.Close()
			})
			if got, err := c.NewRequester(address, 100).Request(t.Context(), packed("eleven long")); !bytes.Equal(got, packed(want)) {
				t.Errorf("got %q, %v; want %q", got, err, want)
			}
		}
	})
}

// impatient makes every deadline a short one.
type impatient struct{ net.Conn }

func (c impatient) SetDeadline(at time.Time) error {
	if !at.IsZero() {
		at = time.Now().Add(10 * time.Millisecond)
	}
	return c.Conn.SetDeadline(at)
}

type impatientListener struct{ net.Listener }

func (l impatientListener) Accept() (net.Conn, error) {
	c, err := l.Listener.Accept()
	return impatient{c}, err
}

func TestAPeerThatStallsIsCutOffAndCounted(t *testing.T) {
	halves := map[string]string{zeroMQ: string(unhex(libzmqHello + "0100" + "0009")), plainTCP: headKey, webSocket: wsHello + "\x82\x89mask"}
	eachTransport(t, func(t *testing.T, c *Config) {
		s := newServer(t, c)
		address, _ := background(t, s, func(ctx context.Context, l net.Listener) { s.ServeRequests(ctx, impatientListener{l}, echo{}, 0) })
		raw := must(net.Dial("tcp", address))
		defer raw.Close()
		_, _ = io.WriteString(raw, halves[c.Kind])
		await(t, func() bool { return s.Counts() == Counts{Stalled: 1} })
		if !hungUp(raw) {
			t.Error("the connection stayed open")
		}
	})
}

func TestStoppingLetsARequestFinish(t *testing.T) {
	eachTransport(t, func(t *testing.T, c *Config) {
		e := echo{entered: make(chan struct{}), release: make(chan struct{})}
		address, stop := serveEcho(t, newServer(t, c), e)
		idle := c.NewRequester(address, 100)
		must(idle.Request(t.Context(), packed("hi")))
		go func() {
			<-e.entered
			stop()
			hungUp(<-idle.idle)
			close(e.release)
		}()
		must(c.NewRequester(address, 100).Request(t.Context(), packed("wait")))
	})
}
