package agent

import (
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestOnlyTheMastersFreshJobsAreTaken(t *testing.T) {
	master, other := must(pki.LoadPair(t.TempDir(), "a", pki.MinBits)), must(pki.LoadPair(t.TempDir(), "b", pki.MinBits))
	first, second := wire.NewKey(), wire.NewKey()
	c := &saltChannel{}
	for _, step := range []struct {
		held, sealedWith *wire.Key
		signer           *pki.PrivateKey
		serial           int
		refusal          string
	}{
		{first, first, master, 5, ""},
		{first, first, master, 5, "replay"},
		{first, first, other, 6, "not signed by the master"}, // every minion has the shared key
		{first, first, nil, 6, "not signed"},
		{second, first, master, 6, ""}, // it was on its way while the minion signed in again
		{second, second, master, 1, ""},
	} {
		c.session.Store(&session{master: master.Public(), shared: step.held})
		sealed := must(step.sealedWith.Seal(value.DictOf("serial", step.serial), ""))
		wrapper := value.DictOf("load", sealed)
		if step.signer != nil {
			wrapper.Set("sig", value.Bytes(must(step.signer.Sign("", []byte(sealed)))))
		}
		_, err := c.openJob(t.Context(), must(wire.Marshal(wrapper)))
		if (err == nil) != (step.refusal == "") || err != nil && !strings.Contains(err.Error(), step.refusal) {
			t.Errorf("job %d gives %v, want %q", step.serial, err, step.refusal)
		}
	}
}
