package yaml

import (
	"encoding/base64"
	"errors"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/brine-project/brine/internal/value"
)

// kind is the type that YAML 1.1 gives an unquoted scalar.
type kind uint8

const (
	textKind kind = iota
	nullKind
	trueKind
	falseKind
	intKind
	floatKind
	timeKind
	signKind // "<<" and "=", which mean something as keys
)

// longestNumber is Python's own limit on digits; it keeps conversion cheap.
const longestNumber = 4300

var (
	intForm = lazyPattern(`[-+]?(?:0b[01_]+|0[0-7_]*|0x[\da-fA-F_]+|[1-9][\d_]*(?::[0-5]?\d)*)`)

	floatForm = lazyPattern(`(?:[-+]?\d[\d_]*\.[\d_]*|\.\d[\d_]*)(?:[eE][-+]\d+)?` +
		`|[-+]?\d[\d_]*(?::[0-5]?\d)+\.[\d_]*|[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)`)

	timeForm = lazyPattern(`(\d{4}-\d\d-\d\d)|(\d{4}-\d\d?-\d\d?)(?:[Tt]|[ \t]+)(\d\d?:\d\d:\d\d(?:\.\d*)?)` +
		`(?:[ \t]*(?:Z|([-+]\d\d?)(?::(\d\d))?))?`)
)

func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:` + pattern + `)$`) })
}

func classify(text string) kind {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return nullKind
	case "true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON":
		return trueKind
	case "false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF":
		return falseKind
	case "<<", "=":
		return signKind
	}
	switch first := text[0]; {
	case (first < '0' || first > '9') && first != '-' && first != '+' && first != '.', len(text) > longestNumber:
		return textKind
	case strings.Trim(text, "01234567") == "", first != '0' && strings.Trim(text, "0123456789") == "", intForm().MatchString(text):
		return intKind
	case strings.Count(text, ".") == 1 && floatForm().MatchString(text):
		return floatKind
	case len(text) > 4 && text[4] == '-' && timeForm().MatchString(text):
		return timeKind
	}
	return textKind
}

// plain types an unquoted scalar. What only looks like a number or date, such as 0x_, stays text.
func (d dialect) plain(text string) value.Value {
	switch classify(text) {
	case nullKind:
		return nil
	case trueKind:
		return true
	case falseKind:
		return false
	case intKind:
		if n, ok := d.parseInt(text); ok {
			return n
		}
	case floatKind:
		if f, ok := parseFloat(text); ok {
			return f
		}
	case timeKind:
		if t, ok := d.parseTime(text); ok {
			return t
		}
	}
	return text
}

// tagged types a scalar as its tag demands.
func (d dialect) tagged(tag, text string) (v value.Value, fits, known bool) {
	switch tag {
	case "!!str", "!!python/unicode", "!!merge", "!!value":
		return text, true, true
	case "!!null":
		return nil, true, true
	case "!!bool":
		word := classify(strings.ToLower(text))
		return word == trueKind, word == trueKind || word == falseKind, true
	case "!!int":
		v, fits = d.parseInt(text)
	case "!!float":
		v, fits = parseFloat(text)
	case "!!timestamp":
		v, fits = d.parseTime(text)
	case "!!binary":
		data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), ""))
		v, fits = value.Bytes(data), err == nil
	default:
		return nil, false, false
	}
	return v, fits, true
}

func (d dialect) parseInt(text string) (value.Value, bool) {
	digits, negative := cutSign(strings.ReplaceAll(text, "_", ""))
	base := 10
	switch {
	case len(text) > longestNumber:
		return nil, false
	case strings.HasPrefix(digits, "0x"):
		digits, base = digits[2:], 16
	case strings.HasPrefix(digits, "0b"):
		digits, base = digits[2:], 2
	// Salt reads 0644 as 644, for file modes, but overlooks a number with a sign.
	case strings.HasPrefix(digits, "0") && (d.standard || text[0] != '0'):
		base = 8
	}
	if n, err := strconv.ParseInt(digits, base, strconv.IntSize); err == nil && !negative {
		return int(n), true
	}
	total, sixty := new(big.Int), big.NewInt(60)
	for part := range strings.SplitSeq(digits, ":") {
		n, ok := new(big.Int).SetString(part, base)
		if !ok {
			return nil, false
		}
		total.Add(total.Mul(total, sixty), n)
	}
	if negative {
		total.Neg(total)
	}
	return value.Int(total), true
}

func parseFloat(text string) (float64, bool) {
	digits, negative := cutSign(strings.ToLower(strings.ReplaceAll(text, "_", "")))
	if digits == ".inf" || digits == ".nan" {
		digits = digits[1:]
	}
	total := 0.0
	for part := range strings.SplitSeq(digits, ":") {
		f, err := strconv.ParseFloat(part, 64)
		if err != nil && !errors.Is(err, strconv.ErrRange) {
			return 0, false
		}
		total = total*60 + f
	}
	if negative {
		total = math.Copysign(total, -1)
	}
	return total, true
}

func cutSign(text string) (digits string, negative bool) {
	if digits, negative = strings.CutPrefix(text, "-"); negative {
		return digits, true
	}
	return strings.TrimPrefix(text, "+"), false
}

// parseTime leaves the text alone under Salt's rules, and in a stream. Otherwise a time with a zone is moved to UTC.
func (d dialect) parseTime(text string) (value.Value, bool) {
	if !d.standard || d.stream {
		return text, true
	}
	parts := timeForm().FindStringSubmatch(text)
	if parts == nil {
		return nil, false
	}
	if parts[1] != "" {
		day, err := time.Parse(time.DateOnly, parts[1])
		return value.DateTime{Time: day, DateOnly: true}, err == nil
	}
	t, err := time.Parse("2006-1-2 15:04:05", parts[2]+" "+strings.TrimSuffix(parts[3], "."))
	if parts[4] != "" {
		offset, _ := time.ParseDuration(parts[4] + "h0" + parts[5] + "m") // the pattern has checked the digits
		t = t.Add(-offset)
	}
	return value.DateTime{Time: t.Truncate(time.Microsecond)}, err == nil
}
