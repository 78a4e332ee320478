// Package secret keeps a job's secret values out of what it reports.
package secret

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/value"
)

// Mask stands where a secret stood.
const Mask = "**********"

// shortest is the length below which masking would shred ordinary words, and give the secret away by the gaps.
const shortest = 4

// Set is the secrets that one job knows. The zero Set is empty, and it is safe for concurrent use.
type Set struct {
	mu       sync.Mutex
	texts    map[string]bool
	replacer *strings.Replacer
}

// Add makes text a secret. So is each of its lines, as a diff shows them apart, and its quoted forms.
func (s *Set) Add(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.texts == nil {
		s.texts = map[string]bool{}
	}
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if len(line) < shortest {
			continue
		}
		for _, form := range formsOf(line) {
			s.texts[form] = true
		}
		s.replacer = nil
	}
}

// formsOf returns a line as it is, and as it stands between the quotes of YAML, a shell, Go, Python and JSON.
func formsOf(line string) []string {
	forms := []string{line, strings.ReplaceAll(line, "'", "''"), strings.ReplaceAll(line, "'", `'"'"'`), strings.ReplaceAll(line, "'", `'\''`)}
	quoted := []string{strconv.Quote(line), value.Repr(line)}
	if text, err := json.Dump(line, json.Style{ASCII: true}); err == nil {
		quoted = append(quoted, text)
	}
	for _, text := range quoted {
		forms = append(forms, text[1:len(text)-1])
	}
	return forms
}

// current returns nil while there are no secrets.
func (s *Set) current() *strings.Replacer {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.replacer == nil && len(s.texts) > 0 {
		var pairs []string
		longestFirst := func(a, b string) int { return cmp.Compare(len(b), len(a)) }
		for _, text := range slices.SortedFunc(maps.Keys(s.texts), longestFirst) {
			pairs = append(pairs, text, Mask)
		}
		s.replacer = strings.NewReplacer(pairs...)
	}
	return s.replacer
}

// Text returns text with the secrets masked.
func (s *Set) Text(text string) string {
	if r := s.current(); r != nil {
		return r.Replace(text)
	}
	return text
}

// Value returns v with the secrets masked in its keys and values; v is not changed.
func (s *Set) Value(v value.Value) value.Value {
	if r := s.current(); r != nil {
		return mask(r, v)
	}
	return v
}

func mask(r *strings.Replacer, v value.Value) value.Value {
	switch v := v.(type) {
	case string:
		return r.Replace(v)
	case value.Bytes:
		return value.Bytes(r.Replace(string(v)))
	case int, float64, *big.Int:
		if r.Replace(value.Str(v)) == Mask {
			return Mask
		}
	case *value.Dict:
		masked := &value.Dict{Ordered: v.Ordered}
		for key, item := range v.All() {
			masked.Set(mask(r, key), mask(r, item))
		}
		return masked
	case *value.List, value.Tuple:
		masked := value.NewList()
		for _, item := range value.Listed(v) {
			masked.Append(mask(r, item))
		}
		return masked
	}
	return v
}

// Logger returns a logger that masks the secrets, later ones too, and then writes to log.
func (s *Set) Logger(log *slog.Logger) *slog.Logger { return slog.New(handler{log.Handler(), s}) }

type handler struct {
	slog.Handler
	secrets interface{ Text(string) string }
}

func (h handler) Handle(ctx context.Context, r slog.Record) error {
	masked := slog.NewRecord(r.Time, r.Level, h.secrets.Text(r.Message), r.PC)
	r.Attrs(func(a slog.Attr) bool {
		masked.AddAttrs(h.attr(a))
		return true
	})
	return h.Handler.Handle(ctx, masked)
}

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	masked := make([]slog.Attr, len(attrs))
	for i, a := range attrs {
		masked[i] = h.attr(a)
	}
	return handler{h.Handler.WithAttrs(masked), h.secrets}
}

func (h handler) WithGroup(name string) slog.Handler {
	return handler{h.Handler.WithGroup(name), h.secrets}
}

func (h handler) attr(a slog.Attr) slog.Attr {
	return slog.String(a.Key, h.secrets.Text(a.Value.Resolve().String()))
}
