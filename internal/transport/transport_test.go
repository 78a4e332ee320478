package transport

import (
	"bufio"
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

// echo returns each request, but for a few words that it acts on.
type echo struct {
	knows            bool
	entered, release chan struct{}
}

func (e echo) Knows(netip.Addr) bool { return e.knows }

func (echo) TakeLink(_ context.Context, conn net.Conn) { conn.Close() }

func (e echo) Handle(_ context.Context, r Request) ([]byte, error) {
	switch string(r.Body) {
	case "":
		return []byte("discarded"), nil
	case "panic":
		panic("a bug")
	case "wait":
		close(e.entered)
		<-e.release
	}
	return r.Body, nil
}

// background runs serve on a loopback port, and returns its address and a function that stops it.
func background(t *testing.T, serve func(context.Context, net.Listener)) (string, context.CancelFunc) {
	t.Helper()
	ctx, stop := context.WithCancel(context.Background())
	listener, err := Listen(ctx, "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	done := make(chan struct{})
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

func quiet() *slog.Logger { return slog.New(slog.DiscardHandler) }

func serveEcho(t *testing.T, e echo) (string, context.CancelFunc) {
	return background(t, func(ctx context.Context, l net.Listener) {
		ServeRequests(ctx, l, e, Limits{Stranger: 10, Known: 1 << 20}, time.Minute, quiet())
	})
}

func ask(t *testing.T, address, body string) {
	t.Helper()
	r := NewRequester(address, 1<<20)
	defer r.Close()
	if got, err := r.Request(t.Context(), []byte(body)); string(got) != body {
		t.Errorf("got %.40q, %v", got, err)
	}
}

func TestAnswersLibzmq(t *testing.T) {
	address, _ := serveEcho(t, echo{})
	raw, err := net.Dial("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	defer raw.Close()
	ping := "0409" + "0450494e47" + "0000" + "6869"
	if _, err := raw.Write(unhex(libzmqHello + ping + "0100" + "0002796f")); err != nil {
		t.Fatal(err)
	}
	want := unhex("041c0552454144590b536f636b65742d5479706500000006524f55544552" + "040704504f4e476869" + "0100" + "0002796f")
	got := make([]byte, greetingSize+len(want))
	if _, err := io.ReadFull(raw, got); err != nil || !bytes.Equal(got[greetingSize:], want) {
		t.Errorf("got %x, %v", got, err)
	}
}

func TestAFaultCostsOneConnection(t *testing.T) {
	address, _ := serveEcho(t, echo{})
	silent, err := net.Dial("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	for name, sent := range map[string][]byte{
		"HTTP":            []byte("GET / HTTP/1.1\r\n\r\n"),
		"the wrong kind":  append(greeting(), readyCommand(sub)...),
		"a bad READY":     append(greeting(), command("READY", []byte("\x0bSocket-Type\xff\xff\xff\xff"))...),
		"2^60 bytes":      unhex(libzmqHello + "0100" + "021000000000000000"),
		"past the limit":  unhex(libzmqHello + "0100" + "020000000000100001"),
		"endless frames":  unhex(libzmqHello + strings.Repeat("0100", 9)),
		"unknown flags":   unhex(libzmqHello + "8000"),
		"a long command":  unhex(libzmqHello + "060000000000100000"),
		"a handler's bug": append(unhex(libzmqHello), message(nil, []byte("panic"))...),
	} {
		raw, err := net.Dial("tcp", address)
		if err != nil {
			t.Fatal(err)
		}
		_ = raw.SetDeadline(time.Now().Add(time.Minute))
		_, _ = raw.Write(sent)
		var timeout net.Error
		if _, err := io.ReadAll(raw); errors.As(err, &timeout) && timeout.Timeout() {
			t.Errorf("%s: the connection stayed open", name)
		}
		raw.Close()
		ask(t, address, strings.Repeat("x", 70_000))
	}
}

// elsewhere makes one end of a pipe look like a connection from another machine.
type elsewhere struct{ net.Conn }

func (elsewhere) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1)} }
func (elsewhere) LocalAddr() net.Addr  { return &net.TCPAddr{IP: net.IPv4(192, 0, 2, 2)} }

func TestAStrangersLargeMessageIsNotKept(t *testing.T) {
	for knows, want := range map[bool]string{false: "discarded", true: "eleven long"} {
		near, far := net.Pipe()
		go func() {
			defer far.Close()
			_ = answer(t.Context(), newConn(elsewhere{far}), echo{knows: knows}, Limits{Stranger: 10, Known: 100})
		}()
		got, err := NewRequester("", 100).exchange(t.Context(), newConn(near), []byte("eleven long"))
		if string(got) != want {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}

func TestStoppingLetsARequestFinish(t *testing.T) {
	e := echo{entered: make(chan struct{}), release: make(chan struct{})}
	address, stop := serveEcho(t, e)
	idle := NewRequester(address, 100)
	if _, err := idle.Request(t.Context(), []byte("hi")); err != nil {
		t.Fatal(err)
	}
	go func() {
		<-e.entered
		stop()
		_, _ = io.ReadAll(<-idle.idle) // until the server has hung up on idle connections
		close(e.release)
	}()
	ask(t, address, "wait")
}

func awaitSubscribers(p *Publisher, n int) {
	for p.Subscribers() != n {
		time.Sleep(time.Millisecond)
	}
}

func TestAStalledSubscriberDelaysNobody(t *testing.T) {
	p := NewPublisher(outbox.Limits{Messages: 4, Bytes: 1 << 30}, quiet())
	address, _ := background(t, p.Serve)
	stalled, stalledErr := Subscribe(t.Context(), address, 1<<20)
	healthy, healthyErr := Subscribe(t.Context(), address, 1<<20)
	if err := errors.Join(stalledErr, healthyErr); err != nil {
		t.Fatal(err)
	}
	defer stalled.Close()
	defer healthy.Close()
	awaitSubscribers(p, 2)
	for i := 0; p.Subscribers() == 2; i++ {
		sent := bytes.Repeat([]byte{byte(i)}, 1<<19)
		p.Publish(sent)
		if _, got, err := healthy.Next(); !bytes.Equal(got, sent) || i > 1000 {
			t.Fatalf("message %d: %v", i, err)
		}
	}
}

func TestAFilteringSubscriberGetsATopic(t *testing.T) {
	p := NewPublisher(outbox.Limits{Messages: 4, Bytes: 100}, quiet())
	address, _ := background(t, p.Serve)
	c, err := dial(t.Context(), address, sub)
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	_, _ = c.Write(append(command("SUBSCRIBE", []byte("0a1b")), command("SUBSCRIBE", []byte(BroadcastTopic))...))
	awaitSubscribers(p, 1)
	p.Publish([]byte("job"))
	if topic, body, err := (&Subscription{c, 100}).Next(); topic != BroadcastTopic || string(body) != "job" {
		t.Errorf("got %q, %q, %v", topic, body, err)
	}
	if _, err := NewRequester(address, 100).Request(t.Context(), []byte("hi")); err == nil || !strings.Contains(err.Error(), "swapped") {
		t.Errorf("a request to the publish port gave %v", err)
	}
}

// sink takes whatever is written.
type sink struct{ net.Conn }

func (sink) Write(data []byte) (int, error) { return len(data), nil }

func FuzzFrames(f *testing.F) {
	f.Add(readyCommand(req))
	f.Add(append(command("PING", []byte{0, 1, 2}), message(nil, make([]byte, 300))...))
	f.Fuzz(func(t *testing.T, data []byte) {
		open := func(data []byte) *conn { return &conn{sink{}, bufio.NewReader(bytes.NewReader(data))} }
		_, _ = open(data).readReady() // it must not panic
		route, payload, err := open(data).receive(1000)
		if err != nil {
			return
		}
		_, again, err := open(message(append(route, payload)...)).receive(1000)
		if len(payload) > 1000 || len(route) >= maxFrames || !bytes.Equal(again, payload) {
			t.Errorf("%d frames and %x came back as %x, %v", len(route), payload, again, err)
		}
	})
}
