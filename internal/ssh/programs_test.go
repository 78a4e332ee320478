package ssh

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestAReplacedProgramGetsItsOwnHash(t *testing.T) {
	dir := t.TempDir()
	for _, content := range []string{"first build", "the second build"} {
		if err := os.WriteFile(filepath.Join(dir, "brine-minion-freebsd-arm64"), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		for range 2 {
			p, err := (&programs{dir: dir, cacheDir: dir}).of(platformOf("FreeBSD aarch64"))
			if err != nil || p.sum != fmt.Sprintf("%x", sha256.Sum256([]byte(content))) {
				t.Fatalf("%s: got %v, %v", content, p, err)
			}
		}
	}
}
