package value_test

import (
	"math"
	"math/big"
	"slices"
	"testing"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
	"pgregory.net/rapid"
)

func TestRepr(t *testing.T) {
	loop := value.NewList(1)
	loop.Append(loop)
	for want, v := range map[string]value.Value{
		`[None, True, 1, 1.0, 1e+16, 1e-05, 0.0001]`: value.NewList(nil, true, 1, 1.0, 1e16, 1e-5, 1e-4),
		`{'a': (1,), 2: ()}`:                         value.DictOf("a", value.Tuple{1}, 2, value.Tuple{}),
		`"it's"`:                                     "it's",
		`'\'"\n\x00é\xa0\u2028'`:                     "'\"\n\x00é\u00a0\u2028",
		`b'\xc3\xa9a'`:                               value.Bytes("éa"),
		`[set(), {1}]`:                               value.NewList(value.NewSet(), value.NewSet(1, true, 1.0)),
		`[1, [...]]`:                                 loop,
	} {
		if got := value.Repr(v); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestEqualAndCompare(t *testing.T) {
	huge := new(big.Int).Lsh(big.NewInt(1), 70)
	for _, c := range []struct {
		a, b  value.Value
		equal bool
	}{
		{1, true, true},
		{huge, math.Ldexp(1, 70), true},
		{1<<53 + 1, float64(1 << 53), false},
		{math.NaN(), math.NaN(), false},
		{"a", value.Bytes("a"), false},
		{value.NewList(1), value.Tuple{1}, false},
		{nil, value.Tuple{1}, false},
		{value.DictOf("a", 1, "b", 2), value.DictOf("b", 2.0, "a", 1), true},
	} {
		if value.Equal(c.a, c.b) != c.equal || value.Equal(c.b, c.a) != c.equal {
			t.Errorf("%s == %s should be %t", value.Repr(c.a), value.Repr(c.b), c.equal)
		}
	}
	if order, err := value.Compare(value.Tuple{1, "a"}, value.Tuple{1.0, "b"}); order != -1 || err != nil {
		t.Errorf("tuples: got %d, %v", order, err)
	}
	if _, err := value.Compare(1, "a"); err == nil {
		t.Error("ordered a number and a string")
	}
}

func TestDictBehavesAsAnOrderedMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d, order, want := &value.Dict{}, []value.Value{}, map[value.Value]int{}
		for step := range rapid.IntRange(0, 400).Draw(t, "steps") {
			var key value.Value = rapid.IntRange(0, 20).Draw(t, "key")
			if rapid.Bool().Draw(t, "text") {
				key = value.Str(key)
			}
			_, known := want[key]
			if rapid.Bool().Draw(t, "delete") {
				if _, was := d.Delete(key); was != known {
					t.Fatalf("Delete(%v) found %t", key, was)
				}
				delete(want, key)
				order = slices.DeleteFunc(order, func(k value.Value) bool { return k == key })
				continue
			}
			if !known {
				order = append(order, key)
			}
			d.Set(key, step)
			want[key] = step
		}
		if !slices.Equal(d.Keys(), order) {
			t.Fatalf("keys %v, want %v", d.Keys(), order)
		}
		for key, step := range want {
			if got, _ := d.Lookup(key); got != step {
				t.Fatalf("%v is %v, want %d", key, got, step)
			}
		}
	})
}

func TestCopySharesNothingAndStaysLazy(t *testing.T) {
	computed := 0
	pos := (&diag.Source{Name: "p.sls"}).Locate(3, 1)
	original := &value.Dict{}
	original.Put(value.Entry{Key: "self", Value: original, Pos: pos})
	original.SetLazy("costly", func() value.Value { computed++; return value.NewList(1) })

	clone := original.Copy()
	if computed != 0 || clone.Pos("self") != pos {
		t.Fatalf("computed %d times; place %v", computed, clone.Pos("self"))
	}
	clone.Get("costly").(*value.List).Append(2)
	if got := value.Repr(value.NewList(original.Get("costly"), clone.Get("costly"))); got != "[[1], [1, 2]]" || computed != 1 {
		t.Errorf("got %s after %d computations", got, computed)
	}
}

func TestCopyEndsOnExponentialSharing(t *testing.T) {
	level := value.NewList(1)
	for range 10 {
		level = value.NewList(slices.Repeat([]value.Value{level}, 100)...)
	}
	if clone := value.Copy(level).(*value.List); len(clone.Items) != 100 || clone.Items[99] == level.Items[99] {
		t.Error("the copy is incomplete, or shares a list with the original")
	}
}

func TestTraverse(t *testing.T) {
	data := value.DictOf("a", value.NewList("x", value.DictOf("k", "v")), 80, value.DictOf(true, "on"))
	for path, want := range map[string]value.Value{"a:0": "x", "a:k": "v", "a:-1:k": "v", "80:true": "on", "a:2": nil, "a:0:0": nil} {
		if got, ok := value.Traverse(data, path, ":"); got != want || ok != (want != nil) {
			t.Errorf("%s: got %v, %t", path, got, ok)
		}
	}
}

func TestMerge(t *testing.T) {
	for lists, want := range map[bool]string{false: "{'a': {'l': [2, 3], 'b': 1}}", true: "{'a': {'l': [1, 2, 3], 'b': 1}}"} {
		d := value.DictOf("a", value.DictOf("l", value.NewList(1, 2)))
		d.Merge(value.DictOf("a", value.DictOf("b", 1, "l", value.NewList(2, 3))), lists)
		if got := value.Repr(d); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestFrom(t *testing.T) {
	got := value.Repr(value.From(map[string]any{"b": []string{"x"}, "a": uint64(math.MaxUint64), "c": (*int)(nil)}))
	if want := "{'a': 18446744073709551615, 'b': ['x'], 'c': None}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
