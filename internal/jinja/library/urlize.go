package library

import (
	"net/netip"
	"slices"
	"strings"
	"unicode"

	"github.com/brine-project/brine/internal/jinja/py"
	"github.com/brine-project/brine/internal/pytext"
)

// linker turns the addresses in escaped text into links.
type linker struct {
	*py.Call
	attributes string
	schemes    []string
}

func urlize(c *py.Call) py.Value {
	rel := append(strings.Fields(c.TextOr(3, "")), "noopener")
	if c.Flag(1, false) {
		rel = append(rel, "nofollow")
	}
	slices.Sort(rel)
	l := linker{Call: c, attributes: ` rel="` + string(c.Escape(strings.Join(slices.Compact(rel), " "))) + `"`}
	if target := c.TextOr(2, ""); target != "" {
		l.attributes += ` target="` + string(c.Escape(target)) + `"`
	}
	if c.Or(4, nil) != nil {
		for scheme := range c.Each(c.Arg(4)) {
			l.schemes = append(l.schemes, c.Str(scheme))
		}
	}
	return safeIfEscaping(c, py.MapWords(string(c.Escape(c.Self)), func(r rune) bool { return !pytext.IsSpace(r) }, l.word))
}

// word links a word without the punctuation around it, but keeps its brackets balanced.
func (l linker) word(word string) string {
	l.Alloc(2*len(word) + len(l.attributes) + len(l.schemes)*py.ItemSize + 2*py.ItemSize)
	inner := trimAny(word, strings.CutPrefix, "(", "&lt;")
	address := trimAny(inner, strings.CutSuffix, ")", ".", ",", "&gt;")
	for _, pair := range [][2]string{{"(", ")"}, {"&lt;", "&gt;"}} {
		open := strings.Count(address, pair[0])
		if open <= strings.Count(address, pair[1]) {
			continue
		}
		for range min(open, strings.Count(inner[len(address):], pair[1])) {
			address = inner[:len(address)+strings.Index(inner[len(address):], pair[1])+len(pair[1])]
		}
	}
	return word[:len(word)-len(inner)] + l.link(address) + inner[len(address):]
}

func trimAny(text string, cut func(text, affix string) (string, bool), affixes ...string) string {
	for before := -1; before != len(text); {
		before = len(text)
		for _, affix := range affixes {
			text, _ = cut(text, affix)
		}
	}
	return text
}

func (l linker) link(address string) string {
	anchor := func(target, attributes, label string) string {
		return `<a href="` + target + `"` + attributes + ">" + label + "</a>"
	}
	mailbox, hasScheme := strings.CutPrefix(address, "mailto:")
	switch {
	case isWebAddress(strings.ToLower(address)):
		label := address
		if limit := l.IntOr(0, len(address)); py.Len(address) > limit {
			label = py.Substring(address, 0, limit) + "..."
		}
		if !strings.HasPrefix(address, "http://") && !strings.HasPrefix(address, "https://") {
			address = "https://" + address
		}
		return anchor(address, l.attributes, label)
	case isMailbox(mailbox) && (hasScheme || !strings.Contains(address, ":") && !strings.HasPrefix(address, "www.")):
		return anchor("mailto:"+mailbox, "", mailbox)
	case slices.ContainsFunc(l.schemes, func(scheme string) bool { return address != scheme && strings.HasPrefix(address, scheme) }):
		return anchor(address, l.attributes, address)
	}
	return address
}

func madeOf(text, punctuation string) bool {
	return text != "" && strings.TrimFunc(text, func(r rune) bool { return py.IsWordChar(r) || strings.ContainsRune(punctuation, r) }) == ""
}

func isMailbox(address string) bool {
	at, dot := strings.LastIndexByte(address, '@'), strings.LastIndexByte(address, '.')
	return at > 0 && address[0] != '@' && dot > at+1 && madeOf(address[at+1:at+2], "") && madeOf(address[at+1:], ".-") && madeOf(address[dot+1:], "")
}

// isWebAddress accepts any host after a scheme or "www.", and without those only the classic top-level domains.
func isWebAddress(address string) bool {
	host := strings.TrimPrefix(strings.TrimPrefix(address, "http://"), "https://")
	hasScheme := len(host) < len(address)
	if end := strings.IndexAny(host, "/?#"); end >= 0 {
		host = host[:end]
	}
	if name := strings.TrimRight(host, "0123456789"); strings.HasSuffix(name, ":") && len(name) < len(host) {
		host = strings.TrimSuffix(name, ":")
	}
	if _, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil {
		return hasScheme
	}
	labels := strings.Split(host, ".")
	top := labels[len(labels)-1]
	if slices.ContainsFunc(labels, func(label string) bool { return !madeOf(label, "%-") }) {
		return false
	}
	if hasScheme || labels[0] == "www" {
		return len(top) >= 2 && strings.TrimFunc(top, unicode.IsLetter) == "" || strings.HasPrefix(top, "xn--")
	}
	return len(labels) > 1 && len(labels[0]) > 1 && slices.Contains(strings.Fields("com net int edu gov org info mil"), top)
}
