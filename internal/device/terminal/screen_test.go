package terminal

import (
	"bufio"
	"bytes"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestScreen(t *testing.T) {
	for output, want := range map[string]string{
		"a\r\nb\r\r\nc\n\rd\r\x00":                          "a\nb\nc\nd",
		"\x1b]0;title\a\x1b[?2004h\x1b[1mbold\x1b[0m\x1b(B": "bold",
		"waiting\r\x1b[Kdone":                               "done",
		"a\r\n\b\b\b        \b\b\b\b\b\b\b\b b":             "a\n b",
		"caf\xc3\xa9 caf\xe9":                               "café caf\ufffd",
	} {
		var whole, trickled screen
		whole.write([]byte(output))
		for i := range len(output) {
			trickled.write([]byte{output[i]})
		}
		if tidy(whole.text) != want || tidy(trickled.text) != want {
			t.Errorf("%q: %q and %q", output, whole.text, trickled.text)
		}
	}
}

func TestTelnetNegotiation(t *testing.T) {
	const sent = "a\xff\xfb\x01\xff\xfb\x01\xff\xfd\x1f\xff\xfb\x05b\xff\xfa\x18\xff\xff\xf0\xff\xf0\xff\xf1c"
	var answers bytes.Buffer
	text, err := io.ReadAll(&telnetReader{in: bufio.NewReader(iotest.OneByteReader(strings.NewReader(sent))), out: &answers})
	if err != nil || string(text) != "abc" || answers.String() != "\xff\xfd\x01\xff\xfc\x1f\xff\xfe\x05" {
		t.Errorf("%q, answered %q, %v", text, &answers, err)
	}
}
