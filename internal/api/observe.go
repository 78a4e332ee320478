package api

import (
	"errors"
	"io"
	"log"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/brine-project/brine/internal/audit"
	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/logging"
	"github.com/brine-project/brine/internal/value"
)

// This file logs, audits and counts requests, and cuts off a client that stops reading.

type logs struct {
	log     *slog.Logger
	access  *log.Logger // nil without log_access_file
	closers []func()
}

func openLogs(o ownOptions, daemons *slog.Logger) (logs, error) {
	l := logs{log: daemons}
	var errs []error
	open := func(name string) io.Writer {
		file, closeFile, err := logging.OpenFile(name)
		if errs = append(errs, err); err == nil {
			l.closers = append(l.closers, closeFile)
		}
		return file
	}
	if o.AccessLog != "" {
		l.access = log.New(open(o.AccessLog), "", 0)
	}
	if o.ErrorLog != "" {
		l.log = slog.New(slog.NewMultiHandler(daemons.Handler(), slog.NewTextHandler(open(o.ErrorLog), nil)))
	}
	err := errors.Join(errs...)
	if err != nil {
		l.closeLogs()
	}
	return l, err
}

func (l logs) closeLogs() {
	for _, closeFile := range l.closers {
		closeFile()
	}
}

// audit has the master record a refusal that it was not asked about. It names the route, as the path may hold a token.
func (s *Server) audit(v *visit, reason string) {
	data := value.DictOf("user", v.name, "address", addressOf(v.r), "route", strings.TrimSuffix(v.r.Pattern, "{$}"), "reason", reason)
	if err := event.Send(event.MasterSockets(s.SockDir), audit.APITag, data); err != nil {
		s.log.Info("A refusal is missing from the audit trail", "address", addressOf(v.r), "reason", reason, "error", err)
	}
}

type counters struct {
	start                   time.Time
	current, total, written atomic.Int64
}

// showStats gives those of CherryPy's counters that mean something here.
func (s *Server) showStats(*visit) (value.Value, error) {
	c := &s.counters
	uptime := time.Since(c.start).Seconds()
	return value.DictOf("CherryPy Applications", value.DictOf(
		"Enabled", true, "Server Version", "Brine", "Start Time", seconds(c.start), "Current Time", seconds(time.Now()), "Uptime", uptime,
		"Current Requests", int(c.current.Load()), "Total Requests", int(c.total.Load()), "Requests/Second", float64(c.total.Load())/uptime,
		"Total Bytes Written", int(c.written.Load()), "Requests", value.NewDict(0),
	)), nil
}

func (s *Server) observe(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.counters.total.Add(1)
		s.counters.current.Add(1)
		defer s.counters.current.Add(-1)
		path, watched := r.URL.EscapedPath(), &watchedWriter{ResponseWriter: w, patience: s.Patience, status: http.StatusOK}
		next.ServeHTTP(watched, r)
		if watched.status != http.StatusSwitchingProtocols {
			watched.limit(time.Now().Add(s.Patience)) // for what is still buffered
		}
		s.counters.written.Add(int64(watched.size))
		if s.access == nil {
			return
		}
		if before, _, found := strings.Cut(path, "/ws/"); found { // the rest is a token, as the query may be
			path = before + "/ws"
		}
		s.access.Printf("%s - - [%s] %q %d %d %q %q", addressOf(r), time.Now().Format("02/Jan/2006:15:04:05 -0700"),
			r.Method+" "+path+" "+r.Proto, watched.status, watched.size, r.Referer(), r.UserAgent())
	})
}

// A watchedWriter bounds each write and not the whole reply, which may wait hours for a job.
type watchedWriter struct {
	http.ResponseWriter
	patience     time.Duration
	status, size int
}

func (w *watchedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *watchedWriter) limit(deadline time.Time) {
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(deadline) // a connection that is gone needs none
}

func (w *watchedWriter) WriteHeader(status int) {
	w.status = status
	w.ResponseWriter.WriteHeader(status)
}

func (w *watchedWriter) Write(data []byte) (written int, err error) {
	const pieceSize = 64 << 10
	defer w.limit(time.Time{})
	for piece := range slices.Chunk(data, pieceSize) {
		w.limit(time.Now().Add(w.patience))
		n, err := w.ResponseWriter.Write(piece)
		if written, w.size = written+n, w.size+n; err != nil {
			return written, err
		}
	}
	return written, nil
}

func (w *watchedWriter) FlushError() error {
	w.limit(time.Now().Add(w.patience))
	defer w.limit(time.Time{})
	return http.NewResponseController(w.ResponseWriter).Flush()
}
