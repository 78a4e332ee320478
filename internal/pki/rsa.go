// Package pki holds the RSA keys of masters and minions, in Salt's files, and
// the operations that Salt's protocol performs with them.
package pki

import (
	"crypto"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"

	// The digests that hash_type and the algorithms below may name.
	_ "crypto/md5"
	_ "crypto/sha1"
	_ "crypto/sha256"
	_ "crypto/sha512"
)

// Encryption names an RSA encryption scheme, as enc_algo does. "" is OAEP-SHA1.
type Encryption string

// Signing names an RSA signature scheme, as sig_algo does. "" is PKCS1v15-SHA1.
type Signing string

// The schemes that Salt knows.
const (
	OAEPSHA1    Encryption = "OAEP-SHA1"
	OAEPSHA224  Encryption = "OAEP-SHA224"
	PKCS1SHA1   Signing    = "PKCS1v15-SHA1"
	PKCS1SHA224 Signing    = "PKCS1v15-SHA224"
)

// Hash returns the scheme's digest, or an error for an unknown scheme.
func (e Encryption) Hash() (crypto.Hash, error) {
	switch e {
	case "", OAEPSHA1:
		return crypto.SHA1, nil
	case OAEPSHA224:
		return crypto.SHA224, nil
	}
	return 0, fmt.Errorf("unknown encryption algorithm %.40q: use %s or %s", string(e), OAEPSHA1, OAEPSHA224)
}

// Hash returns the scheme's digest, or an error for an unknown scheme.
func (s Signing) Hash() (crypto.Hash, error) {
	switch s {
	case "", PKCS1SHA1:
		return crypto.SHA1, nil
	case PKCS1SHA224:
		return crypto.SHA224, nil
	}
	return 0, fmt.Errorf("unknown signing algorithm %.40q: use %s or %s", string(s), PKCS1SHA1, PKCS1SHA224)
}

// The sizes of key that are made and accepted, in bits. The upper one bounds
// the work that a stranger's key can cause.
const (
	MinBits = 2048
	MaxBits = 16384
)

// A PublicKey is a peer's key, or the public half of our own.
type PublicKey struct{ key *rsa.PublicKey }

// ParsePublic reads a public key in PEM form.
func ParsePublic(text string) (*PublicKey, error) {
	block, _ := pem.Decode([]byte(text))
	if block == nil {
		return nil, errors.New("not a public key in PEM form")
	}
	parsed, err := x509.ParsePKIXPublicKey(block.Bytes)
	if block.Type == "RSA PUBLIC KEY" {
		parsed, err = x509.ParsePKCS1PublicKey(block.Bytes)
	}
	if err != nil {
		return nil, fmt.Errorf("not a public key: %w", err)
	}
	key, ok := parsed.(*rsa.PublicKey)
	if !ok {
		return nil, errors.New("not an RSA key")
	}
	return &PublicKey{key}, checkSize(key.N.BitLen())
}

func checkSize(bits int) error {
	if bits < MinBits || bits > MaxBits {
		return fmt.Errorf("a key of %d bits is refused: keysize must be from %d to %d", bits, MinBits, MaxBits)
	}
	return nil
}

// PEM returns the key as Salt sends it, without a final newline.
func (k *PublicKey) PEM() string {
	der, err := x509.MarshalPKIXPublicKey(k.key)
	if err != nil {
		panic(err) // only an unknown type of key fails
	}
	return strings.TrimSpace(string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der})))
}

// Equal reports whether other is the same key, however each was written.
func (k *PublicKey) Equal(other *PublicKey) bool { return k.key.Equal(other.key) }

// Encrypt encrypts a short message to the key's owner.
func (k *PublicKey) Encrypt(scheme Encryption, message []byte) ([]byte, error) {
	hash, err := scheme.Hash()
	if err != nil {
		return nil, err
	}
	return rsa.EncryptOAEP(hash.New(), rand.Reader, k.key, message, nil)
}

// Verify checks a signature that PrivateKey.Sign made.
func (k *PublicKey) Verify(scheme Signing, message, signature []byte) error {
	hash, err := scheme.Hash()
	if err != nil {
		return err
	}
	return rsa.VerifyPKCS1v15(k.key, hash, digest(hash, message), signature)
}

// A PrivateKey is a master's or a minion's own key. It is safe for concurrent use.
type PrivateKey struct{ key *rsa.PrivateKey }

// ParsePrivate reads a private key in PKCS#1 or PKCS#8 PEM form.
func ParsePrivate(text []byte) (*PrivateKey, error) {
	block, _ := pem.Decode(text)
	switch {
	case block == nil:
		return nil, errors.New("not a private key in PEM form")
	case block.Headers["DEK-Info"] != "" || block.Type == "ENCRYPTED PRIVATE KEY":
		return nil, errors.New("the key has a passphrase, and key_pass is not supported: remove it with 'openssl rsa'")
	case block.Type == "RSA PRIVATE KEY":
		key, err := x509.ParsePKCS1PrivateKey(block.Bytes)
		return &PrivateKey{key}, err
	}
	parsed, err := x509.ParsePKCS8PrivateKey(block.Bytes)
	if err != nil {
		return nil, err
	}
	key, ok := parsed.(*rsa.PrivateKey)
	if !ok {
		return nil, errors.New("not an RSA key")
	}
	return &PrivateKey{key}, nil
}

// Public returns the key's public half.
func (k *PrivateKey) Public() *PublicKey { return &PublicKey{&k.key.PublicKey} }

// Decrypt undoes PublicKey.Encrypt.
func (k *PrivateKey) Decrypt(scheme Encryption, ciphertext []byte) ([]byte, error) {
	hash, err := scheme.Hash()
	if err != nil {
		return nil, err
	}
	return rsa.DecryptOAEP(hash.New(), nil, k.key, ciphertext, nil)
}

// Sign signs a message of any length.
func (k *PrivateKey) Sign(scheme Signing, message []byte) ([]byte, error) {
	hash, err := scheme.Hash()
	if err != nil {
		return nil, err
	}
	return rsa.SignPKCS1v15(nil, k.key, hash, digest(hash, message))
}

// Derive returns size secret bytes that depend only on the key and the purpose.
func (k *PrivateKey) Derive(purpose string, size int) ([]byte, error) {
	return hkdf.Key(crypto.SHA256.New, k.key.D.Bytes(), nil, purpose, size)
}

func digest(hash crypto.Hash, message []byte) []byte {
	h := hash.New()
	h.Write(message)
	return h.Sum(nil)
}
