package py

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/brine-project/brine/internal/value"
)

// bytesMethods borrow those of str: the bytes become text, and the result becomes bytes again.
func bytesMethods() map[string]*Builtin {
	methods := map[string]*Builtin{
		"decode": Def("encoding errors", decodeBytes),
		"hex":    Def("sep", hexOfBytes),
	}
	for name, method := range strMethods() {
		switch name {
		case "encode", "format", "format_map", "casefold", "isdecimal", "isidentifier", "isnumeric", "isprintable", "maketrans", "translate":
			continue
		}
		borrowed := *method
		borrowed.run = func(c *Call) Value {
			args := make([]Value, len(c.args))
			for i, arg := range c.args {
				args[i] = mapItems(arg, c.widen)
			}
			c.Self, c.args = c.widen(c.Self), args
			return mapItems(method.run(c), narrow)
		}
		methods[name] = &borrowed
	}
	return Table(methods)
}

// privateUse is a block of characters that have no case and are not spaces, as bytes above ASCII must not.
const privateUse = 0xE000

func (c *Call) widen(v Value) Value {
	switch v := v.(type) {
	case string, Markup:
		Throw(Errorf("%s of bytes needs bytes, not a string", c.Name()).WithHint("call .decode() on the bytes first"))
	case value.Bytes:
		c.AllocEach(len(v), utf8.UTFMax)
		return runePerByte(string(v), privateUse)
	}
	return v
}

// runePerByte makes a character of each byte, moving those above ASCII by offset.
func runePerByte(data string, offset rune) string {
	var text strings.Builder
	for i := range len(data) {
		if r := rune(data[i]); r < utf8.RuneSelf {
			text.WriteRune(r)
		} else {
			text.WriteRune(offset + r)
		}
	}
	return text.String()
}

func narrow(v Value) Value {
	text, ok := v.(string)
	if !ok {
		return v
	}
	data := make([]byte, 0, len(text))
	for _, r := range text {
		data = append(data, byte(r))
	}
	return value.Bytes(data)
}

func hexOfBytes(c *Call) Value {
	data, sep := c.Self.(value.Bytes), c.TextOr(0, "")
	c.AllocEach(len(data), 2*ItemSize)
	pairs := make([]string, len(data))
	for i := range pairs {
		pairs[i] = hex.EncodeToString([]byte{data[i]})
	}
	return c.Join(pairs, sep)
}

// codec returns the plain name of the encoding in argument 0.
func codec(c *Call) string {
	name := c.TextOr(0, "utf-8")
	switch plain := strings.ToLower(strings.NewReplacer("-", "", "_", "").Replace(name)); plain {
	case "utf8", "ascii", "latin1", "utf16", "utf16le", "utf16be":
		return plain
	case "usascii":
		return "ascii"
	case "iso88591":
		return "latin1"
	}
	panic(Exception{Errorf("unknown encoding '%s'", name).WithHint("use utf-8, utf-16, utf-16-le, utf-16-be, latin-1 or ascii")})
}

func encodeText(c *Call) Value {
	text := c.SelfText()
	c.AllocEach(len(text), len("&#255;"))
	switch name := codec(c); name {
	case "utf8":
		return value.Bytes(text)
	case "ascii":
		return encodeNarrow(c, text, 0x7f)
	case "latin1":
		return encodeNarrow(c, text, 0xff)
	default:
		var order binary.AppendByteOrder = binary.LittleEndian
		if name == "utf16be" {
			order = binary.BigEndian
		}
		if name == "utf16" {
			text = "\ufeff" + text
		}
		var data []byte
		for _, unit := range utf16.Encode([]rune(text)) {
			data = order.AppendUint16(data, unit)
		}
		return value.Bytes(data)
	}
}

func encodeNarrow(c *Call, text string, highest rune) value.Bytes {
	var data []byte
	for _, r := range text {
		if r <= highest {
			data = append(data, byte(r))
			continue
		}
		switch c.TextOr(1, "strict") {
		case "ignore":
		case "replace":
			data = append(data, '?')
		case "xmlcharrefreplace":
			data = fmt.Appendf(data, "&#%d;", r)
		case "backslashreplace":
			data = append(data, escapeNonASCII(string(r))...)
		default:
			Throw(Errorf("the encoding %s has no character %q", c.Text(0), r).WithHint("encode as utf-8, or pass errors='replace'"))
		}
	}
	return value.Bytes(data)
}

func escapeNonASCII(text string) string {
	var b strings.Builder
	for _, r := range text {
		switch {
		case r < utf8.RuneSelf:
			b.WriteRune(r)
		case r <= 0xff:
			fmt.Fprintf(&b, `\x%02x`, r)
		case r <= 0xffff:
			fmt.Fprintf(&b, `\u%04x`, r)
		default:
			fmt.Fprintf(&b, `\U%08x`, r)
		}
	}
	return b.String()
}

func decodeBytes(c *Call) Value {
	data, name := string(c.Self.(value.Bytes)), codec(c)
	c.AllocEach(len(data), utf8.UTFMax)
	switch name {
	case "latin1":
		return runePerByte(data, 0)
	case "utf16", "utf16le", "utf16be":
		return decodeUTF16(data, name)
	}
	var text strings.Builder
	for data != "" {
		r, size := utf8.DecodeRuneInString(data)
		if r < utf8.RuneSelf || size > 1 && name == "utf8" {
			text.WriteRune(r)
		} else {
			text.WriteString(undecodable(c, data[0]))
			size = 1
		}
		data = data[size:]
	}
	return text.String()
}

func undecodable(c *Call, b byte) string {
	switch c.TextOr(1, "strict") {
	case "ignore":
		return ""
	case "replace":
		return string(utf8.RuneError)
	case "backslashreplace":
		return fmt.Sprintf(`\x%02x`, b)
	}
	panic(Exception{Errorf("the byte %#02x is not valid %s", b, c.TextOr(0, "utf-8")).WithHint("name the right encoding, or pass errors='replace'")})
}

func decodeUTF16(data, name string) string {
	if len(data)%2 != 0 {
		Raise("UTF-16 needs an even number of bytes")
	}
	var order binary.ByteOrder = binary.LittleEndian
	if name == "utf16be" || name == "utf16" && strings.HasPrefix(data, "\xfe\xff") {
		order = binary.BigEndian
	}
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = order.Uint16([]byte(data[2*i : 2*i+2]))
	}
	if name == "utf16" {
		return strings.TrimPrefix(string(utf16.Decode(units)), "\ufeff")
	}
	return string(utf16.Decode(units))
}
