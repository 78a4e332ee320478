package pyre

import (
	"strings"
	"testing"
	"time"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

func compile(t *testing.T, pattern string, flags Flags) *Regexp {
	t.Helper()
	re, err := Compile(pattern, flags, 0)
	if err != nil {
		t.Fatal(err)
	}
	return re
}

// The wanted values are Python's.
func TestSub(t *testing.T) {
	for _, c := range []struct {
		pattern                 string
		flags                   Flags
		replacement, text, want string
	}{
		{`(?P<k>\w+)=(\d+)`, 0, `\2:\g<k>\n\.`, "größe=4", "4:größe\n\\."},
		{`(?P<q>['"]).*?(?P=q)`, 0, "S", `'a"' "b"`, "S S"},
		{`^#?port.*$`, Multiline | IgnoreCase, "Port 2", "a\n#PORT 1\nb", "a\nPort 2\nb"},
		{`x*`, 0, "-", "axb", "-a--b-"},
		{`|a`, 0, "-", "a", "---"},
		{`a\Z`, 0, "-", "a\n", "a\n"},
		{`a{,2}b`, 0, "-", "aaab", "a-"},
		{`[a-z-[x]]`, 0, "-", "[]", "-"},
		{`\<\_`, 0, "-", "<_", "-"},
		{`(?a)\b\w+`, 0, "-", "éab", "é-"},
		{"a b # words\n [ ]", Verbose, "-", "ab ", "-"},
		{`(a)|b`, 0, `[\1]`, "ab", "[a][]"},
		{`b`, 0, "é", "\xffb\xfe", "\xffé\xfe"},
	} {
		if got, _, err := compile(t, c.pattern, c.flags).Sub(c.replacement, c.text, 0); err != nil || got != c.want {
			t.Errorf("%s on %q = %q, %v; want %q", c.pattern, c.text, got, err, c.want)
		}
	}
}

func TestResults(t *testing.T) {
	re := compile(t, `(?P<n>\d)|(,)`, 0)
	found, _ := re.FindAll("1,é2")
	parts, _ := re.Split("a1b,c", 1)
	first, _ := re.Search("é7")
	atStart, _ := re.Match("é7")
	whole, _ := re.FullMatch("77")
	got := value.Repr(value.Tuple{value.Tuple(found), value.Tuple(parts), first.GroupDict(), atStart == nil, whole == nil})
	if want := "((('1', ''), ('', ','), ('2', '')), ('a', '1', None, 'b,c'), {'n': '7'}, True, True)"; got != want {
		t.Errorf("got %s", got)
	}
	if m, _ := compile(t, Escape("a.b (c)#"), Verbose).FullMatch("a.b (c)#"); m == nil {
		t.Error("an escaped text does not match itself")
	}
}

func TestErrorsShowTheUsersPattern(t *testing.T) {
	for _, pattern := range []string{"(a", "a)", "[a", "*a", `\p`, `\2`, "(?<n>a)", "[z-a]", `\x4`} {
		if _, err := Compile(pattern, 0, 0); err == nil || !strings.Contains(err.Error(), value.Repr(pattern)) {
			t.Errorf("Compile(%q) = %v", pattern, err)
		}
	}
	if _, _, err := compile(t, "a", 0).Sub(`\1`, "a", 0); err == nil {
		t.Error("a replacement named a group that is not there")
	}
}

func TestRunawayNamesTheOption(t *testing.T) {
	re, err := Compile(`^(a|aa)+\1$`, 0, time.Millisecond)
	if err == nil {
		_, err = re.Search(strings.Repeat("a", 200) + "!")
	}
	if diag.KindOf(err) != diag.Limit || !strings.Contains(err.Error(), "regex_timeout") {
		t.Errorf("got %v", err)
	}
}

func TestFnmatch(t *testing.T) {
	for c, want := range map[[2]string]bool{
		{"*.conf", "a/b.conf"}: true, {"w?b", "wéb"}: true, {"web[!1-3]", "web2"}: false, {"[]]x", "]x"}: true,
		{"[a", "[a"}: true, {`\*`, `\a`}: true, {"WEB", "web"}: false, {"", ""}: true,
		{strings.Repeat("*a", 40) + "b", strings.Repeat("a", 200)}: false,
	} {
		if Fnmatch(c[0], c[1]) != want {
			t.Errorf("Fnmatch(%q, %q) is not %v", c[0], c[1], want)
		}
	}
}
