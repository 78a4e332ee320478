// Package pyre is Python's re and fnmatch. Patterns are translated for a
// backtracking engine, so every search has a time limit.
package pyre

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/dlclark/regexp2/v2"
	"github.com/dlclark/regexp2/v2/syntax"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

// Flags are Python's, with the same numbers, which trees sometimes give.
type Flags int

// The flags. Locale and Unicode change nothing.
const (
	IgnoreCase Flags = 2 << iota
	Locale
	Multiline
	DotAll
	Unicode
	Verbose
	_
	ASCII
)

// FlagNamed returns the flag that Python calls name, such as "MULTILINE" or "m".
func FlagNamed(name string) (Flags, bool) {
	switch strings.ToUpper(name) {
	case "I", "IGNORECASE":
		return IgnoreCase, true
	case "L", "LOCALE":
		return Locale, true
	case "M", "MULTILINE":
		return Multiline, true
	case "S", "DOTALL":
		return DotAll, true
	case "U", "UNICODE":
		return Unicode, true
	case "X", "VERBOSE":
		return Verbose, true
	case "A", "ASCII":
		return ASCII, true
	}
	return 0, false
}

const defaultTimeout = 5 * time.Second

// TimeoutFrom reads the option regex_timeout, in seconds; it is 0 when unset.
func TimeoutFrom(opts *value.Dict) time.Duration {
	switch seconds := opts.Get("regex_timeout").(type) {
	case int:
		return time.Duration(seconds) * time.Second
	case float64:
		return time.Duration(seconds * float64(time.Second))
	}
	return 0
}

// Regexp is a compiled pattern. It is safe for concurrent use.
type Regexp struct {
	pattern string
	timeout time.Duration
	names   []string // of each group, from 0; "" for one without
	// mayPreferEmpty is set when an empty match can hide a longer one at the same place.
	mayPreferEmpty bool

	anywhere, atStart, whole, notEmpty engine
}

// engine compiles one form of the pattern when it is first needed.
type engine func() (*regexp2.Regexp, error)

// Compile is re.compile. A timeout of 0 means the default, five seconds for each match.
func Compile(pattern string, flags Flags, timeout time.Duration) (*Regexp, error) {
	t, err := translate(pattern, flags)
	if err != nil {
		return nil, invalid(pattern, err)
	}
	re := &Regexp{pattern: pattern, timeout: cmp.Or(timeout, defaultTimeout), names: t.names, mayPreferEmpty: t.mayPreferEmpty}
	body, options := t.out.String(), t.options()
	form := func(before, after string) engine {
		return sync.OnceValues(func() (*regexp2.Regexp, error) {
			compiled, err := regexp2.Compile(before+body+after, options)
			if err != nil {
				return nil, invalid(pattern, err)
			}
			compiled.MatchTimeout = re.timeout
			return compiled, nil
		})
	}
	re.anywhere, re.atStart = form("", ""), form(`\A(?:`, ")")
	re.whole, re.notEmpty = form(`\A(?:`, `)\z`), form(`\G(?:`, `)(?!\G)`)
	if _, err := re.anywhere(); err != nil {
		return nil, err
	}
	return re, nil
}

func invalid(pattern string, err error) error {
	reason := err.Error()
	if fault, ok := errors.AsType[*syntax.Error](err); ok { // its own message shows the translated pattern
		reason = fmt.Sprintf(fault.Code.String(), fault.Args...)
	}
	return diag.Errorf(diag.Argument, diag.Pos{}, "invalid regular expression %s: %s", value.Repr(pattern), reason).
		WithHint("put a backslash before a sign that is meant literally")
}

func (re *Regexp) gaveUp(err error) error {
	why := "needs too much memory"
	if errors.Is(err, regexp2.ErrMatchTimeout) {
		why = "ran for more than " + re.timeout.String()
	}
	return diag.Errorf(diag.Limit, diag.Pos{}, "the regular expression %s %s", value.Repr(re.pattern), why).
		WithHint("remove nested repeats such as (a+)+, or raise the option regex_timeout")
}

// String returns the pattern as it was given.
func (re *Regexp) String() string { return re.pattern }

// NumGroups returns the number of capturing groups.
func (re *Regexp) NumGroups() int { return len(re.names) - 1 }

// Escape is re.escape.
func Escape(text string) string {
	var b strings.Builder
	for i := range len(text) {
		if strings.IndexByte("()[]{}?*+-|^$\\.&~# \t\n\r\v\f", text[i]) >= 0 {
			b.WriteByte('\\')
		}
		b.WriteByte(text[i])
	}
	return b.String()
}
