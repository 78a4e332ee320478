package forecast

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"hash"
)

// The lengths of a digest that binds, 160 bits, and of one that only helps to say what differs.
const (
	fullLength  = 32
	shortLength = 10
)

type digest struct{ mac hash.Hash }

func newDigest(key []byte) digest { return digest{hmac.New(sha256.New, key)} }

// add writes each text after its length, so that no two lists of them run together alike.
func (d digest) add(texts ...string) digest {
	for _, text := range texts {
		fmt.Fprintf(d.mac, "%d:%s", len(text), text)
	}
	return d
}

// sum is not hexadecimal, in which a master would now and then find a short secret such as 1234, and mask it.
func (d digest) sum() string { return base32.StdEncoding.EncodeToString(d.mac.Sum(nil))[:fullLength] }

func (d digest) short() string { return d.sum()[:shortLength] }
