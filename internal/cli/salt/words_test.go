package salt

import (
	"fmt"
	"strings"
	"testing"
)

func TestDivide(t *testing.T) {
	for words, want := range map[string]string{
		", a , b c":   "[[] [a] [b c]]",
		"a,b , c , d": "[[a,b] [c] [d]]",
		"a,b c,":      "[[a] [b c] []]",
		"a":           "[[a] [] []]",
		"a,b,c,d":     "[]",
	} {
		got, err := divide(strings.Fields(words), 3, ",")
		if fmt.Sprint(got) != want || (err != nil) != (want == "[]") {
			t.Errorf("%q gives %v, %v; want %s", words, got, err, want)
		}
	}
}
