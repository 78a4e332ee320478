package pki

import (
	"bytes"
	"crypto"
	"crypto/rand"
	"encoding/hex"
	"math/big"
)

// tokenMessage is what a minion signs to make its token.
const tokenMessage = "salt"

// Token returns the proof of identity that a minion sends with its requests.
// It never changes, so it is as secret as a password. It is slow to make.
func (k *PrivateKey) Token() []byte { return k.signX931(tokenMessage) }

// IssuedToken reports whether token is the Token of this key's owner.
func (k *PublicKey) IssuedToken(token []byte) bool { return k.verifyX931(tokenMessage, token) }

// Endorse returns a master's proof that it chose an AES key. It is slow to make.
func (k *PrivateKey) Endorse(aesKey string) []byte { return k.signX931(hexDigest(aesKey)) }

// Endorsed reports whether proof is what Endorse gives this key's owner for aesKey.
func (k *PublicKey) Endorsed(aesKey string, proof []byte) bool {
	return k.verifyX931(hexDigest(aesKey), proof)
}

func hexDigest(text string) string { return hex.EncodeToString(digest(crypto.SHA256, []byte(text))) }

// x931Block pads a short message to size bytes, as ANSI X9.31 does.
func x931Block(message string, size int) *big.Int {
	block := append([]byte{0x6B}, bytes.Repeat([]byte{0xBB}, size-len(message)-3)...)
	block = append(append(append(block, 0xBA), message...), 0xCC)
	return new(big.Int).SetBytes(block)
}

// signX931 is raw RSA, which the standard library does not offer. math/big does
// not run in constant time, so the block is blinded.
func (k *PrivateKey) signX931(message string) []byte {
	n, size := k.key.N, k.key.Size()
	blind, unblind := blindingPair(n, size)
	s := blind.Exp(blind, big.NewInt(int64(k.key.E)), n)
	s.Mod(s.Mul(s, x931Block(message, size)), n)
	s.Exp(s, k.key.D, n)
	s.Mod(s.Mul(s, unblind), n)
	if complement := new(big.Int).Sub(n, s); complement.Cmp(s) < 0 {
		s = complement
	}
	return s.FillBytes(make([]byte, size))
}

// blindingPair returns a random number and its inverse modulo n.
func blindingPair(n *big.Int, size int) (r, inverse *big.Int) {
	random := make([]byte, size)
	for inverse == nil {
		rand.Read(random)
		r = new(big.Int).SetBytes(random)
		inverse = new(big.Int).ModInverse(r.Mod(r, n), n)
	}
	return r, inverse
}

func (k *PublicKey) verifyX931(message string, signature []byte) bool {
	n, size := k.key.N, k.key.Size()
	if len(signature) != size {
		return false
	}
	r := new(big.Int).SetBytes(signature)
	r.Exp(r, big.NewInt(int64(k.key.E)), n)
	block := x931Block(message, size)
	return r.Cmp(block) == 0 || r.Sub(n, r).Cmp(block) == 0
}
