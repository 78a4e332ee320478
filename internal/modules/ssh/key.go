package ssh

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"strings"
	"unicode"
)

// Key is one line of an authorized_keys file.
type Key struct{ Options, Kind, Data, Comment string }

// String gives the line as Salt writes it, which ends in a space if there is no comment.
func (k Key) String() string {
	return strings.TrimLeft(k.Options+" "+k.Kind+" "+k.Data+" "+k.Comment, " ")
}

// ParseKey reads a line in the format that sshd(8) describes.
func ParseKey(line string) (k Key, ok bool) {
	first, rest := cutField(line)
	if first == "" || first[0] == '#' {
		return Key{}, false
	}
	if !isKind(first) {
		k.Options = first
		first, rest = cutField(rest)
	}
	k.Kind = first
	k.Data, k.Comment = cutField(rest)
	return k, isKind(k.Kind) && k.Data != ""
}

// NewKey reads a whole line or, with enc for its type, a key's base64 text. The line's own comment and options win.
func NewKey(text, enc, comment string, options []string) (k Key, err error) {
	k, whole := ParseKey(text)
	if !whole {
		k = Key{}
		k.Data, k.Comment = cutField(text)
		k.Kind, err = fullKind(enc)
	}
	k.Options, k.Comment = cmp.Or(k.Options, strings.Join(options, ",")), cmp.Or(k.Comment, strings.TrimSpace(comment))
	return k, err
}

// cutField splits at the first white space that is not between double quotes.
func cutField(text string) (field, rest string) {
	text = strings.TrimSpace(text)
	quoted := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case !quoted && c < unicode.MaxASCII && unicode.IsSpace(rune(c)):
			return text[:i], strings.TrimSpace(text[i:])
		}
	}
	return text, ""
}

func isKind(word string) bool {
	word = strings.TrimPrefix(word, "sk-")
	return strings.HasPrefix(word, "ssh-") || strings.HasPrefix(word, "ecdsa-") || strings.HasPrefix(word, "rsa-sha2-") || strings.HasPrefix(word, "webauthn-")
}

// fullKind expands the short names that `enc` takes.
func fullKind(name string) (string, error) {
	switch name {
	case "r", "rsa":
		return "ssh-rsa", nil
	case "d", "dsa", "dss":
		return "ssh-dss", nil
	case "e", "ecdsa":
		return "ecdsa-sha2-nistp256", nil
	case "ed25519":
		return "ssh-ed25519", nil
	}
	if !isKind(name) {
		return "", fmt.Errorf("'%s' is not a type of SSH key, such as ssh-ed25519 or ssh-rsa", name)
	}
	return name, nil
}

func (k Key) validate() error {
	if _, err := base64.StdEncoding.DecodeString(k.Data); err != nil || k.Data == "" {
		return fmt.Errorf("'%s' is not a public key; give its base64 text, or a whole line of an authorized_keys file", k.Data)
	}
	if again, _ := ParseKey(k.String()); again != k || strings.ContainsAny(k.String(), "\r\n") {
		return fmt.Errorf("the options or comment of the key '%s' hold a line break, or a space outside quotes", k.Data)
	}
	return nil
}
