//go:build unix

package master_test

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"testing"

	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/transport"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

func TestARushOfSignInsStarvesNoReturn(t *testing.T) {
	f := fleettest.New(t, autoAccept+"autoreject_file: slow")
	salt, link := signedIn(t, f, "salt", ""), signedIn(t, f, "link", linked)
	// A sign-in that reads this pipe keeps its turn until the pipe is closed.
	f.Check(syscall.Mkfifo(f.Path("master/slow"), 0o600))
	pipe := must(os.OpenFile(f.Path("master/slow"), os.O_RDWR, 0))
	var rush sync.WaitGroup
	defer rush.Wait()
	defer pipe.Close()
	defer os.Remove(pipe.Name())
	answers := make(chan error, runtime.GOMAXPROCS(0)+1)
	for i := range cap(answers) {
		rush.Go(func() {
			r := transport.NewRequester(f.Address, 1<<20)
			defer r.Close()
			load := value.DictOf("cmd", "_auth", "id", fmt.Sprint("new", i), "pub", publicKeyOf(2048))
			_, err := r.Request(t.Context(), must(wire.Marshal(value.DictOf("enc", "clear", "version", 3, "load", load))))
			answers <- err
		})
	}
	if err := <-answers; !errors.Is(err, transport.ErrNoReply) { // on which a minion waits for up to random_reauth_delay
		t.Errorf("a sign-in that got no turn gives %v", err)
	}
	ret := value.DictOf("jid", "1", "return", true)
	f.Check(salt.Return(t.Context(), ret, 0), link.Return(t.Context(), ret, 0))
	if got := storedReturns(t, f, "1"); !slices.Equal(got, []string{"link True", "salt True"}) {
		t.Errorf("stored: %q", got)
	}
}
