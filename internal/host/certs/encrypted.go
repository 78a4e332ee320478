package certs

import (
	"bytes"
	"crypto"
	"crypto/aes"
	"crypto/cipher"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"errors"
	"slices"
)

// The structures of PBES2 (RFC 8018), in which PKCS #8 keeps a key under a passphrase.
type (
	sealedKey struct {
		Scheme struct {
			ID         asn1.ObjectIdentifier
			Parameters struct {
				Derivation struct {
					ID         asn1.ObjectIdentifier
					Parameters derivation
				}
				Cipher struct {
					ID asn1.ObjectIdentifier
					IV []byte
				}
			}
		}
		Data []byte
	}
	derivation struct {
		Salt   []byte
		Rounds int
		Length int `asn1:"optional"`
		Hash   pkix.AlgorithmIdentifier
	}
)

const (
	sealingRounds = 100_000
	maxRounds     = 10_000_000
)

// newSealedKey names PBKDF2 with SHA-256, and AES-256 in CBC mode: what OpenSSL and Salt write.
func newSealedKey() (k sealedKey) {
	p := &k.Scheme.Parameters
	k.Scheme.ID = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 5, 13}
	p.Derivation.ID = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 5, 12}
	p.Derivation.Parameters.Hash = pkix.AlgorithmIdentifier{Algorithm: asn1.ObjectIdentifier{1, 2, 840, 113549, 2, 9}, Parameters: asn1.NullRawValue}
	p.Cipher.ID = asn1.ObjectIdentifier{2, 16, 840, 1, 101, 3, 4, 1, 42}
	return k
}

func (k sealedKey) crypt(passphrase string, mode func(cipher.Block, []byte) cipher.BlockMode) error {
	p := k.Scheme.Parameters
	secret, err := pbkdf2.Key(sha256.New, passphrase, p.Derivation.Parameters.Salt, p.Derivation.Parameters.Rounds, 32)
	if err != nil {
		return err
	}
	block, err := aes.NewCipher(secret)
	if err == nil {
		mode(block, p.Cipher.IV).CryptBlocks(k.Data, k.Data)
	}
	return err
}

// MarshalPrivateKey returns a key's PEM label and its DER, under a passphrase unless that is empty.
func MarshalPrivateKey(key crypto.Signer, passphrase string) (label string, der []byte, err error) {
	if der, err = x509.MarshalPKCS8PrivateKey(key); err != nil || passphrase == "" {
		return "PRIVATE KEY", der, err
	}
	k, random, padding := newSealedKey(), make([]byte, 2*aes.BlockSize), aes.BlockSize-len(der)%aes.BlockSize
	_, _ = rand.Read(random) // it never fails
	p := &k.Scheme.Parameters
	p.Derivation.Parameters.Salt, p.Derivation.Parameters.Rounds, p.Cipher.IV = random[:aes.BlockSize], sealingRounds, random[aes.BlockSize:]
	k.Data = append(der, bytes.Repeat([]byte{byte(padding)}, padding)...)
	if err = k.crypt(passphrase, cipher.NewCBCEncrypter); err == nil {
		der, err = asn1.Marshal(k)
	}
	return "ENCRYPTED PRIVATE KEY", der, err
}

// IsSealed reports whether data holds a key under a passphrase.
func IsSealed(data []byte) bool {
	_, err := asn1.Unmarshal(first(data, "PRIVATE KEY"), &sealedKey{})
	return err == nil
}

// Unlocking returns ParsePrivateKey for a key that may be under this passphrase.
func Unlocking(passphrase string) func([]byte) (crypto.Signer, error) {
	return func(data []byte) (crypto.Signer, error) {
		var k sealedKey
		if _, err := asn1.Unmarshal(first(data, "PRIVATE KEY"), &k); err != nil {
			return ParsePrivateKey(data)
		}
		p, known := k.Scheme.Parameters, newSealedKey().Scheme.Parameters
		if !p.Cipher.ID.Equal(known.Cipher.ID) || !p.Derivation.Parameters.Hash.Algorithm.Equal(known.Derivation.Parameters.Hash.Algorithm) ||
			len(p.Cipher.IV) != aes.BlockSize || len(k.Data)%aes.BlockSize != 0 || p.Derivation.Parameters.Rounds > maxRounds {
			return nil, errors.New("it is not encrypted as `openssl pkcs8 -topk8 -v2 aes-256-cbc` does it")
		}
		k.Data = slices.Clone(k.Data)
		if err := k.crypt(passphrase, cipher.NewCBCDecrypter); err != nil {
			return nil, err
		}
		key, err := ParsePrivateKey(k.Data) // which stops before the padding
		if err != nil {
			return nil, errors.New("its passphrase is missing or wrong")
		}
		return key, nil
	}
}
