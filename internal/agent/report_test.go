package agent

import (
	"errors"
	"testing"
)

func TestAFailureIsNotNewForItsLocalPort(t *testing.T) {
	report := func(from, to string) string {
		return withoutOwnPorts(errors.New("read udp 127.0.0.1:" + from + "->127.0.0.1:" + to + ": connection refused"))
	}
	if first := report("40001", "53"); first != report("40002", "53") || first == report("40001", "54") {
		t.Errorf("the report is %q", first)
	}
}
