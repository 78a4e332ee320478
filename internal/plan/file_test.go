package plan

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"testing"
)

// If the document of a saved plan came out differently, its seal would no longer hold.
func TestAFileOfFormat1StillGivesItsDocument(t *testing.T) {
	saved, err := os.ReadFile("testdata/format1.plan")
	if err != nil {
		t.Fatal(err)
	}
	p, err := Read(bytes.NewReader(saved))
	if err != nil {
		t.Fatal(err)
	}
	document, err := p.document()
	if sum := fmt.Sprintf("%x", sha256.Sum256(document)); err != nil || sum != "48a8637a8cebd9dcb6e137b909d01eb1337f9364d1f61c80e6036b3223da3d8b" {
		t.Errorf("the document has the digest %s (%v): %s", sum, err, document)
	}
}
