package console

import (
	"cmp"
	"context"
	"crypto/tls"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/brine-project/brine/internal/console/work"
)

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src 'self'; " +
	"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// Mount adds a handler, such as that for masters, under a pattern of http.ServeMux. It proves its own callers. Call it before Serve.
func (c *Console) Mount(pattern string, handler http.Handler) { c.routes.Handle(pattern, handler) }

// URL returns where browsers find a console that is served at this address.
func (c *Console) URL(address net.Addr) string {
	scheme := "http://"
	if c.options.usesTLS(address) {
		scheme = "https://"
	}
	return cmp.Or(c.options.PublicURL, scheme+address.String())
}

// Serve answers on a plain TCP listener, to which it adds TLS as the options say, and does the background work, until ctx ends.
func (c *Console) Serve(ctx context.Context, listener net.Listener) error {
	defer listener.Close()
	if c.options.usesTLS(listener.Addr()) {
		pair, err := c.certificate()
		if err != nil {
			return err
		}
		listener = tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{pair}, NextProtos: []string{"h2", "http/1.1"}})
	}
	var background sync.WaitGroup
	defer background.Wait()
	auditing, stopAuditing := context.WithCancel(context.WithoutCancel(ctx)) // it outlasts the last request
	defer stopAuditing()
	background.Go(func() { c.trail.Run(auditing) })

	serving, stop := context.WithCancel(ctx)
	defer stop()
	background.Go(func() { work.Run(serving, c.Hub, c.Log, c.tasks) })
	server := &http.Server{
		Handler: guarded(c.routes), BaseContext: func(net.Listener) context.Context { return serving },
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(c.Log.Handler(), slog.LevelDebug),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	defer server.Close()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		grace, cancel := context.WithTimeout(auditing, 2*time.Second)
		defer cancel()
		_ = server.Shutdown(grace) // Close cuts off those that are left
		return nil
	}
}

func guarded(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", contentPolicy)
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("X-Frame-Options", "DENY")
		h.Set("Referrer-Policy", "same-origin")
		h.Set("Cross-Origin-Opener-Policy", "same-origin")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}

// pages serves files, and the index for each of the pages' own links.
func pages(files fs.FS) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet && r.Method != http.MethodHead {
			http.NotFound(w, r)
			return
		}
		name := strings.TrimPrefix(r.URL.Path, "/")
		isLink := path.Ext(name) == "" || strings.Contains(r.Header.Get("Accept"), "text/html") // a minion's id has dots
		if info, err := fs.Stat(files, name); isLink && (err != nil || info.IsDir()) {
			name = "index.html"
		}
		http.ServeFileFS(w, r, files, name)
	}
}
