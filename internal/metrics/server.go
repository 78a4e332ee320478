package metrics

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

// Option names the address to listen at.
const Option = "metrics_listen"

// patience bounds each step of a request.
const patience = 10 * time.Second

// A Daemon has figures to show.
type Daemon interface {
	// WriteMetrics leaves out what it cannot learn.
	WriteMetrics(ctx context.Context, page *Page)
	// Health says why the daemon cannot do its work, or is nil. Anyone may read it.
	Health(ctx context.Context) error
}

// Wanted reports whether opts ask for metrics.
func Wanted(opts *value.Dict) bool { return value.Truthy(opts.Get(Option)) }

// Address returns where opts want metrics served.
func Address(opts *value.Dict) (string, error) {
	address := opts.Text(Option)
	if _, port, err := net.SplitHostPort(address); err != nil || port == "" {
		return "", diag.Errorf(diag.Config, opts.Pos(Option), "%s is %s, which is not HOST:PORT", Option, value.Repr(opts.Get(Option))).
			WithHint("write 127.0.0.1:2112 for this host alone, or 0.0.0.0:2112 for every interface")
	}
	return address, nil
}

// Start serves /metrics and /healthz until ctx ends, in a goroutine of group.
func Start(ctx context.Context, opts *value.Dict, d Daemon, group *sync.WaitGroup, log *slog.Logger) error {
	address, err := Address(opts)
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return diag.Errorf(diag.Config, opts.Pos(Option), "cannot open %s: %v", Option, err).
			WithHint("choose an address of this host with a free port, or stop the exporter that has this one")
	}
	server := &http.Server{
		Handler: handler(d), ReadTimeout: patience, WriteTimeout: 3 * patience, IdleTimeout: 5 * time.Minute, MaxHeaderBytes: 16 << 10,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelDebug),
	}
	context.AfterFunc(ctx, func() { server.Close() })
	group.Go(func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			log.Error("No longer serving metrics", "error", err)
		}
	})
	log.Info("Serving metrics", "address", listener.Addr())
	return nil
}

func handler(d Daemon) http.Handler {
	started := time.Now()
	scrapes := make(chan struct{}, 4) // a large fleet's page takes megabytes, and anyone may ask for it
	mux := http.NewServeMux()
	mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, r *http.Request) {
		select {
		case scrapes <- struct{}{}:
			defer func() { <-scrapes }()
		default:
			http.Error(w, "too many scrapes at once", http.StatusServiceUnavailable)
			return
		}
		ctx, cancel := context.WithTimeout(r.Context(), patience/2)
		defer cancel()
		var page Page
		writeProcess(&page, started)
		d.WriteMetrics(ctx, &page)
		w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
		_, _ = page.text.WriteTo(w) // the scraper knows if it fails
	})
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), patience/2)
		defer cancel()
		if err := d.Health(ctx); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	return mux
}
