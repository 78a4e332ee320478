package master

import (
	"errors"
	"fmt"
	"sync"

	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// The broadcaster sends jobs Salt's way, on the publish port.
type broadcaster struct {
	options
	own    *pki.PrivateKey
	shared *sharedKey
	doors  []*door

	mu sync.Mutex // keeps jobs in the order of their serial numbers
}

// send seals and signs a job once. Unless minions is nil, subscribers that are known to be others are spared it.
func (b *broadcaster) send(job *value.Dict, minions []string) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	shared := b.shared.current()
	shared.serial++
	job = job.Clone()
	job.Set("serial", shared.serial)
	sealed, err := shared.key.Seal(job, "")
	if err != nil {
		return err
	}
	wrapper := value.DictOf("enc", "aes", "load", sealed)
	if b.SignJobs {
		signature, err := b.own.Sign(pki.Signing(b.JobSigning), []byte(sealed))
		if err != nil {
			return err
		}
		wrapper.Update(value.DictOf("sig", value.Bytes(signature), "sig_algo", b.JobSigning))
	}
	body, err := wire.Marshal(wrapper)
	if err != nil {
		return err
	}
	if len(body) > b.MaxMessageSize { // every minion would hang up on it
		return fmt.Errorf("the job has %d bytes, and max_message_size is %d", len(body), b.MaxMessageSize)
	}
	for _, d := range b.doors {
		err = errors.Join(err, d.Publish(body, minions))
	}
	return err
}
