package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"html"
	"io"
	"mime"
	"net/http"
	"strconv"
	"strings"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

const (
	jsonType = "application/json"
	yamlType = "application/x-yaml"
	formType = "application/x-www-form-urlencoded"
	htmlType = "text/html"
)

// negotiate returns the offer that the request's Accept likes best, or "" if it takes none.
func negotiate(r *http.Request, offers ...string) (best string) {
	var most float64
	for item := range strings.SplitSeq(cmp.Or(r.Header.Get("Accept"), "*/*"), ",") {
		wanted, params, _ := mime.ParseMediaType(item)
		quality, _ := strconv.ParseFloat(cmp.Or(params["q"], "1"), 64)
		for _, offer := range offers {
			family, _, _ := strings.Cut(offer, "/")
			if quality > most && (wanted == offer || wanted == family+"/*" || wanted == "*/*") {
				best, most = offer, quality
			}
		}
	}
	return best
}

func dumpJSON(v value.Value) (string, error) {
	return json.Dump(v, json.Style{Fallback: func(odd value.Value) string {
		if data, ok := odd.(value.Bytes); ok {
			return strings.ToValidUTF8(string(data), "\ufffd")
		}
		return value.Str(odd)
	}})
}

func (v *visit) reply(status int, data value.Value) (err error) {
	var text string
	if v.format == yamlType {
		text, err = yaml.Dump(data, yaml.Style{Flow: yaml.FlowNever, Sort: yaml.SortAll, AllowUnicode: true})
	} else {
		text, err = dumpJSON(data)
	}
	if err == nil {
		send(v.w, status, cmp.Or(v.format, jsonType), text)
	}
	return err
}

func send(w http.ResponseWriter, status int, kind, body string) {
	w.Header().Set("Content-Type", kind)
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body) // nobody is left to tell
}

// A refusal is an error with its own status.
type refusal struct {
	status  int
	message string
}

func (r refusal) Error() string { return r.message }

func refuse(status int, format string, parts ...any) error {
	return refusal{status, fmt.Sprintf(format, parts...)}
}

func statusOf(err error) int {
	if r, ok := errors.AsType[refusal](err); ok {
		return r.status
	}
	switch {
	case errors.Is(err, client.ErrUnauthenticated), errors.Is(err, client.ErrForbidden):
		return http.StatusUnauthorized
	case errors.Is(err, client.ErrUnreachable), errors.Is(err, event.ErrNoDaemon), errors.Is(err, context.Canceled):
		return http.StatusServiceUnavailable
	case errors.Is(err, client.ErrInvalid), diag.KindOf(err) == diag.Argument:
		return http.StatusBadRequest
	}
	return http.StatusInternalServerError
}

// fail answers with an error. What went wrong on this machine is for the log, not for whoever asked.
func (s *Server) fail(v *visit, err error) {
	status, message := statusOf(err), err.Error()
	if status == http.StatusServiceUnavailable || status == http.StatusInternalServerError {
		s.log.Error("A request failed", "route", v.r.Pattern, "error", err)
	}
	if errors.As(err, new(refusal)) && (status == http.StatusUnauthorized || status == http.StatusForbidden) {
		s.audit(v, message)
	}
	if status == http.StatusRequestEntityTooLarge {
		v.w.Header().Set("Connection", "close") // or the server waits for the rest of the body before it answers
	}
	switch {
	case status == http.StatusInternalServerError:
		if !s.Debug {
			message = "An unexpected error occurred"
		}
		_ = v.reply(status, value.DictOf("status", status, "return", message)) // any format can hold that
	case status == http.StatusServiceUnavailable && !s.Debug:
		writeProblem(v.w, status, "The master is not available")
	default:
		writeProblem(v.w, status, message)
	}
}

func writeProblem(w http.ResponseWriter, status int, message string) {
	send(w, status, htmlType+";charset=utf-8", fmt.Sprintf("<!DOCTYPE html>\n<title>%[1]d %[2]s</title>\n<h2>%[1]d %[2]s</h2>\n<p>%[3]s</p>\n",
		status, http.StatusText(status), html.EscapeString(message)))
}
