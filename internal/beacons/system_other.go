//go:build !linux

package beacons

import (
	"errors"

	"github.com/brine-project/brine/internal/beacon"
)

func usedShare(string) (percent float64, ok bool) { return 0, false }

func newInotify(beacon.Config) (beacon.Beacon, error) { return nil, errors.New("inotify needs Linux") }
