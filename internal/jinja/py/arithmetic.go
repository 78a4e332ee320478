package py

import (
	"math"
	"math/big"
	"math/bits"

	"github.com/brine-project/brine/internal/value"
)

// Binary applies one of + - * / // % **.
func (t *Thread) Binary(op string, a, b Value) Value {
	if x, ok := a.(int); ok {
		if y, ok := b.(int); ok && isSmall(x) && isSmall(y) {
			if result, ok := smallArithmetic(op, x, y); ok {
				return result
			}
		}
	}
	if IsNumber(a) && IsNumber(b) {
		return t.arithmetic(op, a, b)
	}
	if result := t.combine(op, a, b); result != nil {
		return result
	}
	err := Errorf("cannot apply %s to '%s' and '%s'", op, value.TypeName(Defined(a)), value.TypeName(Defined(b)))
	if _, isText := AsText(a); isText || value.TypeName(b) == "str" {
		err = err.WithHint("join text with ~, or make a number of it with '| int'")
	}
	panic(Exception{err})
}

// Unary applies - or +.
func (t *Thread) Unary(op string, v Value) Value {
	if f, ok := v.(float64); ok && op == "-" {
		return -f
	} else if ok {
		return f
	}
	if !IsNumber(v) {
		Raise("cannot apply %s to '%s'", op, value.TypeName(Defined(v)))
	}
	return t.Binary(op, 0, v)
}

// isSmall reports whether a product of two such numbers fits an int.
func isSmall(n int) bool {
	const limit = 1 << (bits.UintSize/2 - 1)
	return -limit < n && n < limit
}

func smallArithmetic(op string, x, y int) (Value, bool) {
	switch {
	case op == "+":
		return x + y, true
	case op == "-":
		return x - y, true
	case op == "*":
		return x * y, true
	case y <= 0 || x < 0:
	case op == "%":
		return x % y, true
	case op == "//":
		return x / y, true
	case op == "/":
		return float64(x) / float64(y), true
	}
	return nil, false
}

func (t *Thread) arithmetic(op string, a, b Value) Value {
	if !value.Truthy(b) && (op == "/" || op == "//" || op == "%") {
		Raise("division by zero")
	}
	if x, ok := AsBig(a); ok {
		if y, ok := AsBig(b); ok && (op != "**" || y.Sign() >= 0) {
			return t.integerArithmetic(op, x, y)
		}
	}
	x, _ := AsFloat(a)
	y, _ := AsFloat(b)
	return floatArithmetic(op, x, y)
}

// stepProduct charges for multiplying or dividing numbers of these many words.
func (t *Thread) stepProduct(a, b int) {
	const wordsPerStep = 4
	t.Step(int(min(float64(max(a, b))*math.Pow(float64(min(a, b)), 0.6)/wordsPerStep, math.MaxInt/4)))
}

func (t *Thread) integerArithmetic(op string, x, y *big.Int) Value {
	t.Alloc(objectSize + weight(x) + weight(y))
	result := new(big.Int)
	switch op {
	case "+":
		return value.Int(result.Add(x, y))
	case "-":
		return value.Int(result.Sub(x, y))
	case "**":
		return t.power(x, y)
	}
	t.stepProduct(len(x.Bits()), len(y.Bits()))
	switch op {
	case "*":
		return value.Int(result.Mul(x, y))
	case "/":
		const precision = 53
		f, _ := new(big.Float).SetPrec(precision).Quo(new(big.Float).SetInt(x), new(big.Float).SetInt(y)).Float64()
		return finite(f)
	}
	quotient, remainder := result.QuoRem(x, y, new(big.Int))
	if remainder.Sign() != 0 && remainder.Sign() != y.Sign() { // Python rounds down, and Go towards zero
		quotient.Sub(quotient, big.NewInt(1))
		remainder.Add(remainder, y)
	}
	if op == "//" {
		return value.Int(quotient)
	}
	return value.Int(remainder)
}

func (t *Thread) power(x, y *big.Int) Value {
	exponent, _ := AsIndex(value.Int(y))
	if x.BitLen() <= 1 && exponent > 0 { // 0, 1 and -1 only care whether the exponent is odd
		return value.Int(new(big.Int).Exp(x, big.NewInt(2-int64(y.Bit(0))), nil))
	}
	t.AllocEach(exponent/8, x.BitLen())
	words := exponent / 64 * x.BitLen()
	t.stepProduct(words, words)
	return value.Int(new(big.Int).Exp(x, y, nil))
}

