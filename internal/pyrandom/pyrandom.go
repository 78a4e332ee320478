// Package pyrandom draws the numbers that Python's random module draws from the
// same seed. Trees seed it with a minion's id to spread cron jobs, and the
// results must not move. It is no source of secrets.
package pyrandom

import (
	"crypto/rand"
	"crypto/sha512"
	"encoding/binary"
	"math/big"
	"math/bits"
	"slices"

	"github.com/brine-project/brine/internal/value"
)

const size, offset = 624, 397

// Generator is the Mersenne Twister MT19937.
type Generator struct {
	state [size]uint32
	used  int
}

// New is random.Random(seed), for a whole number or text. None gives an unpredictable generator.
func New(seed value.Value) *Generator {
	n := new(big.Int)
	switch seed := seed.(type) {
	case nil:
		n.SetBytes([]byte(rand.Text()))
	case int:
		n.SetInt64(int64(seed))
	case *big.Int:
		n.Set(seed)
	default:
		text := []byte(value.Str(seed))
		digest := sha512.Sum512(text)
		n.SetBytes(append(text, digest[:]...))
	}
	var key []uint32
	for word := range slices.Chunk(n.FillBytes(make([]byte, 4*max(1, (n.BitLen()+31)/32))), 4) {
		key = append(key, binary.BigEndian.Uint32(word))
	}
	slices.Reverse(key)
	g := &Generator{used: size}
	g.mix(key)
	return g
}

// mix is the seeding by array that Matsumoto and Nishimura published in 2002.
func (g *Generator) mix(key []uint32) {
	s := &g.state
	spread := func(i int) uint32 { return s[i-1] ^ s[i-1]>>30 }
	s[0] = 19650218
	for i := 1; i < size; i++ {
		s[i] = 1812433253*spread(i) + uint32(i)
	}
	i := 1
	advance := func() {
		if i++; i == size {
			s[0], i = s[size-1], 1
		}
	}
	for round := range max(size, len(key)) {
		j := round % len(key)
		s[i] = (s[i] ^ spread(i)*1664525) + key[j] + uint32(j)
		advance()
	}
	for range size - 1 {
		s[i] = (s[i] ^ spread(i)*1566083941) - uint32(i)
		advance()
	}
	s[0] = 1 << 31
}

func (g *Generator) next() uint32 {
	s := &g.state
	if g.used == size {
		for i := range size {
			y := s[i]&0x80000000 | s[(i+1)%size]&0x7fffffff
			s[i] = s[(i+offset)%size] ^ y>>1 ^ y&1*0x9908b0df
		}
		g.used = 0
	}
	y := s[g.used]
	g.used++
	y ^= y >> 11
	y ^= y << 7 & 0x9d2c5680
	y ^= y << 15 & 0xefc60000
	return y ^ y>>18
}

// Below is randrange(n), for n above 0.
func (g *Generator) Below(n int) int {
	width := bits.Len(uint(n))
	for {
		drawn := uint64(g.next())
		if width > 32 {
			drawn |= uint64(g.next()>>(64-width)) << 32
		} else {
			drawn >>= 32 - width
		}
		if drawn < uint64(n) {
			return int(drawn)
		}
	}
}

// Sample is random.sample, for a count from 0 to len(items).
func (g *Generator) Sample(items []value.Value, count int) []value.Value {
	// Python draws from a shrinking pool unless the items far outnumber the sample.
	table := 0
	if count > 5 {
		for table = 1; table < 3*count; {
			table *= 4
		}
	}
	chosen := make([]value.Value, 0, count)
	if len(items) <= 21+table {
		for pool := slices.Clone(items); len(chosen) < count; pool = pool[:len(pool)-1] {
			i := g.Below(len(pool))
			chosen, pool[i] = append(chosen, pool[i]), pool[len(pool)-1]
		}
		return chosen
	}
	for taken := map[int]bool{}; len(chosen) < count; {
		if i := g.Below(len(items)); !taken[i] {
			chosen, taken[i] = append(chosen, items[i]), true
		}
	}
	return chosen
}
