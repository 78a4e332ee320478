// Package key reports the fingerprints of the keys that a minion holds.
package key

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/pki"
)

// New returns the module's functions.
func New() []*fn.Function {
	return []*fn.Function{
		fn.ReadOnly("finger", fingerprintOf(pki.MinionPair+".pub"), fn.Doc{
			Summary: "Report the fingerprint of the minion's key, to compare with 'salt-key -f' on the master.",
			Example: "salt-call --local key.finger",
		}),
		fn.ReadOnly("finger_master", fingerprintOf(pki.KnownMaster), fn.Doc{
			Summary: "Report the fingerprint of the master's key, as the minion has saved it.",
			Example: "salt '*' key.finger_master hash_type=sha512",
		}),
	}
}

type fingerArgs struct {
	HashType string `arg:"hash_type" doc:"Digest to use, instead of the option hash_type."`
}

// fingerprintOf reports on a file in pki_dir, and gives "" while there is none.
func fingerprintOf(name string) fn.Body[fingerArgs, string] {
	return func(_ context.Context, job *fn.Job, a fingerArgs) (string, error) {
		text, err := os.ReadFile(filepath.Join(job.Opts().Text("pki_dir"), name))
		if errors.Is(err, fs.ErrNotExist) {
			return "", nil
		}
		if err != nil {
			return "", err
		}
		return pki.Fingerprint(string(text), cmp.Or(a.HashType, job.Opts().Text("hash_type")))
	}
}
