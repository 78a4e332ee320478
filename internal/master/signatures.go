package master

import (
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// A voucher gives the signature of the master's key by the fleet's signing key, in base64.
type voucher func(pki.Signing) (string, error)

// newVoucher returns nil without master_sign_pubkey.
func newVoucher(opts *value.Dict, own *pki.PublicKey) (voucher, error) {
	var o struct {
		Sign    bool   `arg:"master_sign_pubkey"`
		Stored  bool   `arg:"master_use_pubkey_signature"`
		File    string `arg:"master_pubkey_signature" default:"master_pubkey_signature"`
		Pair    string `arg:"master_sign_key_name" default:"master_sign"`
		PKIDir  string `arg:"pki_dir,required"`
		KeySize int    `arg:"keysize" default:"2048"`
	}
	if err := bind.Decode(opts, &o); err != nil || !o.Sign {
		return nil, err
	}
	if o.Stored {
		if !filepath.IsAbs(o.File) {
			o.File = filepath.Join(o.PKIDir, o.File)
		}
		signature, err := os.ReadFile(o.File)
		if err != nil {
			return nil, fmt.Errorf("master_use_pubkey_signature is set (%w): make the file with salt-key --gen-signature", err)
		}
		return func(pki.Signing) (string, error) { return string(signature), nil }, nil
	}
	signer, err := pki.LoadPair(o.PKIDir, o.Pair, o.KeySize)
	if err != nil {
		return nil, err
	}
	var made sync.Map // by scheme, of which there are few
	return func(scheme pki.Signing) (string, error) {
		if signature, ok := made.Load(scheme); ok {
			return signature.(string), nil
		}
		signature, err := signer.Sign(scheme, []byte(own.PEM()))
		if err != nil {
			return "", err
		}
		text := base64.StdEncoding.EncodeToString(signature) + "\n"
		made.Store(scheme, text)
		return text, nil
	}, nil
}

// returnSignatures checks what minion_sign_messages adds to returns. The link needs none, as the minion's key signs its handshake.
type returnSignatures struct {
	Required bool `arg:"require_minion_sign_messages"`
	DropBad  bool `arg:"drop_messages_signature_fail"`
}

// check takes the signature out of a request's load, and fails if the request must be dropped.
func (s returnSignatures) check(load *value.Dict, from *peer, log *slog.Logger) error {
	defer load.Delete("sig")
	if name := load.Text("cmd"); name != "_return" && name != "_syndic_return" {
		return nil
	}
	if !load.Has("sig") {
		if s.Required {
			return errors.New("the return is not signed, and require_minion_sign_messages is set: set minion_sign_messages on the minion")
		}
		return nil
	}
	signed := value.NewDict(load.Len())
	for name, field := range load.All() {
		if name == "sig" { // whatever follows was added on the way
			break
		}
		signed.Set(name, field)
	}
	packed, err := wire.Marshal(signed)
	if err == nil && from.key.Verify("", packed, wire.Binary(load.Get("sig"))) == nil {
		for _, name := range load.Names() {
			if !signed.Has(name) && name != "id" {
				load.Delete(name)
			}
		}
		return nil
	}
	if s.DropBad {
		return errors.New("the return's signature is wrong, and drop_messages_signature_fail is set")
	}
	log.Warn("Took a return whose signature is wrong, as drop_messages_signature_fail is not set", "id", from.id)
	return nil
}
