//go:build integration

package render_test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/render"
	"github.com/brine-project/brine/internal/value"
)

// newKeyring makes a GnuPG home with one key, and returns it with a function that encrypts to that key.
func newKeyring(t *testing.T) (home string, seal func(string) string) {
	home = t.TempDir()
	run := func(input, program string, args ...string) string {
		command := exec.Command(program, append([]string{"--homedir", home}, args...)...)
		command.Stdin = strings.NewReader(input)
		output, err := command.Output()
		if err != nil {
			t.Fatalf("%s %v: %v", program, args, err)
		}
		return string(output)
	}
	run("", "gpg", "--batch", "--passphrase", "", "--quick-generate-key", "key@example.test", "future-default", "default", "never")
	t.Cleanup(func() { run("", "gpgconf", "--kill", "gpg-agent") })
	return home, func(plain string) string { return run(plain, "gpg", "--armor", "--encrypt", "-r", "key@example.test") }
}

func TestGPG(t *testing.T) {
	home, seal := newKeyring(t)
	cache, job := render.NewCache(), newJob(value.DictOf("gpg_keydir", home))
	req := render.Request{Source: &diag.Source{Name: "p.sls", Text: "#!yaml|gpg\nlist:\n  - " + value.Repr("<"+seal("s3cret\n")) + "\nplain: 1"}}
	check := func() {
		t.Helper()
		renderer := render.New(nil, cache)
		got, err := renderer.Data(t.Context(), job, req)
		if want := `{'list': ['<s3cret\n\\n'], 'plain': 1}`; err != nil || value.Repr(got) != want {
			t.Errorf("got %s, %v; want %s", value.Repr(got), err, want)
		}
		if got := renderer.Plaintexts(); !slices.Equal(got, []string{"s3cret"}) {
			t.Errorf("the plaintexts are %q", got)
		}
	}
	check()

	broken := render.Request{Source: &diag.Source{Name: "p.sls", Text: "#!gpg|yaml\n" + seal("password: *hunter2")}}
	if _, err := render.New(nil, cache).Data(t.Context(), job, broken); err == nil || !strings.Contains(err.Error(), "p.sls (decrypted):2") || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("an error in decrypted text must give its line and not its words; got %v", err)
	}

	later := seal("other")
	if err := os.RemoveAll(home + "/private-keys-v1.d"); err != nil {
		t.Fatal(err)
	}
	check() // without the key, this can come only from the cache

	if got, err := render.New(nil, cache).Decrypt(t.Context(), job, later); err != nil || got != strings.TrimSpace(later) {
		t.Errorf("a message without a key gave %v, %v", got, err)
	}
	job.Opts().Set("gpg_decrypt_must_succeed", true)
	_, err := render.New(nil, cache).Decrypt(t.Context(), job, later)
	wantError(t, "a message without a key", err, "cannot decrypt", home)
}
