package netconf

import "testing"

func TestAVersionMayHaveParameters(t *testing.T) {
	s := Session{capabilities: []string{base + "1.1?vendor=a"}}
	if !s.speaks(base+"1.1") || s.speaks(base+"1.0") {
		t.Error("it speaks 1.1 alone")
	}
}
