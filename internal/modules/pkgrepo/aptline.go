package pkgrepo

import (
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/value"
)

// aptLine is a source in the one-line style of sources.list(5). One that is commented out is disabled.
type aptLine struct {
	disabled        bool
	kind, uri, dist string
	options, comps  []string
	comment         string
}

func parseAptLine(text string) (l aptLine, ok bool) {
	text = strings.TrimSpace(text)
	l.disabled = strings.HasPrefix(text, "#")
	text, l.comment, _ = strings.Cut(strings.TrimLeft(text, "# \t"), "#")
	l.comment = strings.TrimSpace(l.comment)
	words := strings.Fields(text)
	if len(words) < 3 || words[0] != "deb" && words[0] != "deb-src" {
		return l, false
	}
	l.kind, words = words[0], words[1:]
	if rest, found := strings.CutPrefix(strings.Join(words, " "), "["); found {
		options, rest, _ := strings.Cut(rest, "]")
		l.options, words = strings.Fields(options), strings.Fields(rest)
	}
	if len(words) < 2 || !strings.Contains(words[0], ":") {
		return l, false
	}
	l.uri, l.dist, l.comps = words[0], words[1], words[2:]
	return l, true
}

func (l aptLine) String() string {
	words := []string{l.kind}
	if l.disabled {
		words = []string{"#", l.kind}
	}
	if len(l.options) > 0 {
		words = append(words, "["+strings.Join(l.options, " ")+"]")
	}
	words = append(append(words, l.uri, l.dist), l.comps...)
	if l.comment != "" {
		words = append(words, "#", l.comment)
	}
	return strings.Join(words, " ")
}

func (l aptLine) option(name string) string {
	for _, option := range l.options {
		if text, ok := strings.CutPrefix(option, name+"="); ok {
			return text
		}
	}
	return ""
}

// setOption leaves the option as it is when text is empty.
func (l *aptLine) setOption(name, text string) {
	if old := l.option(name); text != "" && old != "" {
		l.options[slices.Index(l.options, name+"="+old)] = name + "=" + text
	} else if text != "" {
		l.options = append(l.options, name+"="+text)
	}
}

func (l aptLine) architectures() []string { return commaList(l.option("arch")) }

func commaList(texts ...string) []string {
	return strings.Fields(strings.ReplaceAll(strings.Join(texts, " "), ",", " "))
}

func sameSet(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

// overlaps reports whether two lines name a part of the same repository.
func (l aptLine) overlaps(other aptLine) bool {
	shared := len(l.comps) == 0 || len(other.comps) == 0 || slices.ContainsFunc(l.comps, func(c string) bool { return slices.Contains(other.comps, c) })
	return shared && l.kind == other.kind && l.dist == other.dist && strings.TrimRight(l.uri, "/") == strings.TrimRight(other.uri, "/")
}

// satisfies reports whether l says what wanted does, whatever the order of its words.
func (l aptLine) satisfies(wanted aptLine) bool {
	return l.overlaps(wanted) && l.disabled == wanted.disabled && sameSet(l.comps, wanted.comps) && sameSet(l.options, wanted.options) &&
		(wanted.comment == "" || l.comment == wanted.comment)
}

func (l aptLine) describe(file string) *value.Dict {
	return value.DictOf("file", file, "comps", value.Strings(l.comps), "disabled", l.disabled, "dist", l.dist, "type", l.kind, "uri", l.uri,
		"line", l.String(), "architectures", value.Strings(l.architectures()), "signedby", l.option("signed-by"))
}
