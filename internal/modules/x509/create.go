package x509

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/certs"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/value"
)

// Load reads a key or a certificate. That its file is missing is a NotReadyError, as an earlier command may yet make it.
func Load[T any](view *files.FS, given string, parse func([]byte) (T, error)) (T, error) {
	parsed, err := certs.Load(view, given, parse)
	if errors.Is(err, fs.ErrNotExist) {
		err = machine.NotReady(fmt.Errorf("%s does not exist", given))
	}
	return parsed, err
}

// Encode joins blocks of DER, for the encoding pem each under a label.
func Encode(encoding, label string, blocks ...[]byte) (content []byte) {
	for _, der := range blocks {
		if encoding == "pem" {
			der = pem.EncodeToMemory(&pem.Block{Type: label, Bytes: der})
		}
		content = append(content, der...)
	}
	return content
}

// TidyPEM lays out the first block of a text.
func TidyPEM(data []byte) ([]byte, error) {
	parts := strings.Split(strings.ReplaceAll(string(data), `\n`, "\n"), "-----")
	if len(parts) < 5 || "END "+strings.TrimPrefix(parts[1], "BEGIN ") != parts[3] {
		return nil, errors.New("it has no block from -----BEGIN to -----END")
	}
	der, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(parts[2]), ""))
	return pem.EncodeToMemory(&pem.Block{Type: strings.TrimPrefix(parts[1], "BEGIN "), Bytes: der}), err
}

// KeyKind holds the arguments that describe a private key.
type KeyKind struct {
	Algo       string `arg:"algo" default:"rsa" doc:"rsa, ec or ed25519."`
	KeySize    int    `arg:"keysize" doc:"Its size in bits; by default 2048 for rsa and 256 for ec."`
	Bits       int    `arg:"bits,keyword" doc:"An older name for keysize."`
	Passphrase string `arg:"passphrase" doc:"Encrypt the key with this."`
}

// Key returns the algorithm and size.
func (k KeyKind) Key() (certs.Key, error) { return certs.NewKey(k.Algo, cmp.Or(k.KeySize, k.Bits)) }

type output struct {
	Encoding  string `arg:"encoding,keyword" default:"pem" doc:"pem or der."`
	Path      string `arg:"path,keyword" doc:"Write it to this file instead of returning it."`
	Overwrite bool   `arg:"overwrite,keyword" default:"true" doc:"Replace what is at path."`
	Raw       bool   `arg:"raw,keyword" doc:"Return bytes, rather than text or base64."`
}

// deliver returns blocks of DER, or writes them, as the arguments ask. A private key's file is for its owner alone.
func (m module) deliver(ctx context.Context, o output, label string, blocks ...[]byte) (value.Value, error) {
	content := Encode(o.Encoding, label, blocks...)
	switch {
	case o.Encoding != "pem" && o.Encoding != "der":
		return nil, fmt.Errorf("the encoding must be pem or der, not '%s'", o.Encoding)
	case o.Path == "" && o.Raw:
		return value.Bytes(content), nil
	case o.Path == "" && o.Encoding == "der":
		return base64.StdEncoding.EncodeToString(content), nil
	case o.Path == "":
		return string(content), nil
	}
	file, err := m.fs.Stat(o.Path)
	if err != nil || file.Exists() && !o.Overwrite {
		return nil, cmp.Or(err, fmt.Errorf("%s exists, and overwrite is False", o.Path))
	}
	write := files.Write{FS: m.fs, Path: file.Path, Content: files.Data(content)}
	if strings.Contains(label, "PRIVATE") {
		write.Attrs.Mode = new(files.Mode(0o600))
	}
	return strings.ToUpper(o.Encoding) + " written to " + o.Path, write.Apply(ctx)
}

type createKeyArgs struct {
	KeyKind
	output
}

func (m module) createKey(ctx context.Context, _ *fn.Job, a createKeyArgs) (value.Value, error) {
	kind, err := a.Key()
	if err != nil {
		return nil, err
	}
	key, err := kind.Generate()
	if err != nil {
		return nil, err
	}
	label, der, err := certs.MarshalPrivateKey(key, a.Passphrase)
	if err != nil {
		return nil, err
	}
	return m.deliver(ctx, a.output, label, der)
}

type createRequestArgs struct {
	Application
	output
}

func (m module) createRequest(ctx context.Context, _ *fn.Job, a createRequestArgs) (value.Value, error) {
	der, err := a.Sign(m.fs, nil, nil)
	if err != nil {
		return nil, err
	}
	return m.deliver(ctx, a.output, "CERTIFICATE REQUEST", der)
}

type createCertificateArgs struct {
	Order
	output
}

func (m module) createCertificate(ctx context.Context, job *fn.Job, a createCertificateArgs) (value.Value, error) {
	draft, err := a.Draft(ctx, job, m.fs)
	chain, chainErr := a.Chain(m.fs, a.Encoding)
	if err = cmp.Or(err, chainErr); err != nil {
		return nil, err
	}
	der, err := draft.Sign(ctx)
	if err != nil {
		return nil, err
	}
	return m.deliver(ctx, a.output, "CERTIFICATE", append([][]byte{der}, chain...)...)
}

type pemArgs struct {
	Text string `arg:"text,required" doc:"PEM text, which may have lost its line breaks, or a path."`
}

func (m module) pemEntry(_ context.Context, _ *fn.Job, a pemArgs) (value.Bytes, error) {
	tidy, err := Load(m.fs, a.Text, TidyPEM)
	return value.Bytes(tidy), err
}

type globArgs struct {
	Glob string `arg:"glob_path,required" doc:"A pattern for files."`
}

// eachFile maps the files that match to what read makes of them, and passes over those that it cannot read.
func eachFile[R any](read func(path string) (R, error)) fn.Body[globArgs, *value.Dict] {
	return func(_ context.Context, _ *fn.Job, a globArgs) (*value.Dict, error) {
		paths, err := filepath.Glob(a.Glob)
		found := &value.Dict{}
		for _, path := range paths {
			if result, err := read(path); err == nil {
				found.Set(path, result)
			}
		}
		return found, err
	}
}

func (m module) pemFile(path string) (string, error) {
	tidy, err := Load(m.fs, path, TidyPEM)
	return string(tidy), err
}
