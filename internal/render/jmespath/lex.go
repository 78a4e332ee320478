package jmespath

import (
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/jinja/py"
	"github.com/brine-project/brine/internal/json"
)

// The kinds of token that carry a value. Any other is spelt by its kind.
const (
	end        = "the end"
	word       = "a name"
	quotedWord = "a quoted name"
	literal    = "a literal"
	number     = "a number"
)

type token struct {
	kind  string
	value py.Value
}

const wordCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789"

// scan returns the first token of text, and what follows it.
func scan(text string) (token, string) {
	if text = strings.TrimLeft(text, " \t\r\n"); text == "" {
		return token{kind: end}, ""
	}
	for _, symbol := range [...]string{"[]", "[?", "||", "&&", "==", "!=", "<=", ">="} {
		if rest, ok := strings.CutPrefix(text, symbol); ok {
			return token{kind: symbol}, rest
		}
	}
	switch first := text[0]; {
	case first == '"' || first == '\'' || first == '`':
		return scanQuoted(text)
	case first == '-' || first >= '0' && first <= '9':
		rest := strings.TrimLeft(text[1:], "0123456789")
		if n, err := strconv.Atoi(text[:len(text)-len(rest)]); err == nil {
			return token{number, n}, rest
		}
	case strings.IndexByte(wordCharacters, first) >= 0:
		rest := strings.TrimLeft(text, wordCharacters)
		return token{word, text[:len(text)-len(rest)]}, rest
	case strings.IndexByte(".*[]{}(),:@&|!<>", first) >= 0:
		return token{kind: text[:1]}, text[1:]
	}
	panic(mistake("cannot be read from %q on", text))
}

func scanQuoted(text string) (token, string) {
	quote := text[:1]
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case text[0]:
			return quoted(quote, text[1:i]), text[i+1:]
		}
	}
	panic(mistake("has a %s that is never closed", quote))
}

func quoted(quote, body string) token {
	if quote == `"` {
		return token{quotedWord, py.Must(json.Load(quote+body+quote, nil))}
	}
	body = strings.ReplaceAll(body, `\`+quote, quote)
	if quote == "'" {
		return token{literal, body}
	}
	if v, err := json.Load(body, nil); err == nil {
		return token{literal, v}
	}
	return token{literal, strings.TrimLeft(body, " ")} // an older form of string, still accepted
}

func mistake(format string, args ...any) py.Exception {
	return py.Exception{Err: py.Errorf("the JMESPath expression "+format, args...).
		WithHint("write text in single quotes, and numbers in backticks")}
}
