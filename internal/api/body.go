package api

import (
	"errors"
	"io"
	"mime"
	"net/http"
	"net/url"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/brine-project/brine/internal/args"
	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

func (s *Server) readBody(v *visit) (string, error) {
	tooLarge := refuse(http.StatusRequestEntityTooLarge, "The body has more than %d bytes, which is max_request_body_size", s.MaxBody)
	if v.r.ContentLength > int64(s.MaxBody) {
		return "", tooLarge
	}
	body, err := io.ReadAll(io.LimitReader(v.r.Body, int64(s.MaxBody)+1))
	switch {
	case len(body) > s.MaxBody:
		return "", tooLarge
	case errors.Is(err, os.ErrDeadlineExceeded):
		return "", refuse(http.StatusRequestTimeout, "The request took more than %s, which is socket_timeout", s.Patience)
	case err != nil:
		return "", refuse(http.StatusBadRequest, "The body cannot be read: %v", err)
	case !utf8.Valid(body):
		return "", refuse(http.StatusBadRequest, "The body is not UTF-8")
	}
	return string(body), nil
}

// parseBody reads a body as its Content-Type says. An empty one is None.
func (s *Server) parseBody(v *visit, body string) (parsed value.Value, err error) {
	if body = strings.TrimPrefix(body, "\ufeff"); body == "" { // Windows saves files so
		return nil, nil
	}
	kind, _, _ := mime.ParseMediaType(v.r.Header.Get("Content-Type"))
	switch kind {
	case jsonType:
		parsed, err = json.Load(body, nil)
	case yamlType, "text/yaml", "application/yaml":
		parsed, err = yaml.Load(body, nil, s.limits)
	case formType:
		parsed, err = parseForm(body)
	case "text/plain":
		if parsed, err = json.Load(body, nil); err != nil {
			return body, nil
		}
	default:
		return nil, refuse(http.StatusNotAcceptable, "Content-Type must be %s, %s, %s or text/plain", jsonType, yamlType, formType)
	}
	if err != nil {
		return nil, refuse(http.StatusBadRequest, "The body is not valid %s: %v", kind, err)
	}
	return parsed, nil
}

// parseForm makes a list of a repeated field, and reads arg and kwarg as a command line would.
// url.ParseQuery would lose the order, and refuse the bare semicolons that curl -d sends.
func parseForm(body string) (*value.Dict, error) {
	form := value.NewDict(0)
	for pair := range strings.SplitSeq(body, "&") {
		name, text, _ := strings.Cut(pair, "=")
		if text == "" {
			continue
		}
		name, text = unescape(name), unescape(text)
		if !utf8.ValidString(name) || !utf8.ValidString(text) {
			return nil, errors.New("a field is not UTF-8")
		}
		if !form.Has(name) {
			form.Set(name, value.NewList())
		}
		var item value.Value = text
		if name == "arg" || name == "kwarg" {
			item = args.Value(text)
		}
		form.Get(name).(*value.List).Append(item)
	}
	for _, name := range form.Names() {
		if items := value.Listed(form.Get(name)); len(items) == 1 && name != "arg" {
			form.Set(name, items[0])
		}
	}
	return form, nil
}

// unescape leaves a percent sign that starts no escape, as in batch=10%.
func unescape(text string) string {
	pieces := strings.Split(strings.ReplaceAll(text, "+", " "), "%")
	for i := 1; i < len(pieces); i++ {
		pieces[i] = "%" + pieces[i]
		if plain, err := url.PathUnescape(pieces[i]); err == nil {
			pieces[i] = plain
		}
	}
	return strings.Join(pieces, "")
}

// readCommands reads a body that is one command, or a list of them.
func (s *Server) readCommands(v *visit) ([]*value.Dict, error) {
	body, err := s.readBody(v)
	if err != nil {
		return nil, err
	}
	parsed, err := s.parseBody(v, body)
	if err != nil {
		return nil, err
	}
	items, listed := value.Sequence(parsed)
	if !listed {
		items = []value.Value{parsed}
	}
	commands := make([]*value.Dict, len(items))
	for i, item := range items {
		if commands[i], _ = item.(*value.Dict); commands[i].Len() == 0 {
			return nil, refuse(http.StatusBadRequest, "The body must be a mapping of fields, or a list of those; is Content-Type right?")
		}
	}
	return commands, nil
}

// readFirst is readCommands for a route that takes one.
func (s *Server) readFirst(v *visit) (*value.Dict, error) {
	commands, err := s.readCommands(v)
	if err != nil {
		return nil, err
	}
	if len(commands) != 1 {
		return nil, refuse(http.StatusBadRequest, "This route takes one mapping of fields, and the body has %d", len(commands))
	}
	return commands[0], nil
}
