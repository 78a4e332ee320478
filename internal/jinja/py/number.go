package py

import (
	"math"
	"math/big"
	"math/bits"
	"slices"
	"strconv"

	"github.com/brine-project/brine/internal/value"
)

func intMethods() map[string]*Builtin {
	return Table(map[string]*Builtin{
		"as_integer_ratio": Def("", func(c *Call) Value { return value.Tuple{number(c.Self), 1} }),
		"bit_count":        Def("", countBits),
		"bit_length":       Def("", func(c *Call) Value { return selfBig(c).BitLen() }),
		"conjugate":        Def("", func(c *Call) Value { return number(c.Self) }),
		"to_bytes":         Def("length byteorder", intToBytes),
	})
}

func floatMethods() map[string]*Builtin {
	return Table(map[string]*Builtin{
		"as_integer_ratio": Def("", floatRatio),
		"conjugate":        Def("", func(c *Call) Value { return c.Self }),
		"is_integer":       Def("", func(c *Call) Value { return math.Mod(c.Self.(float64), 1) == 0 }),
	})
}

func numberAttr(n Value, name string) (Value, bool) {
	_, isFloat := n.(float64)
	switch {
	case name == "real", name == "numerator" && !isFloat:
		return n, true
	case name == "imag" && isFloat:
		return 0.0, true
	case name == "imag":
		return 0, true
	}
	return 1, name == "denominator" && !isFloat
}

func selfBig(c *Call) *big.Int {
	n, _ := AsBig(c.Self)
	c.Scan(weight(n))
	return n
}

func countBits(c *Call) Value {
	count := 0
	for _, word := range selfBig(c).Bits() {
		count += bits.OnesCount(uint(word))
	}
	return count
}

func intToBytes(c *Call) Value {
	n, length := selfBig(c), c.Int(0)
	if n.Sign() < 0 || (n.BitLen()+7)/8 > length {
		Raise("to_bytes: the number is negative, or does not fit %d bytes", length)
	}
	c.Alloc(length)
	data := n.FillBytes(make([]byte, length))
	if c.Text(1) == "little" {
		slices.Reverse(data)
	} else if c.Text(1) != "big" {
		c.Refuse(1, "'big' or 'little'")
	}
	return value.Bytes(data)
}

func floatRatio(c *Call) Value {
	ratio := new(big.Rat).SetFloat64(c.Self.(float64))
	if ratio == nil {
		Raise("%s is not a ratio of integers", c.Repr(c.Self))
	}
	return value.Tuple{value.Int(ratio.Num()), value.Int(ratio.Denom())}
}

// Round is Python's round(n, digits): exact, with ties going to the even digit.
func (t *Thread) Round(n Value, digits int) Value {
	const mostFloatDigits = 330
	f, isFloat := n.(float64)
	switch {
	case !isFloat && digits >= 0:
		return number(n)
	case !isFloat:
		whole, _ := AsBig(n)
		return t.roundWhole(whole, -digits, false)
	case math.IsInf(f, 0) || math.IsNaN(f) || digits > mostFloatDigits:
		return f
	case digits < 0:
		whole, _ := AsBig(Truncate(f))
		rounded, _ := AsFloat(t.roundWhole(whole, -digits, f != math.Trunc(f)))
		return math.Copysign(rounded, f)
	}
	return Must(strconv.ParseFloat(strconv.FormatFloat(f, 'f', digits, 64), 64))
}

// roundWhole rounds n to a multiple of 10**zeros. With inexact, a fraction was cut off n, so there is no tie.
func (t *Thread) roundWhole(n *big.Int, zeros int, inexact bool) Value {
	if zeros > n.BitLen() {
		return 0
	}
	unit, _ := AsBig(t.Binary("**", 10, zeros))
	t.stepProduct(len(n.Bits()), len(unit.Bits()))
	quotient, remainder := new(big.Int).QuoRem(n, unit, new(big.Int))
	if side := remainder.Lsh(remainder, 1).CmpAbs(unit); side > 0 || side == 0 && (inexact || quotient.Bit(0) == 1) {
		quotient.Add(quotient, big.NewInt(int64(n.Sign())))
	}
	return value.Int(quotient.Mul(quotient, unit))
}
