package render

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/render/gpg"
	"github.com/brine-project/brine/internal/value"
)

// Decrypt is the gpg renderer: it replaces every armoured message in the strings
// of v, changing lists and dicts in place. A message that cannot be decrypted
// stays, with a warning, unless the option gpg_decrypt_must_succeed is set.
func (r *Renderer) Decrypt(ctx context.Context, job *fn.Job, v value.Value) (value.Value, error) {
	d := decryption{Renderer: r, ctx: ctx, job: job}
	return d.value(v, diag.Pos{})
}

// decryptDocument runs gpg as a stage. Places in decrypted text carry no text, so that they cannot quote it.
func (r *Renderer) decryptDocument(ctx context.Context, job *fn.Job, source *diag.Source, doc document) (document, error) {
	plain, err := r.Decrypt(ctx, job, doc.content)
	if text, ok := plain.(string); ok && text != doc.content {
		doc.where, doc.secret = &diag.Source{Name: source.Name + " (decrypted)"}, true
	}
	doc.content = plain
	return doc, err
}

// withheld keeps only the line of an error in decrypted text, as its words could quote a secret.
func withheld(err error, stage string, source *diag.Source) error {
	cause := diag.At(diag.Render, diag.Pos{}, err)
	pos := (&diag.Source{Name: source.Name + " (decrypted)"}).Locate(int(cause.Pos.Line), 0)
	return diag.Errorf(cause.Kind, pos, "the renderer %s failed on the decrypted text", stage).
		WithHint("decrypt the file with gpg, and check that line")
}

type decryption struct {
	*Renderer
	ctx    context.Context
	job    *fn.Job
	keyDir string
}

func (d *decryption) value(v value.Value, pos diag.Pos) (_ value.Value, err error) {
	switch v := v.(type) {
	case string:
		return gpg.ReplaceMessages(v, func(message string) (string, error) { return d.message(message, pos) })
	case *value.List:
		for i, item := range v.Items {
			if v.Items[i], err = d.value(item, v.Pos(i).Or(pos)); err != nil {
				return nil, err
			}
		}
	case *value.Dict:
		for e := range v.Entries() {
			if e.Value, err = d.value(e.Value, e.Pos.Or(pos)); err != nil {
				return nil, err
			}
			v.Put(e)
		}
	}
	return v, nil
}

func (d *decryption) message(message string, pos diag.Pos) (string, error) {
	if d.cache.standIn != nil {
		return d.cache.standIn(), nil
	}
	plain, err := d.cache.keyring.Decrypt(d.ctx, d.home(), message)
	if err == nil {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.plaintexts[strings.TrimRight(plain, "\n")] = struct{}{}
		return plain, nil
	}
	problem := diag.Errorf(diag.Render, pos, "cannot decrypt a PGP message: %w", err)
	if !errors.Is(err, gpg.ErrRefused) {
		return "", problem.WithHint("the gpg renderer needs the program gpg")
	}
	problem = problem.WithHint("its secret key must be in %s, or in the folder that the option gpg_keydir names", d.home())
	if value.Truthy(d.job.Opts().Get("gpg_decrypt_must_succeed")) {
		return "", problem
	}
	d.job.Log.Warn(problem.Error())
	return message, nil
}

func (d *decryption) home() string {
	if opts := d.job.Opts(); d.keyDir == "" {
		configDir := cmp.Or(opts.Text("config_dir"), filepath.Dir(opts.Text("conf_file")))
		d.keyDir = cmp.Or(opts.Text("gpg_keydir"), filepath.Join(configDir, "gpgkeys"))
	}
	return d.keyDir
}
