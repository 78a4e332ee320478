package main

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"github.com/brine-project/brine/internal/pki"
)

// keys times salt-key beside a running master, with so many keys waiting.
func (b bench) keys(ctx context.Context) error {
	s, err := newSite(b.bin, nil)
	if err != nil {
		return err
	}
	defer s.Close()
	pair, err := pki.LoadPair(s.Path("pair"), pki.MinionPair, pki.MinBits)
	if err != nil {
		return err
	}
	waiting := map[string]string{}
	for n := range b.minions {
		waiting[fmt.Sprintf("master/etc/salt/pki/master/%s/node%05d", pki.Pending, n)] = pair.Public().PEM()
	}
	if err := s.Write(waiting); err != nil {
		return err
	}
	if err := s.startMaster(ctx); err != nil {
		return err
	}
	for _, step := range [][2]string{{"--accept-all", " accepted.\n"}, {"--list=accepted", "node"}, {"--delete-all", " deleted.\n"}} {
		out, took, err := s.timed(ctx, "salt-key", "--yes", step[0])
		if n := bytes.Count(out, []byte(step[1])); err == nil && n != b.minions {
			err = fmt.Errorf("salt-key %s dealt with %d of %d keys", step[0], n, b.minions)
		}
		if err != nil {
			return err
		}
		row(millis(took.Round(time.Millisecond)), "ms", "salt-key %s, %d keys", step[0], b.minions)
	}
	return nil
}
