package filters

import (
	"crypto/rand"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"math/big"

	"github.com/brine-project/brine/internal/jinja/py"
	"github.com/brine-project/brine/internal/pyrandom"
	"github.com/brine-project/brine/internal/value"
)

func randomFilters() table {
	return table{
		"gen_mac":        py.Def("", randomMAC),
		"rand_str":       py.Def("hash_type", randomHash),
		"random_hash":    py.Def("hash_type", randomHash),
		"random_sample":  py.Def("size seed", func(c *py.Call) py.Value { return sample(c, c.Int(0), c.Or(1, nil)) }),
		"random_shuffle": py.Def("seed", func(c *py.Call) py.Value { return sample(c, py.Len(c.Self), c.Or(0, nil)) }),
		"random_str":     py.Def("", randomText),
	}
}

func randomBytes(size int) []byte {
	data := make([]byte, size)
	py.Must(rand.Read(data))
	return data
}

func randomMAC(c *py.Call) py.Value {
	data := randomBytes(3)
	return fmt.Sprintf("%s:%02X:%02X:%02X", c.Str(c.Self), data[0], data[1], data[2])
}

func randomText(c *py.Call) py.Value {
	size, ok := py.AsIndex(c.Self)
	if !ok || size < 0 {
		c.RefuseSelf("a length")
	}
	c.AllocEach(size, 3)
	return base64.StdEncoding.EncodeToString(randomBytes(size))[:size]
}

func randomHash(c *py.Call) py.Value {
	highest, ok := py.AsBig(c.Self)
	if !ok || highest.Sign() < 0 {
		c.RefuseSelf("the highest number to draw")
	}
	drawn := py.Must(rand.Int(rand.Reader, new(big.Int).Add(highest, big.NewInt(1))))
	return hex.EncodeToString(sum(hasher(c.TextOr(0, "md5")), c.Str(drawn)))
}

// sample draws size items. With a seed it draws the same as Salt does, so that a
// choice made from a minion's id stays as it was.
func sample(c *py.Call, size int, seed py.Value) py.Value {
	const stepsToSeed = 600
	items := c.Items(c.Self)
	if size < 0 || size > len(items) {
		py.Raise("cannot draw %d items from %d", size, len(items))
	}
	if c.Step(stepsToSeed); seed != nil {
		seed = hex.EncodeToString(sum(sha512.New(), c.Str(seed)))
	}
	return value.NewList(pyrandom.New(seed).Sample(items, size)...)
}
