package napalm

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/device/terminal"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/value"
)

// Settings describe a Device.
type Settings struct {
	Login device.Login
	// Folder keeps the commits and reverts that are still to come.
	Folder string
	// UndoFailures takes back the lines before a rejected one, where the platform has no candidate.
	UndoFailures bool
	Log          *slog.Logger
}

// A Device is one command line, and the timed changes that wait for it. It is safe for concurrent use.
type Device struct {
	Settings
	Line *device.Kept[*terminal.Session]

	// changing is held for a whole change with its files, and is taken before the turn at Line.
	changing sync.Mutex
	denied   bool // a timed change was refused its last login
	timer    *time.Timer
	open     context.Context //nolint:containedctx // the timer's work ends with the Device, and belongs to no job
	shut     context.CancelFunc
}

// New connects to nothing, and leaves timed changes alone until Resume.
func New(line *device.Kept[*terminal.Session], s Settings) *Device {
	d := &Device{Settings: s, Line: line}
	d.open, d.shut = context.WithCancel(context.Background())
	d.timer = time.AfterFunc(time.Hour, d.doWhatIsDue)
	d.timer.Stop()
	return d
}

// Close leaves timed changes in the Folder, for the next Device.
func (d *Device) Close() {
	d.shut()
	d.timer.Stop()
	d.Line.Close()
}

// Get runs a getter.
func (d *Device) Get(ctx context.Context, getter string, options *value.Dict) (out value.Value, err error) {
	_, err = d.Line.Read(ctx, func(ctx context.Context, s *terminal.Session) (err error) {
		out, err = Get(ctx, s, getter, options)
		return err
	})
	return out, err
}

// Use runs a task that may change the device, and so is never repeated.
func (d *Device) Use(ctx context.Context, task func(context.Context, *terminal.Session) error) error {
	_, err := d.Line.Change(ctx, task)
	return err
}

// Reach reports why there can be no connection, without waiting for a task that has one.
func (d *Device) Reach(ctx context.Context) error {
	if d.Line.Connected() {
		return nil
	}
	_, err := d.Line.Connect(ctx)
	return err
}

// Reply is what Salt makes of a call of one of NAPALM's methods. A failure sets the job's exit status.
func (d *Device) Reply(job *fn.Job, method string, out value.Value, err error) *value.Dict {
	if err == nil {
		return value.DictOf("out", out, "result", true, "comment", "")
	}
	job.SetRetcode(1)
	comment := fmt.Sprintf(`Cannot execute "%s" on %s as %s. Reason: %v`, method, d.Login.Host, d.Login.Username, err)
	return value.DictOf("out", &value.Dict{}, "result", false, "comment", comment, "traceback", err.Error())
}
