package wire_test

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"math/big"
	"os"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

type recording struct {
	Key, Nonce, Request, Reply string
	Packed                     []string
}

func recorded(t testing.TB) (r recording) {
	t.Helper()
	data, err := os.ReadFile("testdata/salt.json")
	if err := errors.Join(err, json.Unmarshal(data, &r)); err != nil {
		t.Fatal(err)
	}
	return r
}

func unhex(t testing.TB, text string) []byte {
	t.Helper()
	data, err := hex.DecodeString(text)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestReadsWhatSaltPacks(t *testing.T) {
	want := []string{
		"None", "True", "-33", "9223372036854775808", "'18446744073709551616'", "1.5", "'naïve'",
		"'" + strings.Repeat("x", 40) + "'", `b'\xff\x00'`, "{1: 'one', 'b': [None, [2, 3]], 'a': {}}",
		"datetime.datetime(2024, 2, 29, 1, 2, 3, 4)",
	}
	packed := recorded(t).Packed
	if len(packed) != len(want) {
		t.Fatalf("%d values are recorded, want %d", len(packed), len(want))
	}
	for i, text := range packed {
		v, err := wire.Unmarshal(unhex(t, text))
		if err != nil || value.Repr(v) != want[i] {
			t.Errorf("%s: got %s, %v; want %s", text, value.Repr(v), err, want[i])
		}
		// Brine differs only in using msgpack's later forms for short text and for bytes.
		if ours, _ := wire.Marshal(v); hex.EncodeToString(ours) != text && i != 7 && i != 8 {
			t.Errorf("%s packs as %x, and in Salt as %s", want[i], ours, text)
		}
	}
}

func TestWhatSaltCannotReadIsConverted(t *testing.T) {
	huge := new(big.Int).Lsh(big.NewInt(1), 64)
	packed, err := wire.Marshal(value.DictOf(value.Tuple{1, 2}, value.NewSet(huge), "raw", "\xff"))
	got, _ := wire.Unmarshal(packed)
	if want := `{'(1, 2)': ['18446744073709551616'], 'raw': b'\xff'}`; err != nil || value.Repr(got) != want {
		t.Errorf("got %s, %v; want %s", value.Repr(got), err, want)
	}
	if !bytes.HasSuffix(packed, []byte{0xC4, 1, 0xFF}) {
		t.Errorf("text that is not UTF-8 is not packed as binary: %x", packed)
	}
	loop := value.NewList()
	loop.Append(loop)
	if _, err := wire.Marshal(loop); err == nil {
		t.Error("packed a list that holds itself")
	}
}

func TestExactKeepsPythonsTypes(t *testing.T) {
	ordered := value.DictOf("b", value.Tuple{12, value.Bytes("ok")}, "a", value.NewSet(1))
	ordered.Ordered = true
	want := value.DictOf("o", ordered)
	packed, _ := wire.MarshalExact(want)
	got, err := wire.UnmarshalExact(packed)
	if err != nil || value.Repr(got) != value.Repr(want) || got.Ordered || !got.Dict("o").Ordered {
		t.Errorf("got %s, %v", value.Repr(got), err)
	}
}

func TestMalformedInputIsRefused(t *testing.T) {
	for name, c := range map[string]struct{ hex, want string }{
		"nothing":         {"", "EOF"},
		"cut short":       {"92c3", "EOF"},
		"a huge array":    {"dd007fffff", "is declared"},
		"a huge map":      {"dfffffffff", "values"},
		"a huge string":   {"dbffffffff", "is declared"},
		"a huge ext":      {"c9ffffffff01", "is declared"},
		"deep":            {strings.Repeat("91", 5000) + "c0", "deep"},
		"a list as a key": {"819001", "as a key"},
		"trailing bytes":  {"c0c0", "follow"},
		"an unused code":  {"c1", "invalid"},
		"a bad time":      {"d44e41", "parsing time"},
	} {
		if _, err := wire.Unmarshal(unhex(t, c.hex)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func TestReaderBoundsEachValueOfAStream(t *testing.T) {
	r := wire.NewReader(bytes.NewReader(unhex(t, "a3616263a3646566a56162636465")), 4)
	for _, want := range []string{"abc", "def"} {
		if got, err := r.Next(); got != want {
			t.Fatalf("got %v, %v; want %s", got, err, want)
		}
	}
	if _, err := r.Next(); err == nil || errors.Is(err, io.EOF) {
		t.Errorf("a value past the limit gave %v", err)
	}
}

func TestOpensSaltsEnvelopes(t *testing.T) {
	r := recorded(t)
	key, err := wire.ParseKey(r.Key)
	if err != nil || key.Text() != r.Key {
		t.Fatalf("the key does not survive: %v", err)
	}
	if got, err := key.OpenDict(value.Bytes(unhex(t, r.Request))); got.Text("saltenv") != "dev" {
		t.Errorf("the request is %s, %v", value.Repr(got), err)
	}
	reply := value.Bytes(unhex(t, r.Reply))
	if got, err := key.Open(reply, r.Nonce); value.Repr(got) != "['top.sls']" {
		t.Errorf("the reply is %s, %v", value.Repr(got), err)
	}
	if _, err := key.Open(reply, wire.NewNonce()); err == nil {
		t.Error("opened the reply to another request")
	}
}

func TestNoByteOfAnEnvelopeCanChange(t *testing.T) {
	key := wire.NewKey()
	for size := range 20 { // every length of padding
		want := strings.Repeat("x", size)
		sealed, _ := key.Seal(want, "")
		if got, err := key.Open(sealed, ""); got != want {
			t.Fatalf("got %v, %v", got, err)
		}
		for i := range len(sealed) {
			altered := []byte(sealed)
			altered[i] ^= 1
			for _, bad := range []value.Bytes{value.Bytes(altered), sealed[:i]} {
				if _, err := key.Open(bad, ""); !errors.Is(err, wire.ErrWrongKey) {
					t.Fatalf("damage at byte %d gave %v", i, err)
				}
			}
		}
	}
}

func FuzzUnmarshal(f *testing.F) {
	for _, text := range recorded(f).Packed {
		f.Add(unhex(f, text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = wire.UnmarshalExact(data) // it must not panic
		v, err := wire.Unmarshal(data)
		if err != nil {
			return
		}
		packed, err := wire.Marshal(v)
		if err != nil {
			t.Fatal(err)
		}
		again, err := wire.NewReader(bytes.NewReader(packed), len(packed)).Next()
		if repacked, _ := wire.Marshal(again); err != nil || !bytes.Equal(packed, repacked) {
			t.Errorf("%s came back as %s, %v", value.Repr(v), value.Repr(again), err)
		}
	})
}
