package bootstrap

import (
	"bytes"
	"os"
	"testing"
)

func TestTheUnitIsThePackages(t *testing.T) {
	packaged, err := os.ReadFile("../../../packaging/systemd/brine-minion.service")
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(unit, packaged) {
		t.Error("the unit differs from the packages': run go generate ./internal/cloud/bootstrap")
	}
}
