package source

import (
	"strings"
	"testing"
)

func TestPickDigest(t *testing.T) {
	a, b, c := strings.Repeat("a", 32), strings.Repeat("b", 64), strings.Repeat("C", 128)
	list := "# made by release.sh\r\n" + a + "  my-tool.tgz\r\n" + b + " *./dist/tool.tgz\r\nSHA512 (notes.txt) = " + c
	for name, want := range map[string]string{"tool.tgz": "sha256=" + b, "notes.txt": "sha512=" + strings.ToLower(c), "unlisted": "md5=" + a} {
		if got, ok := pickDigest(list, "", name); !ok || got.String() != want {
			t.Errorf("%s: got %s", name, got)
		}
	}
	for _, text := range []string{"", "sha256=" + a, a + "0", "md5=" + strings.Repeat("g", 32)} {
		if got, ok := ParseDigest(text); ok {
			t.Errorf("%q was read as %s", text, got)
		}
	}
}
