package device

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/brine-project/brine/internal/host/files"
)

func TestTheDiffOfTheMiddleIsThatOfTheWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		lines := make([]string, rapid.IntRange(0, 30).Draw(t, "lines"))
		for i := range lines {
			lines[i] = strconv.Itoa(i) + "\n"
		}
		from := rapid.IntRange(0, len(lines)).Draw(t, "from")
		to := rapid.IntRange(from, len(lines)).Draw(t, "to")
		fresh := slices.Repeat([]string{"new\n"}, rapid.IntRange(0, 2).Draw(t, "added"))
		before, after := strings.Join(lines, ""), strings.Join(slices.Concat(lines[:from], fresh, lines[to:]), "")
		if got, want := diffOfMiddle(before, after), files.DiffText(before, after); got != want {
			t.Fatalf("got\n%s\nwant\n%s", got, want)
		}
	})
}
