package main

import (
	"bytes"
	"crypto"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/ProtonMail/go-crypto/openpgp/clearsign"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
)

const passphraseVariable = "BRINE_KEY_PASSPHRASE"

// A signer makes the same signature each time.
type signer struct {
	entity *openpgp.Entity
	key    *packet.PrivateKey
	config *packet.Config
}

func readSigner(path string, at time.Time) (*signer, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	ring, err := openpgp.ReadArmoredKeyRing(bytes.NewReader(text))
	if err != nil || len(ring) != 1 || ring[0].PrivateKey == nil {
		return nil, errors.Join(fmt.Errorf("%s must hold one key, as 'gpg --armor --export-secret-keys ID' writes it", path), err)
	}
	if err := ring[0].DecryptPrivateKeys([]byte(os.Getenv(passphraseVariable))); err != nil {
		return nil, fmt.Errorf("$%s does not unlock %s: %w", passphraseVariable, path, err)
	}
	key, usable := ring[0].SigningKey(time.Now())
	if !usable {
		return nil, fmt.Errorf("the key in %s cannot sign, or has expired", path)
	}
	if made := key.SelfSignature.CreationTime; at.Before(made) { // no signature may be older than its key
		at = made
	}
	return &signer{ring[0], key.PrivateKey, &packet.Config{
		DefaultHash: crypto.SHA256, Time: func() time.Time { return at }, NonDeterministicSignaturesViaNotation: new(false),
	}}, nil
}

func (s *signer) sign(data io.Reader) ([]byte, error) {
	var signature bytes.Buffer
	err := openpgp.DetachSign(&signature, s.entity, data, s.config)
	return signature.Bytes(), err
}

func (s *signer) signArmoured(data []byte) ([]byte, error) {
	signature, err := s.sign(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	return armoured(openpgp.SignatureType, signature)
}

// signInline returns the text with its signature. That is armoured again, since older gpgv needs the checksum that clearsign leaves out.
func (s *signer) signInline(text []byte) ([]byte, error) {
	var signed bytes.Buffer
	w, err := clearsign.Encode(&signed, s.key, s.config)
	if err != nil {
		return nil, err
	}
	_, err = w.Write(text)
	if err = errors.Join(err, w.Close()); err != nil {
		return nil, err
	}
	block, _ := clearsign.Decode(signed.Bytes())
	signature, err := io.ReadAll(block.ArmoredSignature.Body)
	if err == nil {
		signature, err = armoured(openpgp.SignatureType, signature)
	}
	message, _, _ := bytes.Cut(signed.Bytes(), []byte("-----BEGIN "+openpgp.SignatureType))
	return append(message, signature...), err
}

func (s *signer) publicKey() ([]byte, error) {
	var key bytes.Buffer
	if err := s.entity.Serialize(&key); err != nil {
		return nil, err
	}
	return armoured(openpgp.PublicKeyType, key.Bytes())
}

func armoured(kind string, data []byte) ([]byte, error) {
	var text bytes.Buffer
	w, err := armor.EncodeWithChecksumOption(&text, kind, nil, true)
	if err != nil {
		return nil, err
	}
	_, err = w.Write(data)
	err = errors.Join(err, w.Close())
	return append(text.Bytes(), '\n'), err
}
