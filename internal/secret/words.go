package secret

import (
	"html"
	"log/slog"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

// Words is a set of passwords, masked where they stand as whole words. A device's is often a plain word such as
// "cisco", which must not shred "cisco_ios". The zero Words is empty, a nil one masks nothing, and it is safe for concurrent use.
type Words struct {
	mu      sync.RWMutex
	texts   map[string]bool
	lengths []int // descending
	opens   [256]bool
}

// Add makes secrets of passwords, and of their quoted and encoded forms.
func (w *Words) Add(passwords ...string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, password := range passwords {
		if password == "" || w.texts[password] {
			continue
		}
		if w.texts == nil {
			w.texts = map[string]bool{}
		}
		for _, form := range append(formsOf(password), encodedForms(password)...) {
			w.texts[form], w.opens[form[0]] = true, true
			if i, found := slices.BinarySearchFunc(w.lengths, len(form), func(a, b int) int { return b - a }); !found {
				w.lengths = slices.Insert(w.lengths, i, len(form))
			}
		}
	}
}

// encodedForms returns a password as it stands in a URL, in XML, and in a YAML text that is ASCII alone.
func encodedForms(password string) []string {
	inXML := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	forms := []string{url.QueryEscape(password), html.EscapeString(password), inXML.Replace(password)}
	if text, err := yaml.Dump(password, yaml.Style{}); err == nil && strings.HasPrefix(text, `"`) {
		forms = append(forms, text[1:strings.LastIndexByte(text, '"')])
	}
	return forms
}

// Text returns text with the passwords masked.
func (w *Words) Text(text string) string {
	if w == nil {
		return text
	}
	w.mu.RLock()
	defer w.mu.RUnlock()
	var masked strings.Builder
	copied := 0
	for at := 0; at < len(text); at++ {
		if length := w.lengthAt(text, at); length > 0 {
			masked.WriteString(text[copied:at] + Mask)
			copied = at + length
			at = copied - 1
		}
	}
	if copied == 0 {
		return text
	}
	return masked.String() + text[copied:]
}

func (w *Words) lengthAt(text string, at int) int {
	if !w.opens[text[at]] || splitsWord(text, at) && !followsEscape(text, at) {
		return 0
	}
	for _, length := range w.lengths {
		if end := at + length; end <= len(text) && !splitsWord(text, end) && w.texts[text[at:end]] {
			return length
		}
	}
	return 0
}

// followsEscape tells the start of a line within a quoted text, such as JSON.
func followsEscape(text string, at int) bool {
	return at >= 2 && text[at-2] == '\\' && strings.IndexByte("nrt", text[at-1]) >= 0
}

func splitsWord(text string, at int) bool {
	inWord := func(c byte) bool { return c == '_' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' }
	return 0 < at && at < len(text) && inWord(text[at-1]) && inWord(text[at])
}

// Value returns v with the passwords masked; v is not changed. A key that is one stays, as it names a host or a field.
func (w *Words) Value(v value.Value) value.Value {
	if w == nil {
		return v
	}
	switch v := v.(type) {
	case string:
		return w.Text(v)
	case value.Bytes:
		return value.Bytes(w.Text(string(v)))
	case *value.Dict:
		masked := &value.Dict{Ordered: v.Ordered}
		for key, item := range v.All() {
			if text, ok := key.(string); ok && w.Text(text) != Mask {
				key = w.Text(text)
			}
			if _, isNumber := item.(int); isNumber && namesPassword(key) && w.Text(value.Str(item)) == Mask {
				item = Mask
			}
			masked.Set(key, w.Value(item))
		}
		return masked
	case *value.List, value.Tuple:
		masked := value.NewList()
		for _, item := range value.Listed(v) {
			masked.Append(w.Value(item))
		}
		return masked
	}
	return v
}

// Logger returns a logger that masks the passwords, later ones too, and then writes to log.
func (w *Words) Logger(log *slog.Logger) *slog.Logger { return slog.New(handler{log.Handler(), w}) }

// AddNamed adds the values of the keys in settings, at any depth, that a device's passwords and communities go by.
func (w *Words) AddNamed(settings value.Value) { w.addNamed(settings, false) }

func (w *Words) addNamed(v value.Value, inExtras bool) {
	settings, ok := v.(*value.Dict)
	if !ok {
		items, _ := value.Sequence(v)
		for _, item := range items {
			w.addNamed(item, inExtras)
		}
		return
	}
	for key, item := range settings.All() {
		name := strings.ToLower(value.Str(key))
		switch item := item.(type) {
		case string, int, float64:
			if text := value.Str(item); namesPassword(key) || inExtras && namesCredential(name) {
				w.Add(text)
			} else if inExtras && strings.HasSuffix(name, "authorization") {
				w.Add(text[strings.IndexByte(text, ' ')+1:]) // after the scheme
			}
		default:
			if pair, _ := value.Sequence(item); inExtras && name == "auth" && len(pair) == 2 { // HTTP's name and password
				w.Add(value.Str(pair[1]))
			}
			w.addNamed(item, inExtras || name == "extras")
		}
	}
}

// namesCredential tells a connection's options and HTTP's headers. Elsewhere, a community may be BGP's.
func namesCredential(name string) bool {
	endings := []string{"password", "secret", "community", "token", "cookie", "api-key", "api_key", "apikey", "pan-key"}
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(name, ending) })
}

func namesPassword(key value.Value) bool {
	name, _ := key.(string)
	return name == "auth_secondary" || name == "snmp_community" ||
		slices.Contains([]string{"pass", "passwd", "password", "passphrase", "secret"}, name[strings.LastIndexByte(name, '_')+1:])
}
