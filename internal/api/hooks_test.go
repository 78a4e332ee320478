package api

import (
	"net/http"
	"testing"
)

// The values are those of GitHub's page "Validating webhook deliveries".
func TestGitHubsOwnSignatureIsTaken(t *testing.T) {
	const secret = "It's a Secret to Everybody"
	h := http.Header{}
	h.Set("x-hub-signature-256", "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17")
	if !knowsSecret(h, "Hello, World!", secret) || knowsSecret(h, "Hello, World!\n", secret) {
		t.Error("the signature must hold for its body, and for no other")
	}
}
