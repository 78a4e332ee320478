package key

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/brine-project/brine/internal/pki"
)

// signing says what --gen-signature reads and writes.
type signing struct {
	Private    string `arg:"priv"`
	Public     string `arg:"pub"`
	Folder     string `arg:"signature_path"`
	AutoCreate bool   `arg:"auto_create"`
	Pair       string `arg:"master_sign_key_name" default:"master_sign"`
	File       string `arg:"master_pubkey_signature" default:"master_pubkey_signature"`
}

// sign stores a signature of the master's public key, so that the signing key need not stay on the master.
func (c *command) sign() error {
	public, err := pki.ReadPublic(cmp.Or(c.Public, filepath.Join(c.ring.PKIDir, pki.MasterPair+".pub")))
	if err != nil {
		return fmt.Errorf("%w: start the master once, or name the key to sign with --pub", err)
	}
	signer, err := c.signer()
	if err != nil {
		return err
	}
	signature, err := signer.Sign("", []byte(public.PEM()))
	if err != nil {
		return err
	}
	path := c.File
	if !filepath.IsAbs(path) {
		path = filepath.Join(cmp.Or(c.Folder, c.ring.PKIDir), path)
	}
	if _, err := os.Stat(path); err == nil {
		return fmt.Errorf("%s already exists: remove it to sign again", path)
	}
	if err := pki.WriteFile(path, []byte(base64.StdEncoding.EncodeToString(signature)+"\n"), 0o644); err != nil {
		return err
	}
	fmt.Fprintln(c.out, "Wrote the signature to", path)
	return nil
}

func (c *command) signer() (*pki.PrivateKey, error) {
	if c.Private == "" && c.AutoCreate {
		return pki.LoadPair(c.ring.PKIDir, c.Pair, c.KeySize)
	}
	text, err := os.ReadFile(cmp.Or(c.Private, filepath.Join(c.ring.PKIDir, c.Pair+".pem")))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w: name the signing key with --priv, or make one with --auto-create", err)
	} else if err != nil {
		return nil, err
	}
	return pki.ParsePrivate(text)
}
