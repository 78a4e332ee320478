package returners

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/agent"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// What an Outbox holds at most.
const (
	maxWaiting      = 1000
	maxWaitingBytes = 64 << 20
	maxWait         = 24 * time.Hour
)

const letterSuffix = ".return"

// WaitingTag tells a minion daemon that something has been put in its outbox.
const WaitingTag = "brine/returners/waiting"

// An Outbox is the folder in which a minion's returns wait for a returner that is down.
type Outbox string

// OutboxOf returns that of the minion with these options.
func OutboxOf(opts *value.Dict) Outbox {
	return Outbox(filepath.Join(agent.DataDir(opts), "returners"))
}

// Empty reports whether nothing waits.
func (o Outbox) Empty() bool { return len(o.files()) == 0 }

// files lists the oldest first.
func (o Outbox) files() []os.DirEntry {
	entries, _ := os.ReadDir(string(o)) // most minions never have the folder
	return entries
}

func (o Outbox) keep(name string, r Record) error {
	packed, err := wire.Marshal(value.DictOf("returner", name, "return", r.Data, "at", int(r.At.UnixMicro())))
	if err != nil {
		return err
	}
	files, size := o.files(), int64(len(packed))
	for _, file := range files {
		if info, err := file.Info(); err == nil {
			size += info.Size()
		}
	}
	if len(files) >= maxWaiting || size > maxWaitingBytes {
		return fmt.Errorf("%s may hold only %d returns and %d MB", o, maxWaiting, maxWaitingBytes>>20)
	}
	if err := os.MkdirAll(string(o), 0o700); err != nil {
		return err
	}
	path := filepath.Join(string(o), fmt.Sprint(r.At.UnixMicro(), "-", rand.Text()))
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(packed)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return os.Rename(path, path+letterSuffix)
}

// Retry tries the returns in the outbox again. Only one process may call it.
func (s Sender) Retry(ctx context.Context) {
	down := map[string]bool{}
	for _, file := range s.Outbox.files() {
		path, err := filepath.Join(string(s.Outbox), file.Name()), errors.New("it was not written whole")
		if strings.HasSuffix(path, letterSuffix) {
			err = s.retry(ctx, path, down)
		}
		if err != nil && !Refused(err) {
			if info, statErr := file.Info(); statErr != nil || time.Since(info.ModTime()) < maxWait {
				continue
			}
		}
		if err != nil {
			s.Job.Log.Error("Gave up on a result that waited for a returner: " + err.Error())
		}
		if err := os.Remove(path); err != nil {
			s.Job.Log.Error("A result cannot be taken out of the returners' outbox", "error", err)
		}
	}
}

// retry leaves alone a destination that has failed in this round.
func (s Sender) retry(ctx context.Context, path string, down map[string]bool) error {
	packed, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	letter, err := wire.UnmarshalDict(packed)
	if err != nil {
		return Refusal{fmt.Errorf("%s: %w", path, err)}
	}
	name, ret := letter.Text("returner"), letter.Dict("return")
	destination := value.Repr(value.Tuple{name, ret.Get("ret_config"), ret.Get("ret_kwargs")})
	err = errors.New("it is still down")
	if !down[destination] {
		at, _ := letter.Get("at").(int)
		err = s.send(ctx, name, ReturnOf(ret, time.UnixMicro(int64(at))))
	}
	if err != nil {
		down[destination] = !Refused(err)
		return fmt.Errorf("%s, for the job %s: %w", name, ret.Text("jid"), err)
	}
	return nil
}
