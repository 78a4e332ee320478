// Package random is the execution module for random text and numbers. With a
// seed, a function gives what it gives in Salt.
package random

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"math/big"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/modules/shadow"
	"github.com/brine-project/brine/internal/pyrandom"
	"github.com/brine-project/brine/internal/value"
)

// New returns the module's functions.
func New() []*fn.Function {
	doc := fn.Docs("random")
	return []*fn.Function{
		fn.ReadOnly("get_str", getStr, doc("Return random text that is fit for a password.", "get_str 32 punctuation=False")),
		fn.ReadOnly("rand_int", randInt, doc("Return a whole number from start to end, both included.", "rand_int 1 6")),
		fn.ReadOnly("seed", seed, doc("Return a number below a limit that is always the same for this minion.", "seed 60")),
		fn.ReadOnly("sample", sample, doc("Return some of a list's items.", "sample '[a, b, c]' 2")),
		fn.ReadOnly("shuffle", shuffle, doc("Return a list's items in another order.", "shuffle '[a, b, c]' seed=web1")),
		fn.ReadOnly("hash", hash, doc("Return the digest of a text.", "hash hello sha256")),
		fn.ReadOnly("shadow_hash", shadowHash, doc("Hash a password for /etc/shadow.", "shadow_hash password='correct horse'")),
		fn.ReadOnly("str_encode", strEncode, doc("Encode a text as Base64.", "str_encode hello")),
	}
}

type getStrArgs struct {
	Length      int    `arg:"length" default:"20" doc:"How many characters."`
	Chars       string `arg:"chars" doc:"The characters to draw from, instead of the classes below."`
	Lowercase   bool   `arg:"lowercase" default:"true" doc:"Draw from a to z."`
	Uppercase   bool   `arg:"uppercase" default:"true" doc:"Draw from A to Z."`
	Digits      bool   `arg:"digits" default:"true" doc:"Draw from 0 to 9."`
	Punctuation bool   `arg:"punctuation" default:"true" doc:"Draw from ASCII's signs."`
	Whitespace  bool   `arg:"whitespace" doc:"Draw from spaces, tabs and line breaks."`
	Printable   bool   `arg:"printable" doc:"Draw from all of these, whatever else is given."`
}

func (a getStrArgs) alphabet() (alphabet string) {
	if a.Chars != "" && !a.Printable {
		return a.Chars
	}
	add := func(wanted bool, class string) {
		if wanted || a.Printable {
			alphabet += class
		}
	}
	add(a.Lowercase, "abcdefghijklmnopqrstuvwxyz")
	add(a.Uppercase, "ABCDEFGHIJKLMNOPQRSTUVWXYZ")
	add(a.Digits, "0123456789")
	add(a.Punctuation, "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~")
	add(a.Whitespace, " \t\n\r\v\f")
	return alphabet
}

func getStr(_ context.Context, _ *fn.Job, a getStrArgs) (string, error) {
	const longest = 1 << 20
	alphabet := []rune(a.alphabet())
	if len(alphabet) == 0 {
		return "", errors.New("there are no characters to draw from")
	}
	if a.Length < 0 || a.Length > longest {
		return "", fmt.Errorf("length must be from 0 to %d", longest)
	}
	text, choices := make([]rune, a.Length), big.NewInt(int64(len(alphabet)))
	for i := range text {
		n, err := rand.Int(rand.Reader, choices)
		if err != nil {
			return "", err
		}
		text[i] = alphabet[n.Int64()]
	}
	return string(text), nil
}

type seedArg struct {
	Seed value.Value `arg:"seed" doc:"Text or a number that fixes the result."`
}

type randIntArgs struct {
	Start int `arg:"start" default:"1" doc:"The least."`
	End   int `arg:"end" default:"10" doc:"The greatest."`
	seedArg
}

func randInt(_ context.Context, _ *fn.Job, a randIntArgs) (int, error) {
	count := a.End - a.Start + 1
	if a.End < a.Start || count <= 0 {
		return 0, fmt.Errorf("cannot draw a number from %d to %d", a.Start, a.End)
	}
	return a.Start + pyrandom.New(a.Seed).Below(count), nil
}

type seedArgs struct {
	Limit int         `arg:"range" default:"10" doc:"The result is from 0 to one less than this."`
	Seed  value.Value `arg:"hash" doc:"What fixes the result; by default the minion's id."`
}

func seed(ctx context.Context, job *fn.Job, a seedArgs) (int, error) {
	if a.Seed == nil {
		a.Seed = job.Grains().Get("id")
	}
	return randInt(ctx, job, randIntArgs{0, a.Limit - 1, seedArg{a.Seed}})
}

type itemsArg struct {
	Items []value.Value `arg:"value,required" doc:"The list."`
}

type sampleArgs struct {
	itemsArg
	Size int `arg:"size,required" doc:"How many items."`
	seedArg
}

func sample(_ context.Context, _ *fn.Job, a sampleArgs) (_ *value.List, err error) {
	if a.Size < 0 || a.Size > len(a.Items) {
		return nil, fmt.Errorf("cannot take %d of %d items", a.Size, len(a.Items))
	}
	if a.Seed != nil { // Salt seeds with the digest here
		a.Seed, err = files.Text(value.Str(a.Seed)).Digest("sha512")
	}
	return value.NewList(pyrandom.New(a.Seed).Sample(a.Items, a.Size)...), err
}

type shuffleArgs struct {
	itemsArg
	seedArg
}

func shuffle(ctx context.Context, job *fn.Job, a shuffleArgs) (*value.List, error) {
	return sample(ctx, job, sampleArgs{a.itemsArg, len(a.Items), a.seedArg})
}

type textArg struct {
	Text string `arg:"value,required" doc:"The text."`
}

type hashArgs struct {
	textArg
	Form string `arg:"algorithm" default:"sha512" doc:"Digest name."`
}

func hash(_ context.Context, _ *fn.Job, a hashArgs) (string, error) {
	return files.Text(a.Text).Digest(a.Form)
}

type strEncodeArgs struct {
	textArg
	Encoder string `arg:"encoder,unsupported" default:"base64" doc:"Only base64."`
}

func strEncode(_ context.Context, _ *fn.Job, a strEncodeArgs) (string, error) {
	return base64.StdEncoding.EncodeToString([]byte(a.Text)), nil
}

type shadowHashArgs struct {
	Salt      string  `arg:"crypt_salt" doc:"The salt; by default a random one."`
	Password  *string `arg:"password" doc:"The password; by default a random one."`
	Algorithm string  `arg:"algorithm" default:"sha512" doc:"sha512, sha256 or md5."`
}

func shadowHash(ctx context.Context, _ *fn.Job, a shadowHashArgs) (string, error) {
	return shadow.Crypt(ctx, a.Password, a.Salt, a.Algorithm)
}
