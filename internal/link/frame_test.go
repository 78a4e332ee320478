package link

import (
	"bytes"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/value"
)

func FuzzRead(f *testing.F) {
	const limit = 1 << 17
	large, _ := Frame(value.DictOf("text", strings.Repeat("a", worthCompressing)), limit)
	f.Add(RollCall())
	f.Add(compressed(large))
	f.Add([]byte{0, 0xff, 0xff, 0xff, 0xff})
	f.Fuzz(func(t *testing.T, data []byte) {
		message, err := read(bytes.NewReader(data), limit)
		if err != nil {
			return
		}
		frame, err := Frame(message, 9*limit) // a number may be written longer than it came
		if err != nil {
			return
		}
		if again, err := read(bytes.NewReader(compressed(frame)), 9*limit); err != nil || value.Repr(again) != value.Repr(message) {
			t.Errorf("%s came back as %s, %v", value.Repr(message), value.Repr(again), err)
		}
	})
}
