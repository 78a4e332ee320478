package pki

import (
	"crypto"
	"crypto/rsa"
)

// Signer returns the key as package crypto knows it.
func (k *PrivateKey) Signer() crypto.Signer { return k.key }

// Is reports whether other, as package crypto gives it, is the same key.
func (k *PublicKey) Is(other crypto.PublicKey) bool { return k.key.Equal(other) }

// RSA returns the key as package crypto knows it.
func (k *PublicKey) RSA() *rsa.PublicKey { return k.key }
