// Package args reads a function's arguments from command-line words, as Salt
// does: each word is YAML, with exceptions that keep ordinary text as it is.
package args

import (
	"math/big"
	"slices"
	"strings"
	"unicode"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

// Parse sorts words into positional arguments and key=value ones. The values
// of the keys in noParse stay text.
func Parse(words []string, noParse []string) bind.Args {
	args := bind.Args{Keywords: &value.Dict{}}
	for _, word := range words {
		switch key, text, ok := Keyword(word); {
		case !ok:
			args.Positional = append(args.Positional, Value(word))
		case slices.Contains(noParse, key):
			args.Keywords.Set(key, text)
		default:
			args.Keywords.Set(key, Value(text))
		}
	}
	return args
}

// Keyword splits a word of the form key=value. "a==b" is not one, and neither
// is a word of several lines.
func Keyword(word string) (key, text string, ok bool) {
	key, text, ok = strings.Cut(word, "=")
	text = strings.TrimSuffix(text, "\n")
	if !ok || !isKey(key) || strings.HasPrefix(text, "=") || strings.Contains(text, "\n") {
		return "", "", false
	}
	return key, text, true
}

func isKey(key string) bool {
	for i, r := range key {
		if r != '_' && !unicode.IsLetter(r) && (i == 0 || r != '.' && r != '-' && !unicode.IsNumber(r)) {
			return false
		}
	}
	return key != ""
}

// Value reads one word. What is not valid YAML is text.
func Value(word string) value.Value {
	switch trimmed := strings.TrimSpace(word); {
	case word == "None":
		return nil
	case trimmed == "" || trimmed == "---" || trimmed == "..." || word == "|" || word == "!",
		strings.ContainsAny(word, "\t\r\n"),
		strings.Contains(word, "_") && strings.Trim(trimmed, "0123456789_") == "": // such as a job id
		return word
	}
	v, err := yaml.LoadPlain(word, nil, yaml.Limits{})
	if err != nil || !isMeant(word, v) {
		return word
	}
	return v
}

// isMeant reports whether the YAML reading of word is likely what the user intended.
func isMeant(word string, v value.Value) bool {
	hasComment := strings.Contains(word, "#")
	switch v.(type) {
	case nil, string:
		return !hasComment
	case bool, int, *big.Int, float64:
		return true
	case *value.Dict:
		return hasComment || word[0] == '{'
	case *value.List:
		return hasComment || word[0] == '['
	}
	return false
}
