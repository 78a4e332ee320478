//go:build integration

package install

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	// The programs are built at run time; this import tells `go test` when its cached result is stale.
	_ "github.com/brine-project/brine/internal/cli/brine"
	"github.com/brine-project/brine/internal/host/hosttest"
)

// makeRelease packages an ordinary build, which the build cache has, and signs it with a new key.
const makeRelease = `
go build -ldflags '-s -w' -o "$WORK/built/linux_$ARCH/" ./cmd/brine ./cmd/brine-minion
export GNUPGHOME="$WORK/gnupg"
mkdir -m 700 "$GNUPGHOME"
gpg --quiet --batch --passphrase '' --quick-generate-key 'A test release' rsa2048 sign never
gpg --armor --export-secret-keys >"$WORK/key.asc"
gpgconf --kill gpg-agent
` + packageBuilt + ` "$RELEASE"`

const packageBuilt = `scripts/release -built "$WORK/built" -programs brine,brine-minion -targets "linux/$ARCH" -key "$WORK/key.asc"`

func TestMain(m *testing.M) {
	if hosttest.Inside() {
		os.Exit(m.Run())
	}
	work, err := os.MkdirTemp("", "brine-release-")
	if err == nil {
		err = errors.Join(os.Chmod(work, 0o755), os.Chdir("../.."), os.Setenv("WORK", work), os.Setenv("RELEASE", filepath.Join(work, "release")),
			os.Setenv("ARCH", runtime.GOARCH), os.Setenv("SOURCE_DATE_EPOCH", fmt.Sprint(time.Now().Unix())))
	}
	if err == nil {
		_, err = try(makeRelease)
	}
	status := 1
	if err == nil {
		status = m.Run()
	} else {
		fmt.Fprintln(os.Stderr, err)
	}
	os.RemoveAll(work)
	os.Exit(status)
}

func try(script string) (string, error) {
	out, err := exec.Command("bash", "-euc", script).CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", script, err, out)
	}
	return string(out), err
}

// run runs a script, which must succeed and print each of the texts.
func run(t *testing.T, script string, texts ...string) {
	t.Helper()
	out, err := try(script)
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range texts {
		if !strings.Contains(out, text) {
			t.Errorf("%s: no %q in\n%s", script, text, out)
		}
	}
}

// refused runs a command, which must fail and say why.
func refused(t *testing.T, command, reason string) {
	t.Helper()
	run(t, "if "+command+"; then exit 1; fi", reason)
}

func eventually(t *testing.T, script string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(200 * time.Millisecond) {
		if _, err := try(script); err == nil {
			return
		} else if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}

func TestAReleaseIsSignedAndComesOutTheSameAgain(t *testing.T) {
	run(t, `cd "$RELEASE"; sha256sum --check SHA256SUMS
		export GNUPGHOME="$WORK/gnupg"; gpg --dearmor <brine.asc >"$WORK/public.gpg"; gpgv --keyring "$WORK/public.gpg" SHA256SUMS.asc SHA256SUMS`,
		"install.sh: OK", "Good signature")
	run(t, `tar -xOzf "$RELEASE"/brine_*.tar.gz --wildcards '*/THIRD-PARTY-LICENSES' | grep ^====`, "Go: LICENSE", "modernc.org/sqlite")
	run(t, `umask 077; TZ=Asia/Tokyo `+packageBuilt+` "$WORK/again"; diff -r "$RELEASE" "$WORK/again"`)
}
