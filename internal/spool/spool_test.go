package spool

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/host/lock"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

func TestAJobPassesThroughOnce(t *testing.T) {
	s, job := Spool{Dir: t.TempDir()}, value.DictOf("jid", "1")
	claim := func() *Claim {
		c, err := s.Claim("1")
		if err != nil {
			t.Fatal(err)
		}
		return c
	}
	if err := s.Begin("m:4506", job); err != nil || !errors.Is(s.Begin("m:4506", job), ErrSeen) {
		t.Fatalf("not begun exactly once: %v", err)
	}
	first := claim()
	if _, err := s.Claim("1"); !errors.As(err, new(*lock.HeldError)) {
		t.Errorf("a second claim gave %v", err)
	}
	err := first.Keep(value.DictOf("return", "kept"))
	first.Release()
	second := claim()
	if err != nil || second.Master != "m:4506" || second.Return.Text("return") != "kept" {
		t.Errorf("got %+v, %v", second.Entry, err)
	}
	err = second.Done()
	second.Release()
	s.Tidy()
	if err != nil || len(s.Open()) > 0 || !errors.Is(s.Begin("m:4506", job), ErrSeen) {
		t.Errorf("a job that is done is open, or can begin again: %v", err)
	}
}

func TestALaterVersionIsLeftAlone(t *testing.T) {
	s := Spool{Dir: t.TempDir()}
	later, _ := wire.Marshal(value.DictOf("version", version+1))
	if err := errors.Join(s.Begin("", value.DictOf("jid", "1")), os.WriteFile(s.path("open", "1"), later, 0o600)); err != nil {
		t.Fatal(err)
	}
	if _, err := s.Claim("1"); err == nil || !strings.Contains(err.Error(), "newer Brine") || len(s.Open()) != 1 {
		t.Errorf("got %v", err)
	}
}
