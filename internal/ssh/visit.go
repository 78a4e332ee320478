package ssh

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/roster"
	"github.com/brine-project/brine/internal/ssh/config"
	"github.com/brine-project/brine/internal/ssh/dial"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// A visit is one login on one host.
type visit struct {
	job  *Job
	host roster.Host
	conn *dial.Conn
}

// execute runs a command to its end. input may be nil.
func (v *visit) execute(command string, terminal dial.Terminal, input io.Reader) (stdout, stderr string, status int, err error) {
	limit := v.job.options.MaxMessageSize
	out, complaints := &capped{room: limit, conn: v.conn}, &capped{room: limit, conn: v.conn}
	p, err := v.conn.Start(command, terminal, complaints)
	if err != nil {
		return "", "", 0, err
	}
	defer p.Close()
	go func() {
		if input != nil {
			_, _ = io.Copy(p.Stdin, input) // a command that stops reading says why
		}
		p.Stdin.Close()
	}()
	_, _ = io.Copy(out, p.Stdout) // Wait tells of a lost connection
	status, err = p.Wait()
	if out.full || complaints.full {
		err = fmt.Errorf("the command printed more than the %d bytes that max_message_size allows", limit)
	}
	if err != nil {
		return "", "", 0, err
	}
	return out.text.String(), complaints.text.String(), status, nil
}

// capped hangs up on a host that would fill the master's memory.
type capped struct {
	text bytes.Buffer
	room int
	conn *dial.Conn
	full bool
}

func (c *capped) Write(more []byte) (int, error) {
	if c.text.Len()+len(more) > c.room {
		c.full = true
		c.conn.Close()
		return 0, io.ErrShortWrite
	}
	return c.text.Write(more)
}

// shell gives a command to the login shell.
func (v *visit) shell(command string, input io.Reader) Return {
	terminal := dial.Pipes
	if v.host.Terminal && input == nil {
		terminal = dial.Usual
	}
	stdout, stderr, status, err := v.execute(command, terminal, input)
	if err != nil {
		return failure(err, statusUnreachable)
	}
	return output(stdout, stderr, status)
}

// portable makes a command that any login shell hands to sh, csh and fish included. The script has no ! or backslash.
func (v *visit) portable(script string, args ...string) string {
	script = strings.Join(strings.Fields(script), " ")
	if v.host.Path != "" {
		parts := strings.Split(strings.ReplaceAll(v.host.Path, "${PATH}", "$PATH"), "$PATH")
		for i, part := range parts {
			parts[i] = proc.Quote(part)
		}
		script = "PATH=" + strings.Join(parts, `"$PATH"`) + "; export PATH; " + script
	}
	words := append([]string{"/bin/sh", "-c", script, "sh"}, args...)
	for i, word := range words {
		words[i] = proc.Quote(word)
	}
	return strings.Join(words, " ")
}

// script runs one of ours, and returns what it printed. A failure is an exitError.
func (v *visit) script(script string, input io.Reader, args ...string) (string, error) {
	stdout, stderr, status, err := v.execute(v.portable(script, args...), dial.Pipes, input)
	if err == nil && status != 0 {
		err = exitError{status, cmp.Or(strings.TrimSpace(stderr), strings.TrimSpace(stdout))}
	}
	return stdout, err
}

type exitError struct {
	status int
	said   string
}

func (e exitError) Error() string {
	return cmp.Or(e.said, fmt.Sprintf("the host's shell ended with status %d", e.status))
}

// settleIn does what --key-deploy and --update-roster ask, now that the login is known to work.
func (v *visit) settleIn() error {
	if v.job.options.DeployKey {
		if err := v.deployKey(); err != nil {
			return fmt.Errorf("cannot deploy the key: %w", err)
		}
	}
	if v.job.unlisted && v.job.options.UpdateRoster {
		if err := v.job.roster.Add(v.host); err != nil {
			return fmt.Errorf("cannot update the roster: %w", err)
		}
	}
	return nil
}

const authorize = `umask 077; cd && mkdir -p .ssh && f=.ssh/authorized_keys && touch $f || exit;
	grep -qF -e "$1" $f && exit;
	if [ -n "$(tail -c 1 $f)" ]; then echo >>$f; fi;
	echo "$1 salt-ssh" >>$f || exit;
	if command -v restorecon >/dev/null; then restorecon -F .ssh $f; fi; true`

func (v *visit) deployKey() error {
	if v.host.Key == roster.AgentForwarding {
		return errors.New("priv is agent-forwarding, so there is none")
	}
	line, err := dial.AuthorizedKey(config.ExpandHome(v.host.Key), v.host.Passphrase)
	if err == nil {
		_, err = v.script(authorize, nil, line)
	}
	return err
}

const runInput = `umask 077; f=$HOME/$1; shift; cat >"$f" || exit; umask 022; /bin/sh "$f" "$@"; status=$?; rm -f "$f"; exit $status`

// preFlight runs the roster's script on a host that has no folder of ours yet, or on any if that is asked for.
func (v *visit) preFlight() Return {
	if v.host.PreFlight == "" {
		return Return{}
	}
	if !v.job.options.PreFlight {
		const anyExists = `cd 2>/dev/null; for d; do [ -d "$d" ] && exit; done; false`
		if _, err := v.script(anyExists, nil, v.folders()...); err == nil {
			return Return{}
		}
	}
	args := wire.Texts(v.host.PreFlightArgs)
	script, err := os.ReadFile(config.ExpandHome(v.host.PreFlight))
	if _, listed := value.Sequence(v.host.PreFlightArgs); err == nil && !listed && v.host.PreFlightArgs != nil {
		args, err = proc.Split(value.Str(v.host.PreFlightArgs))
	}
	if err != nil {
		return failure(fmt.Errorf("ssh_pre_flight: %w", err), 1)
	}
	ret := v.shell(v.portable(runInput, append([]string{".pre-flight-" + rand.Text()}, args...)...), bytes.NewReader(script))
	if ret.Retcode != 0 && ret.Err == nil {
		ret.Err = errors.New("the ssh_pre_flight script failed")
	}
	return ret
}
