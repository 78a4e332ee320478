package dial

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/pem"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/brine-project/brine/internal/host/draft"
)

// keyBits is ssh-keygen's size for RSA, which is the type that Salt makes.
const keyBits = 3072

// EnsureKey makes a private key, and its .pub, unless the file exists.
func EnsureKey(name string) error {
	if _, err := os.Stat(name); !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	key, err := rsa.GenerateKey(rand.Reader, keyBits)
	if err != nil {
		return err
	}
	block, err := ssh.MarshalPrivateKey(key, "salt-ssh")
	if err != nil {
		return err
	}
	if err := draft.Create(name, func(file *os.File) error { return pem.Encode(file, block) }); errors.Is(err, fs.ErrExist) {
		return nil // another run was faster
	} else if err != nil {
		return err
	}
	line, err := AuthorizedKey(name, "")
	if err != nil {
		return err
	}
	return os.WriteFile(name+".pub", []byte(line+" salt-ssh\n"), 0o644)
}

// AuthorizedKey returns the public half of a private key, as authorized_keys has it.
func AuthorizedKey(name, passphrase string) (string, error) {
	signer, err := readKey(name, passphrase)
	public := readPublic(name + ".pub")
	if err == nil {
		public = signer.PublicKey()
	} else if public == nil {
		return "", err
	}
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(public))), nil
}
