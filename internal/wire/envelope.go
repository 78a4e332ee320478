package wire

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"

	"github.com/brine-project/brine/internal/value"
)

// BadLoad is a master's whole answer to a request that it cannot open or
// verify. A minion that gets it signs in again.
const BadLoad = "bad load"

// ErrWrongKey means that an envelope was sealed with another key, or altered.
var ErrWrongKey = errors.New("the message was not sealed with this key")

const (
	cipherKeySize = 24
	keySize       = cipherKeySize + sha256.Size
	// marker starts every plaintext. Nothing is pickled.
	marker = "pickle::"
)

// A Key seals and opens envelopes, with AES-192-CBC and then HMAC-SHA256.
// It is safe for concurrent use.
type Key struct{ secret [keySize]byte }

// NewKey makes a random key.
func NewKey() *Key {
	var k Key
	rand.Read(k.secret[:])
	return &k
}

// DeriveKey makes a key of the secret bytes that derive gives for a purpose.
func DeriveKey(derive func(purpose string, size int) ([]byte, error), purpose string) (*Key, error) {
	var k Key
	secret, err := derive(purpose, keySize)
	copy(k.secret[:], secret)
	return &k, err
}

// ParseKey reads a key as Text writes it.
func ParseKey(text string) (*Key, error) {
	secret, err := base64.StdEncoding.DecodeString(text)
	if err != nil || len(secret) != keySize {
		return nil, errors.New("malformed AES key")
	}
	return &Key{[keySize]byte(secret)}, nil
}

// Text returns the key in base64, the form in which it is sent and hashed.
func (k *Key) Text() string { return base64.StdEncoding.EncodeToString(k.secret[:]) }

// NewNonce makes the random text that ties a reply to its request.
func NewNonce() string {
	var random [16]byte
	rand.Read(random[:])
	return hex.EncodeToString(random[:])
}

// Seal encrypts v. A reply passes the nonce of its request, and anything else "".
func (k *Key) Seal(v value.Value, nonce string) (value.Bytes, error) {
	envelope := make([]byte, aes.BlockSize, 512)
	rand.Read(envelope)
	envelope, err := Append(append(append(envelope, marker...), nonce...), v)
	if err != nil {
		return "", err
	}
	padding := aes.BlockSize - len(envelope)%aes.BlockSize
	envelope = append(envelope, bytes.Repeat([]byte{byte(padding)}, padding)...)
	iv, body := envelope[:aes.BlockSize], envelope[aes.BlockSize:]
	cipher.NewCBCEncrypter(k.block(), iv).CryptBlocks(body, body)
	return value.Bytes(append(envelope, k.mac(envelope)...)), nil
}

// Open decrypts a decoded envelope that Seal made with the same nonce.
func (k *Key) Open(sealed value.Value, nonce string) (value.Value, error) {
	envelope := Binary(sealed)
	end := len(envelope) - sha256.Size
	if end < 2*aes.BlockSize || end%aes.BlockSize != 0 || !hmac.Equal(envelope[end:], k.mac(envelope[:end])) {
		return nil, ErrWrongKey
	}
	iv, body := envelope[:aes.BlockSize], envelope[aes.BlockSize:end]
	cipher.NewCBCDecrypter(k.block(), iv).CryptBlocks(body, body)
	padding := int(body[len(body)-1])
	if padding == 0 || padding > aes.BlockSize {
		return nil, errors.New("the envelope's padding is malformed")
	}
	data, ok := bytes.CutPrefix(body[:len(body)-padding], []byte(marker+nonce))
	if !ok {
		return nil, errors.New("the envelope does not answer this request")
	}
	return Unmarshal(data)
}

// OpenDict is Open for an envelope that has no nonce and must hold a map.
func (k *Key) OpenDict(sealed value.Value) (*value.Dict, error) {
	v, err := k.Open(sealed, "")
	if err != nil {
		return nil, err
	}
	return AsDict(v)
}

// block expands the key for each use: a master holds one key for every minion,
// and an expanded key is ten times the size.
func (k *Key) block() cipher.Block {
	block, err := aes.NewCipher(k.secret[:cipherKeySize])
	if err != nil {
		panic(err) // the size is a constant
	}
	return block
}

func (k *Key) mac(data []byte) []byte {
	h := hmac.New(sha256.New, k.secret[cipherKeySize:])
	h.Write(data)
	return h.Sum(nil)
}