func finite(f float64) float64 {
	if math.IsInf(f, 0) {
		Raise("the result is too large for a float")
	}
	return f
}

func floatArithmetic(op string, x, y float64) Value {
	switch op {
	case "+":
		return x + y
	case "-":
		return x - y
	case "*":
		return x * y
	case "/":
		return x / y
	case "**":
		return floatPower(x, y)
	}
	remainder := math.Mod(x, y)
	quotient := (x - remainder) / y
	if remainder == 0 {
		remainder = math.Copysign(0, y)
	} else if remainder < 0 != (y < 0) {
		remainder, quotient = remainder+y, quotient-1
	}
	switch {
	case op == "%":
		return remainder
	case quotient == 0:
		return math.Copysign(0, x/y)
	}
	return math.Round(quotient)
}

func floatPower(x, y float64) float64 {
	const mostExact = 1024
	switch {
	case math.IsInf(x, 0) || math.IsInf(y, 0) || math.IsNaN(x):
		return math.Pow(x, y)
	case x == 0 && y < 0:
		Raise("zero cannot be raised to a negative power")
	case x < 0 && y != math.Trunc(y):
		Raise("a negative number cannot be raised to a fractional power")
	case x != 0 && y == math.Trunc(y) && math.Abs(y) <= mostExact:
		return finite(wholePower(x, int(y)))
	}
	return finite(math.Pow(x, y))
}

// wholePower rounds once, as C's pow does. math.Pow can be off in the last digit, which would be printed.
func wholePower(x float64, n int) float64 {
	const precision = 192
	result, base := big.NewFloat(1).SetPrec(precision), big.NewFloat(x).SetPrec(precision)
	if n < 0 {
		base, n = base.Quo(result, base), -n
	}
	for ; n > 0; n >>= 1 {
		if n&1 == 1 {
			result.Mul(result, base)
		}
		base.Mul(base, base)
	}
	f, _ := result.Float64()
	return f
}

// combine applies an operator to values that are not both numbers, or returns nil.
func (t *Thread) combine(op string, a, b Value) Value {
	switch op {
	case "+":
		return t.add(a, b)
	case "*":
		if count, ok := AsIndex(a); ok {
			return t.repeat(b, count)
		}
		if count, ok := AsIndex(b); ok {
			return t.repeat(a, count)
		}
	case "%":
		if format, ok := AsText(a); ok {
			return Like(a, t.percent(format, b, IsMarkup(a)))
		}
	case "-":
		_, leftView := a.(*View)
		_, rightView := b.(*View)
		if isSetLike(a) && (leftView || isSetLike(b)) || rightView && isSetLike(b) {
			return t.Difference(a, b)
		}
		return subtractDates(a, b)
	}
	return nil
}

func (t *Thread) add(a, b Value) Value {
	if x, ok := AsText(a); ok {
		y, ok := AsText(b)
		switch {
		case !ok:
			return nil
		case IsMarkup(a) || IsMarkup(b):
			return Markup(t.Join([]string{string(t.Escape(a)), string(t.Escape(b))}, ""))
		}
		t.Alloc(len(x) + len(y) + ItemSize)
		return x + y
	}
	a, b = plain(a), plain(b)
	if value.TypeName(a) != value.TypeName(b) {
		return addDuration(a, b)
	}
	if x, ok := value.Sequence(a); ok {
		y, _ := value.Sequence(b)
		return sameKind(a, t.concatItems(x, y))
	}
	if x, ok := a.(value.Bytes); ok {
		t.Alloc(weight(a) + weight(b))
		return x + b.(value.Bytes)
	}
	return nil
}

func (t *Thread) repeat(v Value, count int) Value {
	if text, ok := AsText(v); ok {
		return Like(v, t.Repeat(text, count))
	}
	if data, ok := v.(value.Bytes); ok {
		return value.Bytes(t.Repeat(string(data), count))
	}
	items, ok := value.Sequence(v)
	if !ok {
		return nil
	}
	if count < 0 || len(items) == 0 {
		count = 0
	}
	t.AllocEach(count, len(items)*ItemSize)
	repeated := make([]Value, 0, count*len(items))
	for range count {
		repeated = append(repeated, items...)
	}
	return sameKind(v, repeated)
}
