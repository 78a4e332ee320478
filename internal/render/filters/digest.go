package filters

import (
	"crypto/hmac"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/jinja/py"
	"github.com/brine-project/brine/internal/value"
)

func digestFilters() table {
	digest := func(c *py.Call) py.Value { return hex.EncodeToString(sum(hasher(c.Name()), bytesOf(c, c.Self))) }
	return table{
		"base64_decode": py.Def("", decodeBase64),
		"base64_encode": py.Def("", func(c *py.Call) py.Value { return base64.StdEncoding.EncodeToString([]byte(bytesOf(c, c.Self))) }),
		"hmac":          py.Def("shared_secret challenge_hmac", checkSignature),
		"hmac_compute":  py.Def("shared_secret", func(c *py.Call) py.Value { return hex.EncodeToString(signature(c)) }),
		"md5":           py.Def("", digest),
		"sha1":          py.Def("", digest),
		"sha256":        py.Def("", digest),
		"sha512":        py.Def("", digest),
		"uuid":          py.Def("", nameUUID),
	}
}

func hasher(name string) hash.Hash { return py.Must(files.NewHash(name)) }

func sum(h hash.Hash, data string) []byte {
	py.Must(io.WriteString(h, data))
	return h.Sum(nil)
}

// bytesOf returns the bytes of a string or of bytes, and charges for working through them.
func bytesOf(c *py.Call, v py.Value) string {
	if data, ok := v.(value.Bytes); ok {
		v = string(data)
	}
	text, ok := py.AsText(v)
	if !ok {
		py.Throw(py.Errorf("%s needs a string, not '%s'", c.Name(), value.TypeName(py.Defined(v))).WithHint("convert it with '| string'"))
	}
	c.AllocEach(len(text), 4)
	return text
}

func signature(c *py.Call) []byte {
	return sum(hmac.New(sha256.New, []byte(bytesOf(c, c.Arg(0)))), bytesOf(c, c.Self))
}

func checkSignature(c *py.Call) py.Value {
	return hmac.Equal(base64.StdEncoding.AppendEncode(nil, signature(c)), []byte(bytesOf(c, c.Arg(1))))
}

// decodeBase64 passes over what is not of the alphabet, as Python does. Text that is not UTF-8 stays bytes.
func decodeBase64(c *py.Call) py.Value {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	encoded, _, padded := strings.Cut(bytesOf(c, c.Self), "=")
	encoded = strings.Join(strings.FieldsFunc(encoded, func(r rune) bool { return !strings.ContainsRune(alphabet, r) }), "")
	data, err := base64.RawStdEncoding.DecodeString(encoded)
	if err != nil || len(encoded)%4 != 0 && !padded {
		py.Throw(py.Errorf("the text is not base64").WithHint("check that none of it was cut off"))
	}
	if !utf8.Valid(data) {
		return value.Bytes(data)
	}
	return string(data)
}

// nameUUID gives the version 5 UUID of a name, in Salt's own namespace.
func nameUUID(c *py.Call) py.Value {
	const namespace = "\x91\x63\x3e\xbf\x1c\x86\x5e\x33\x93\x5a\x28\x06\x1f\x4b\x48\x0e"
	id := sum(sha1.New(), namespace+bytesOf(c, c.Self))
	id[6], id[8] = id[6]&0x0f|0x50, id[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:16])
}
