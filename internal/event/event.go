// Package event is the bus on which a master or a minion tells local programs
// what happens. It uses Salt's two Unix sockets and their format, so Salt's
// tools and Brine's can listen to either daemon.
package event

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

const (
	tagEnd      = "\n\n"
	stampKey    = "_stamp"
	stampLayout = "2006-01-02T15:04:05.000000"
	// maxSize is past any message that a master takes by default.
	maxSize = 1 << 30
)

// An Event is something that happened.
type Event struct {
	Tag  string
	Data *value.Dict
}

// Sockets names the two sockets of a bus.
type Sockets struct {
	Pub  string // readers connect here
	Pull string // writers connect here
}

// MasterSockets returns the sockets of the master whose sock_dir is dir.
func MasterSockets(dir string) Sockets { return socketsAt(filepath.Join(dir, "master_event")) }

// MinionSockets returns the sockets of the minion with this id and sock_dir.
func MinionSockets(dir, id string) Sockets {
	sum := sha256.Sum256([]byte(id))
	return socketsAt(filepath.Join(dir, "minion_event_"+hex.EncodeToString(sum[:5])))
}

func socketsAt(stem string) Sockets { return Sockets{Pub: stem + "_pub.ipc", Pull: stem + "_pull.ipc"} }

// stamped returns e with the present time in its data.
func (e Event) stamped() Event {
	e.Data = e.Data.Clone()
	e.Data.Set(stampKey, time.Now().UTC().Format(stampLayout))
	return e
}

// CheckTag refuses a tag that the bus cannot carry.
func CheckTag(tag string) error {
	if tag == "" || strings.Contains(tag+"\n", tagEnd) {
		return fmt.Errorf("the event tag %.80q is empty, or has an empty line", tag)
	}
	return nil
}

func (e Event) frame() ([]byte, error) {
	if err := CheckTag(e.Tag); err != nil {
		return nil, err
	}
	body, err := wire.Append([]byte(e.Tag+tagEnd), e.Data)
	if err != nil {
		return nil, err
	}
	return wire.Marshal(value.DictOf("head", value.NewDict(0), "body", value.Bytes(body)))
}

// readBody returns the next event on a stream, with its data still packed.
func readBody(in *wire.Reader) (tag string, data []byte, err error) {
	frame, err := in.Next()
	if err != nil {
		return "", nil, err
	}
	fields, _ := frame.(*value.Dict)
	head, data, ok := bytes.Cut(wire.Binary(fields.Get("body")), []byte(tagEnd))
	if !ok {
		return "", nil, errors.New("an event has no tag")
	}
	return string(head), data, nil
}

// The tags that ask a minion daemon to gather its data afresh.
const (
	RefreshPillar  = "pillar_refresh"
	RefreshGrains  = "grains_refresh"
	RefreshBeacons = "beacons_refresh"
	RefreshModules = "module_refresh" // its grains, and not its pillar
)
