package pki_test

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/brine-project/brine/internal/pki"
)

type hexBytes []byte

func (h *hexBytes) UnmarshalText(text []byte) (err error) {
	*h, err = hex.DecodeString(string(text))
	return err
}

func TestAgreesWithSalt(t *testing.T) {
	var salt struct {
		Private, Public, Fingerprint, AES, Message string
		Token, Endorsement                         hexBytes
		Signed                                     map[pki.Signing]hexBytes
		Encrypted                                  map[pki.Encryption]hexBytes
	}
	data, err := os.ReadFile("testdata/salt.json")
	if err := errors.Join(err, json.Unmarshal(data, &salt)); err != nil {
		t.Fatal(err)
	}
	private, privateErr := pki.ParsePrivate([]byte(salt.Private))
	public, publicErr := pki.ParsePublic(salt.Public)
	if err := errors.Join(privateErr, publicErr); err != nil {
		t.Fatal(err)
	}
	if private.Public().PEM() != strings.TrimSpace(salt.Public) {
		t.Errorf("the public key is written as\n%s", private.Public().PEM())
	}
	for _, text := range []string{salt.Public, public.PEM(), "\n" + strings.ReplaceAll(salt.Public, "\n", "\r\n")} {
		if got, err := pki.Fingerprint(text, "sha256"); got != salt.Fingerprint {
			t.Errorf("the fingerprint is %s, %v", got, err)
		}
	}
	if !bytes.Equal(private.Token(), salt.Token) || !public.IssuedToken(salt.Token) || public.IssuedToken(salt.Endorsement) {
		t.Error("the token differs")
	}
	if !bytes.Equal(private.Endorse(salt.AES), salt.Endorsement) || !public.Endorsed(salt.AES, salt.Endorsement) || public.Endorsed("other", salt.Endorsement) {
		t.Error("the endorsement differs")
	}
	for _, aes := range []string{"a", "b", "c", "d", "e", "f", "g", "h"} { // about half need the complement
		if !public.Endorsed(aes, private.Endorse(aes)) {
			t.Errorf("the endorsement of %q fails", aes)
		}
	}
	for _, scheme := range []pki.Signing{pki.PKCS1SHA1, pki.PKCS1SHA224} {
		got, err := private.Sign(scheme, []byte(salt.Message))
		if !bytes.Equal(got, salt.Signed[scheme]) || public.Verify(scheme, []byte(salt.Message), got) != nil || public.Verify(scheme, nil, got) == nil {
			t.Errorf("%s differs: %v", scheme, err)
		}
	}
	for _, scheme := range []pki.Encryption{pki.OAEPSHA1, pki.OAEPSHA224} {
		ours, _ := public.Encrypt(scheme, []byte(salt.Message))
		for _, ciphertext := range [][]byte{ours, salt.Encrypted[scheme]} {
			if got, err := private.Decrypt(scheme, ciphertext); string(got) != salt.Message {
				t.Errorf("%s gives %q, %v", scheme, got, err)
			}
		}
	}
}

func TestRacersEndUpWithOnePair(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "pki")
	var group sync.WaitGroup
	keys, errs := make([]*pki.PrivateKey, 3), make([]error, 3)
	for i := range keys {
		group.Go(func() { keys[i], errs[i] = pki.LoadPair(dir, "minion", 2048) })
	}
	group.Wait()
	public, err := pki.ReadPublic(filepath.Join(dir, "minion.pub"))
	if err := errors.Join(append(errs, err)...); err != nil {
		t.Fatal(err)
	}
	for _, key := range keys {
		if !key.Public().Equal(public) {
			t.Error("a racer has a key of its own")
		}
	}
	if info, _ := os.Stat(filepath.Join(dir, "minion.pem")); info.Mode().Perm() != 0o400 {
		t.Errorf("the private key has mode %v", info.Mode())
	}
	if err := pki.CreatePair(dir, "weak", 1024); err == nil {
		t.Error("made a key of 1024 bits")
	}
}

func TestNoIDLeavesItsFolder(t *testing.T) {
	keys := pki.Registry{Dir: filepath.Join(t.TempDir(), "pki")}
	if err := errors.Join(keys.Prepare(), keys.Write(pki.Pending, "web 1.é", "text"), keys.Move("web 1.é", pki.Pending, pki.Accepted)); err != nil {
		t.Fatal(err)
	}
	for _, id := range []string{"", ".", "..", "../master.pub", "a/b", `a\b`, "a\x00", "a\n", "\x1b[2J", ".hidden", "\xff", strings.Repeat("a", 256)} {
		if _, err := keys.Read(pki.Accepted, id); err == nil || errors.Is(err, fs.ErrNotExist) || keys.Write(pki.Accepted, id, "x") == nil {
			t.Errorf("%q passes for an id", id)
		}
	}
	if ids, err := keys.List(pki.Accepted); !slices.Equal(ids, []string{"web 1.é"}) {
		t.Errorf("the accepted keys are %q, %v", ids, err)
	}
}
