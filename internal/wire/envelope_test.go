package wire

import (
	"crypto/aes"
	"crypto/cipher"
	"errors"
	"slices"
	"testing"

	"github.com/brine-project/brine/internal/value"
)

// FuzzOpen gives Open whatever a stranger could send, and whatever the holder of a key could seal.
func FuzzOpen(f *testing.F) {
	f.Add([]byte(marker+"\x81\xa1a\x01\x04\x04\x04\x04"), "")
	f.Add([]byte(marker+"nonce\xc0\x02\x02"), "nonce")
	f.Add([]byte("\xff"), "")
	key := NewKey()
	f.Fuzz(func(t *testing.T, data []byte, nonce string) {
		if _, err := key.Open(value.Bytes(data), nonce); !errors.Is(err, ErrWrongKey) {
			t.Fatalf("an envelope without the key gives %v", err)
		}
		envelope := slices.Concat(make([]byte, aes.BlockSize), data, make([]byte, -len(data)&(aes.BlockSize-1)))
		iv, body := envelope[:aes.BlockSize], envelope[aes.BlockSize:]
		cipher.NewCBCEncrypter(key.block(), iv).CryptBlocks(body, body)
		v, err := key.Open(value.Bytes(append(envelope, key.mac(envelope)...)), nonce)
		if err != nil {
			return
		}
		sealed, err := key.Seal(v, nonce)
		if again, badAgain := key.Open(sealed, nonce); err != nil || badAgain != nil || value.Repr(again) != value.Repr(v) {
			t.Errorf("%s came back as %s: %v, %v", value.Repr(v), value.Repr(again), err, badAgain)
		}
	})
}
