package pki

import (
	"crypto"
	"crypto/rsa"
)

// Signer returns the key as package crypto knows it.
func (k *PrivateKey) Signer() crypto.Signer { return k.key }

// Is reports whether other, as package crypto gives it, is the same key.
func (k *PublicKey) Is(other crypto.PublicKey) bool {
	key, ok := other.(*rsa.PublicKey)
	return ok && key.E == k.key.E && key.N.Cmp(k.key.N) == 0 // Equal would copy both, to hide what is public anyway
}

// RSA returns the key as package crypto knows it.
func (k *PublicKey) RSA() *rsa.PublicKey { return k.key }
