// Package hashutil is the execution module for digests, HMACs and Base64.
package hashutil

import (
	"context"
	"crypto/hmac"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"hash"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/value"
)

// New returns the module's functions.
func New() []*fn.Function {
	doc := fn.Docs("hashutil")
	return []*fn.Function{
		fn.ReadOnly("digest", digest, doc("Return the digest of a text.", "digest hello sha256")),
		fn.ReadOnly("digest_file", digestFile, doc("Return the digest of a file.", "digest_file /etc/hosts sha256")),
		fn.ReadOnly("md5_digest", digestBy("md5"), doc("Return the MD5 digest of a text.", "md5_digest hello")),
		fn.ReadOnly("sha256_digest", digestBy("sha256"), doc("Return the SHA-256 digest of a text.", "sha256_digest hello")),
		fn.ReadOnly("sha512_digest", digestBy("sha512"), doc("Return the SHA-512 digest of a text.", "sha512_digest hello")),
		fn.ReadOnly("base64_b64encode", encode, doc("Encode as Base64 on one line.", "base64_b64encode hello")),
		fn.ReadOnly("base64_encodestring", encodeLines, doc("Encode as Base64 in lines of 76 characters.", "base64_encodestring hello")),
		fn.ReadOnly("base64_encodefile", encodeFile, doc("Encode a file as Base64 in lines of 76 characters.", "base64_encodefile /etc/hosts")),
		fn.ReadOnly("base64_b64decode", decode, doc("Decode Base64.", "base64_b64decode aGVsbG8h")),
		fn.ReadOnly("base64_decodestring", decode, doc("Decode Base64.", "base64_decodestring aGVsbG8h")),
		fn.Acting("base64_decodefile", decodeFile, doc("Decode Base64 into a file.", "base64_decodefile aGVsbG8h /srv/greeting")),
		fn.ReadOnly("hmac_compute", hmacCompute, doc("Return the HMAC-SHA256 of a text in hexadecimal.", "hmac_compute body key")),
		fn.ReadOnly("hmac_signature", hmacSignature, doc("Check an HMAC-SHA256 that is in Base64.", "hmac_signature body key c2lnbmVk")),
		fn.ReadOnly("github_signature", githubSignature, doc("Check the signature of a GitHub webhook.", "github_signature body key challenge_hmac=sha256=0a1b")),
	}
}

type textArg struct {
	Text string `arg:"instr,required" doc:"The text."`
}

type formArg struct {
	Form string `arg:"checksum" default:"md5" doc:"Digest name, such as sha256."`
}

type digestArgs struct {
	textArg
	formArg
}

func digest(_ context.Context, _ *fn.Job, a digestArgs) (string, error) {
	return files.Text(a.Text).Digest(a.Form)
}

func digestBy(form string) fn.Body[textArg, string] {
	return func(_ context.Context, _ *fn.Job, a textArg) (string, error) { return files.Text(a.Text).Digest(form) }
}

type digestFileArgs struct {
	Path string `arg:"infile,required" doc:"The file."`
	formArg
}

func digestFile(_ context.Context, _ *fn.Job, a digestFileArgs) (string, error) {
	content, err := files.New().Open(a.Path)
	if err != nil {
		return "", err
	}
	return content.Digest(a.Form)
}

func encode(_ context.Context, _ *fn.Job, a textArg) (string, error) {
	return base64.StdEncoding.EncodeToString([]byte(a.Text)), nil
}

func encodeLines(_ context.Context, _ *fn.Job, a textArg) (string, error) {
	return inLines([]byte(a.Text)), nil
}

type encodeFileArgs struct {
	Path string `arg:"fname,required" doc:"The file."`
}

func encodeFile(_ context.Context, _ *fn.Job, a encodeFileArgs) (string, error) {
	data, err := files.New().Read(a.Path)
	return inLines(data), err
}

func inLines(data []byte) string {
	const bytesPerLine = 57
	var lines []byte
	for chunk := range slices.Chunk(data, bytesPerLine) {
		lines = append(base64.StdEncoding.AppendEncode(lines, chunk), '\n')
	}
	return string(lines)
}

func (a textArg) decoded() ([]byte, error) {
	return base64.StdEncoding.DecodeString(strings.Join(strings.Fields(a.Text), ""))
}

func decode(_ context.Context, _ *fn.Job, a textArg) (value.Value, error) {
	data, err := a.decoded()
	if utf8.Valid(data) {
		return string(data), err
	}
	return value.Bytes(data), err
}

type decodeFileArgs struct {
	textArg
	Path string `arg:"outfile,required" doc:"The file to write."`
}

func decodeFile(ctx context.Context, _ *fn.Job, a decodeFileArgs) (bool, error) {
	data, err := a.decoded()
	if err != nil {
		return false, err
	}
	return true, files.New().Save(ctx, a.Path, files.Data(data), files.Attrs{})
}

type hmacArgs struct {
	Text   string `arg:"string,required" doc:"The message."`
	Secret string `arg:"shared_secret,required" doc:"The key."`
}

func (a hmacArgs) sum(form string) ([]byte, error) {
	if _, err := files.NewHash(form); err != nil {
		return nil, err
	}
	mac := hmac.New(func() hash.Hash {
		h, _ := files.NewHash(form)
		return h
	}, []byte(a.Secret))
	mac.Write([]byte(a.Text))
	return mac.Sum(nil), nil
}

func hmacCompute(_ context.Context, _ *fn.Job, a hmacArgs) (string, error) {
	sum, err := a.sum("sha256")
	return hex.EncodeToString(sum), err
}

type challengeArgs struct {
	hmacArgs
	Challenge string `arg:"challenge_hmac,required" doc:"The signature to check."`
}

func hmacSignature(_ context.Context, _ *fn.Job, a challengeArgs) (bool, error) {
	sum, err := a.sum("sha256")
	return hmac.Equal(base64.StdEncoding.AppendEncode(nil, sum), []byte(strings.TrimSpace(a.Challenge))), err
}

func githubSignature(_ context.Context, _ *fn.Job, a challengeArgs) (bool, error) {
	form, claimed, _ := strings.Cut(a.Challenge, "=")
	sum, err := a.sum(form)
	if err != nil {
		return false, fmt.Errorf("the signature must be like sha256=HEX: %w", err)
	}
	return hmac.Equal(hex.AppendEncode(nil, sum), []byte(claimed)), nil
}
