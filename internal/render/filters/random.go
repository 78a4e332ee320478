package filters

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math/big"
	"math/bits"
	mathrand "math/rand/v2"
	"slices"

	"github.com/brine-project/brine/internal/jinja/py"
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
	items, below := c.Items(c.Self), mathrand.IntN
	if size < 0 || size > len(items) {
		py.Raise("cannot draw %d items from %d", size, len(items))
	}
	if seed != nil {
		c.Step(twisterSize)
		below = newTwister(seedKey(c.Str(seed))).below
	}
	drawn, taken, redraw := make([]py.Value, size), make([]bool, len(items)), isSparse(size, len(items))
	for i := range drawn {
		if !redraw {
			last := len(items) - i - 1
			at := below(last + 1)
			drawn[i], items[at] = items[at], items[last]
			continue
		}
		at := below(len(items))
		for taken[at] {
			at = below(len(items))
		}
		drawn[i], taken[at] = items[at], true
	}
	return value.NewList(drawn...)
}

// seedKey spreads a seed into words. Salt hashes the text, and Python appends
// the hash of that hash, reading the whole as one number with its lowest word first.
func seedKey(seed string) []uint32 {
	digest := hex.EncodeToString(sum(hasher("sha512"), seed))
	var key []uint32
	for word := range slices.Chunk(append([]byte(digest), sum(hasher("sha512"), digest)...), 4) {
		key = append(key, binary.BigEndian.Uint32(word))
	}
	slices.Reverse(key)
	return key
}

// isSparse reports whether Python draws again after a repeat, rather than taking items out of the pool.
func isSparse(size, population int) bool {
	const smallSample, smallPopulation = 5, 21
	table := 0
	if size > smallSample {
		for table = 1; table < 3*size; {
			table *= 4
		}
	}
	return population > smallPopulation+table
}

const twisterSize = 624

// twister is the generator MT19937, which Python uses.
type twister struct {
	state [twisterSize]uint32
	at    int
}

func newTwister(key []uint32) *twister {
	t := &twister{}
	s, i := &t.state, 1
	s[0] = 19650218
	for k := 1; k < twisterSize; k++ {
		s[k] = 1812433253*(s[k-1]^s[k-1]>>30) + uint32(k)
	}
	mix := func(factor, addend uint32) {
		s[i] = (s[i] ^ (s[i-1]^s[i-1]>>30)*factor) + addend
		if i++; i == twisterSize {
			s[0], i = s[twisterSize-1], 1
		}
	}
	for k := range twisterSize {
		mix(1664525, key[k%len(key)]+uint32(k%len(key)))
	}
	for range twisterSize - 1 {
		mix(1566083941, -uint32(i))
	}
	s[0] = 1 << 31
	return t
}

func (t *twister) next() uint32 {
	const middle, topBit = 397, 1 << 31
	s, i := &t.state, t.at
	t.at = (i + 1) % twisterSize
	y := s[i]&topBit | s[t.at]&^topBit
	s[i] = s[(i+middle)%twisterSize] ^ y>>1 ^ (y&1)*0x9908b0df
	y = s[i] ^ s[i]>>11
	y ^= y << 7 & 0x9d2c5680
	y ^= y << 15 & 0xefc60000
	return y ^ y>>18
}

func (t *twister) below(n int) int {
	for {
		if drawn := int(t.next() >> (32 - bits.Len(uint(n)))); drawn < n {
			return drawn
		}
	}
}
