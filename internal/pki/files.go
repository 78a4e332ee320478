package pki

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/brine-project/brine/internal/host/draft"
)

// The names of files in pki_dir.
const (
	MasterPair    = "master"            // master.pem and master.pub
	MinionPair    = "minion"            // minion.pem and minion.pub
	KnownMaster   = "minion_master.pub" // a minion's copy of its master's key
	SyndicsMaster = "syndic_master.pub" // a syndic's copy of the upper master's key
)

// LoadPair reads the private key dir/name.pem. When there is none it makes a
// pair of the given size; processes that race to do so end up with the same one.
func LoadPair(dir, name string, bits int) (*PrivateKey, error) {
	path := filepath.Join(dir, name+".pem")
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err := CreatePair(dir, name, bits); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
		text, err = os.ReadFile(path)
	}
	if err != nil {
		return nil, err
	}
	key, err := ParsePrivate(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if _, err := os.Stat(filepath.Join(dir, name+".pub")); errors.Is(err, fs.ErrNotExist) {
		return key, key.writePublic(dir, name)
	}
	return key, nil
}

// CreatePair makes dir/name.pem and dir/name.pub. It never replaces a private
// key: that is an fs.ErrExist.
func CreatePair(dir, name string, bits int) error {
	if err := checkSize(bits); err != nil {
		return err
	}
	if err := MakePrivateDir(dir); err != nil {
		return err
	}
	key, err := rsa.GenerateKey(rand.Reader, bits)
	if err != nil {
		return err
	}
	text := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
	if err := draft.Create(filepath.Join(dir, name+".pem"), durably(text, 0o400)); err != nil {
		return err
	}
	return (&PrivateKey{key}).writePublic(dir, name)
}

func (k *PrivateKey) writePublic(dir, name string) error {
	return WriteFile(filepath.Join(dir, name+".pub"), []byte(k.Public().PEM()+"\n"), 0o644)
}

// MakePrivateDir makes dir for its owner alone, and any missing parents for everyone.
func MakePrivateDir(dir string) error {
	if err := os.MkdirAll(filepath.Dir(filepath.Clean(dir)), 0o755); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return shut(dir)
}

// ReadPublic reads a public key from a file.
func ReadPublic(path string) (*PublicKey, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	key, err := ParsePublic(string(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return key, nil
}

// WriteFile replaces a key file, so that no reader sees a part of it.
func WriteFile(path string, data []byte, mode fs.FileMode) error {
	return draft.Replace(path, durably(data, mode))
}

func durably(data []byte, mode fs.FileMode) func(*os.File) error {
	return func(file *os.File) error {
		_, err := file.Write(data)
		return errors.Join(err, file.Chmod(mode), file.Sync())
	}
}

// Fingerprint returns Salt's fingerprint of a key in PEM form: a digest of the
// lines between the first and the last, and so not of the key itself.
func Fingerprint(text, hashType string) (string, error) {
	hash, err := HashType(hashType)
	if err != nil {
		return "", err
	}
	var lines []string
	for line := range strings.Lines(strings.ReplaceAll(text, "\r\n", "\n")) {
		if strings.TrimSpace(line) != "" {
			lines = append(lines, line)
		}
	}
	if len(lines) < 3 {
		return "", errors.New("not a key in PEM form")
	}
	sum := digest(hash, []byte(strings.Join(lines[1:len(lines)-1], "")))
	return strings.ReplaceAll(fmt.Sprintf("% x", sum), " ", ":"), nil
}

// HashType returns the digest that a value of the option hash_type names.
func HashType(name string) (crypto.Hash, error) {
	switch name {
	case "md5":
		return crypto.MD5, nil
	case "sha1":
		return crypto.SHA1, nil
	case "sha224":
		return crypto.SHA224, nil
	case "sha256":
		return crypto.SHA256, nil
	case "sha384":
		return crypto.SHA384, nil
	case "sha512":
		return crypto.SHA512, nil
	}
	return 0, fmt.Errorf("unknown hash_type %q: use md5, sha1, sha224, sha256, sha384 or sha512", name)
}

// HashFile returns the digest of a file's content, in hexadecimal.
func HashFile(kind crypto.Hash, path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	h := kind.New()
	_, err = io.Copy(h, file)
	return hex.EncodeToString(h.Sum(nil)), err
}

// Unchanged reports whether two looks found the same file, with the same size and time.
func Unchanged(before, now fs.FileInfo) bool {
	return os.SameFile(before, now) && before.Size() == now.Size() && before.ModTime().Equal(now.ModTime())
}
