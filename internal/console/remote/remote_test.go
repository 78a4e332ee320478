package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/uplink"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A door lets in the master east with one key, and serves it one file.
type door struct {
	uplink.Console
	key string
}

func (d door) Admit(_ context.Context, master, key string) (uplink.Console, error) {
	if master != "east" || key != d.key {
		return nil, uplink.ErrNotAccepted
	}
	return d, nil
}

func (door) File(context.Context, string) ([]byte, error) { return []byte("secret\xff"), nil }

// newInstances returns two that share a database, and the key that they accept.
func newInstances(t *testing.T) (a, b http.Handler, key *pki.PrivateKey) {
	key = must(pki.LoadPair(t.TempDir(), "master", 2048))
	database := must(db.OpenSQLite(filepath.Join(t.TempDir(), "console.db")))
	t.Cleanup(func() { database.Close() })
	open := func() http.Handler {
		return must(NewHandler(t.Context(), door{key: key.Public().PEM()}, database, slog.New(slog.DiscardHandler)))
	}
	return open(), open(), key
}

func TestARequestIsGoodOnceAndAsItWasSigned(t *testing.T) {
	a, b, key := newInstances(t)
	other, body := must(pki.LoadPair(t.TempDir(), "master", 2048)), must(wire.Marshal(value.DictOf("digest", "d")))
	signedBy := func(key *pki.PrivateKey, at time.Time) *http.Request {
		r := httptest.NewRequest(http.MethodPost, Path+"file", bytes.NewReader(body))
		if err := sign(r.Header, "file", body, "east", key, at); err != nil {
			t.Fatal(err)
		}
		return r
	}
	send := func(h http.Handler, r *http.Request) string {
		w := httptest.NewRecorder()
		h.ServeHTTP(w, r)
		return fmt.Sprint(w.Code, " ", w.Body)
	}
	good := signedBy(key, time.Now())
	if got := send(a, good); !strings.Contains(got, "secret") {
		t.Fatal(got)
	}
	for want, spoil := range map[string]func(*http.Request){
		"409 this very request":    func(r *http.Request) { r.Header = good.Header },
		"403 the console has not":  func(r *http.Request) { r.Header = signedBy(other, time.Now()).Header },
		"401 the master's clock":   func(r *http.Request) { r.Header = signedBy(key, time.Now().Add(-time.Hour)).Header },
		"401 the request lacks":    func(r *http.Request) { clear(r.Header) },
		"401 the request is not":   func(r *http.Request) { r.URL.Path = Path + "content" },
		"401 the request is not s": func(r *http.Request) { r.Header.Set(nonceHeader, "fresh") },
		"400 the body is not":      func(r *http.Request) { r.Body = io.NopCloser(strings.NewReader("\x80")) },
		"400 a request may have":   func(r *http.Request) { r.ContentLength = maxBody + 1 },
	} {
		r := signedBy(key, time.Now())
		if spoil(r); !strings.HasPrefix(send(b, r), want) {
			t.Errorf("not refused with %q", want)
		}
	}
}

func TestAMasterKnowsItsConsole(t *testing.T) {
	handler, _, key := newInstances(t)
	console, moved := httptest.NewUnstartedServer(handler), httptest.NewServer(http.RedirectHandler("/", http.StatusTemporaryRedirect))
	console.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelInfo)
	console.StartTLS()
	defer console.Close()
	defer moved.Close()
	var said strings.Builder
	fetch := func(id string, settings ...value.Value) (string, error) {
		c := Dial(must(ReadOptions(value.DictOf(settings...))), id, key, slog.New(slog.NewTextHandler(&said, nil)))
		defer c.Close()
		data, err := c.File(t.Context(), "d")
		return string(data), err
	}
	right, wrong := digestOf(console.Certificate().Raw), digestOf(nil)
	if data, err := fetch("east", "url", console.URL, "fingerprint", value.NewList(wrong, right)); data != "secret\xff" {
		t.Errorf("with its fingerprint: %q, %v", data, err)
	}
	for want, settings := range map[string][]value.Value{
		"trust it with ca_file or fingerprint": {"url", console.URL},
		"the option fingerprint does not list": {"url", console.URL, "fingerprint", wrong},
		"307 Temporary Redirect, and not as":   {"url", moved.URL},
	} {
		if _, err := fetch("east", settings...); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%v: %v", settings, err)
		}
	}
	_, err := fetch("west", "url", console.URL, "fingerprint", right)
	if !errors.Is(err, uplink.ErrNotAccepted) || !strings.Contains(said.String(), must(pki.Fingerprint(key.Public().PEM(), "sha256"))) {
		t.Errorf("a master that is pending got %v, and said %s", err, &said)
	}
}
