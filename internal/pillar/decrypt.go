package pillar

import (
	"context"
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/render"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

// ReadOverride checks the `pillar` argument of a function, and decrypts it if pillar_enc names a cipher.
func ReadOverride(ctx context.Context, job *fn.Job, renderer *render.Renderer, given value.Value, cipher string) (*value.Dict, error) {
	if cipher != "" && given != nil {
		err := checkCipher(cipher, diag.Pos{})
		if err == nil {
			given, err = renderer.Decrypt(ctx, job, value.Copy(given))
		}
		if text, ok := given.(string); ok && err == nil {
			given, err = yaml.Load(text, nil, yaml.LimitsFrom(job.Opts()))
		}
		if err != nil {
			return nil, err
		}
	}
	override, ok := given.(*value.Dict)
	if !ok && given != nil {
		return nil, diag.Errorf(diag.Argument, diag.Pos{}, "the argument pillar must be a mapping, not %s", value.Describe(given)).
			WithHint(`write it as pillar='{"key": "value"}'`)
	}
	return override, nil
}

func checkCipher(name string, pos diag.Pos) error {
	if name == "gpg" {
		return nil
	}
	return diag.Errorf(diag.Config, pos, "Brine cannot decrypt with '%s'", name).WithHint("it has gpg")
}

// decrypt carries out decrypt_pillar, whose items are key paths or {key path: cipher}.
func (b *build) decrypt(ctx context.Context, pillar *value.Dict) {
	for item, pos := range value.Placed(b.Decrypt, b.opts.Pos("decrypt_pillar")) {
		ciphers, ok := item.(*value.Dict)
		if !ok {
			ciphers = value.DictOf(item, nil)
		}
		for path, cipher := range ciphers.All() {
			if cipher == nil {
				cipher = b.DecryptWith
			}
			err := checkCipher(value.Str(cipher), pos)
			if err == nil {
				err = b.decryptAt(ctx, pillar, strings.Split(value.Str(path), b.DecryptKeyDelim))
			}
			if err != nil {
				b.failPrivately("Decrypting the pillar key '"+value.Str(path)+"'", err)
			}
		}
	}
	b.notes.Secrets = append(b.notes.Secrets, b.renderer.Plaintexts()...)
}

func (b *build) decryptAt(ctx context.Context, parent *value.Dict, keys []string) error {
	for ; len(keys) > 1; keys = keys[1:] {
		parent = parent.Dict(keys[0])
	}
	sealed, present := parent.Lookup(keys[0])
	if !present {
		return nil
	}
	plain, err := b.renderer.Decrypt(ctx, b.job, sealed)
	if err == nil {
		parent.Put(value.Entry{Key: keys[0], Value: plain, Pos: parent.Pos(keys[0])})
	}
	return err
}
