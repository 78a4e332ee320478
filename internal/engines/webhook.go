package engines

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/value"
)

const (
	hookTags = "salt/engines/hook/"
	// maxHookCalls bounds the bodies that are in memory at once.
	maxHookCalls = 64
)

type webhookArgs struct {
	Address string `arg:"address"`
	Port    string `arg:"port" default:"5000"`
	Cert    string `arg:"ssl_crt"`
	Key     string `arg:"ssl_key"`
	MaxSize int    `arg:"max_size" default:"1048576"`
}

func runWebhook(ctx context.Context, args *value.Dict, needs Needs) error {
	a, err := Bind[webhookArgs]("webhook", args)
	if err != nil {
		return err
	}
	if (a.Cert == "") != (a.Key == "") {
		return errors.New("give both ssl_crt and ssl_key, or neither")
	}
	server := &http.Server{
		Addr: net.JoinHostPort(a.Address, a.Port), Handler: http.MaxBytesHandler(hook{needs, make(chan struct{}, maxHookCalls)}, int64(a.MaxSize)),
		ReadTimeout: 30 * time.Second, MaxHeaderBytes: 64 << 10, ErrorLog: slog.NewLogLogger(needs.Log.Handler(), slog.LevelDebug),
	}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if a.Cert != "" {
		return server.ListenAndServeTLS(a.Cert, a.Key)
	}
	return server.ListenAndServe()
}

type hook struct {
	Needs
	calls chan struct{}
}

func (h hook) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	select {
	case h.calls <- struct{}{}:
		defer func() { <-h.calls }()
	default:
		w.Header().Set("Retry-After", "1")
		http.Error(w, "Too many requests are under way.", http.StatusServiceUnavailable)
		return
	}
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "Only POST makes an event.", http.StatusMethodNotAllowed)
		return
	}
	tag := hookTags + strings.TrimPrefix(r.URL.Path, "/")
	body, err := io.ReadAll(r.Body)
	switch {
	case errors.As(err, new(*http.MaxBytesError)):
		http.Error(w, "The body is larger than the engine's max_size.", http.StatusRequestEntityTooLarge)
	case err != nil || event.CheckTag(tag) != nil || !utf8.ValidString(tag):
		http.Error(w, "The body cannot be read, or the path cannot be a tag.", http.StatusBadRequest)
	default:
		if err := h.Fire(r.Context(), tag, value.DictOf("headers", headersOf(r), "body", TextOrBytes(string(body)))); err != nil {
			h.Log.Error("A webhook's event was not taken", "error", err)
			http.Error(w, "The master did not take the event.", http.StatusServiceUnavailable)
		}
	}
}

func headersOf(r *http.Request) *value.Dict {
	headers := value.DictOf("Host", r.Host)
	for _, name := range slices.Sorted(maps.Keys(r.Header)) {
		headers.Set(name, TextOrBytes(strings.Join(r.Header[name], ",")))
	}
	return headers
}

// TextOrBytes makes a value of what came from outside, as Salt's listeners see it.
func TextOrBytes(raw string) value.Value {
	if utf8.ValidString(raw) {
		return raw
	}
	return value.Bytes(raw)
}
