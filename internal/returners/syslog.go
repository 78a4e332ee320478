package returners

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/value"
)

type syslogOptions struct {
	Level    string   `arg:"level" default:"LOG_INFO"`
	Facility string   `arg:"facility" default:"LOG_USER"`
	Tag      string   `arg:"tag"`
	Options  []string `arg:"options"`
}

// syslogAt writes to the first of some sockets that exists. log/syslog cannot leave the process id out, or set a deadline.
func syslogAt(sockets ...string) Opener {
	return func(_ context.Context, _ *fn.Job, options *value.Dict) (Sink, error) {
		var o syslogOptions
		if err := bind.Decode(options, &o); err != nil {
			return Sink{}, err
		}
		priority, tag, err := o.heading()
		return oneByOne(func(ctx context.Context, r Record) error {
			text, err := JSON(r.Data)
			if err != nil {
				return err
			}
			if slices.Contains(o.Options, "LOG_PERROR") {
				fmt.Fprintf(os.Stderr, "%s: %s\n", tag, text)
			}
			return sendDatagram(ctx, sockets, fmt.Sprintf("<%d>%s %s: %s", priority, r.At.Format(time.Stamp), tag, text))
		}), err
	}
}

func (o syslogOptions) heading() (priority int, tag string, err error) {
	const longestTag = 32
	number := func(option, name, names string) int {
		short, prefixed := strings.CutPrefix(name, "LOG_")
		n := slices.Index(strings.Fields(names), short)
		if n < 0 || !prefixed || short == "-" {
			err = fmt.Errorf("syslog.%s is '%s', and must be LOG_ and then one of: %s", option, name, strings.ReplaceAll(names, " -", ""))
		}
		return n
	}
	priority = number("level", o.Level, "EMERG ALERT CRIT ERR WARNING NOTICE INFO DEBUG") + 8*number("facility", o.Facility,
		"KERN USER MAIL DAEMON AUTH SYSLOG LPR NEWS UUCP CRON AUTHPRIV FTP - - - - LOCAL0 LOCAL1 LOCAL2 LOCAL3 LOCAL4 LOCAL5 LOCAL6 LOCAL7")
	for _, name := range o.Options {
		number("options", name, "PID CONS NDELAY ODELAY NOWAIT PERROR")
	}
	if len(o.Tag) > longestTag {
		err = fmt.Errorf("syslog.tag may have only %d characters", longestTag)
	}
	if tag = cmp.Or(o.Tag, filepath.Base(os.Args[0])); slices.Contains(o.Options, "LOG_PID") {
		tag = fmt.Sprintf("%s[%d]", tag, os.Getpid())
	}
	return priority, tag, err
}

func sendDatagram(ctx context.Context, sockets []string, message string) (failures error) {
	for _, path := range sockets {
		conn, err := net.Dial("unixgram", path)
		if err != nil {
			failures = cmp.Or(failures, err)
			continue
		}
		defer conn.Close()
		defer context.AfterFunc(ctx, func() { conn.Close() })()
		if _, err = conn.Write([]byte(message)); errors.Is(err, syscall.EMSGSIZE) {
			return Refusal{fmt.Errorf("%d bytes are more than syslog takes in one message", len(message))}
		}
		return err
	}
	return failures
}
