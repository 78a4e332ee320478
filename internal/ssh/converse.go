package ssh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/ssh/conduit"
	"github.com/brine-project/brine/internal/ssh/dial"
	"github.com/brine-project/brine/internal/value"
)

// sudoPrompt ends its line, so that it is seen among the messages when a terminal joins the two streams.
const sudoPrompt = "[brine:sudo]"

// launch makes the prompt here, as csh would not pass a line's end in an argument.
const launch = `if [ "$1" = sudo ]; then shift; prompt=$(echo "` + sudoPrompt + `"; echo .); set -- sudo -p "${prompt%.}" "$@"; fi; exec "$@"`

// run has brine-minion carry out an order, which holds a job or a mine function.
func (v *visit) run(ctx context.Context, order *value.Dict, answer conduit.Answerer) Return {
	in, err := v.install()
	if err != nil {
		return failure(err, 1)
	}
	// A visit for the mine may be to a host that is at work.
	wipe := !v.host.NoWipe && (v.job.options.RandomDir || v.job.options.Wipe && order.Has("job"))
	if wipe {
		defer v.wipe(in)
	}
	order.Update(value.DictOf("id", v.host.ID, "opts", v.minionOptions(), "dir", in.dir, "wipe", wipe))
	if v.host.Umask != nil {
		order.Set("umask", int(*v.host.Umask))
	}
	result, err := v.converse(ctx, in, order, answer)
	if ctx.Err() != nil && err != nil {
		err = errors.New("ssh: salt-ssh was stopped, and the job may still be running on the host")
	}
	if err != nil {
		return failure(err, 1)
	}
	retcode, ok := result.Get("retcode").(int)
	if result.Has("error") || !ok {
		return failure(errors.New(result.Text("error")), cmp.Or(retcode, 1))
	}
	return Return{Value: result.Get("return"), Retcode: retcode, Outputter: result.Text("out")}
}

func (v *visit) wipe(in installation) {
	if _, err := v.script(remove, nil, in.dir); err != nil {
		v.job.log.Warn("A host's folder was not wholly wiped", "host", v.host.ID, "error", err)
	}
}

func (v *visit) minionOptions() *value.Dict {
	opts := v.job.options.MinionOptions.Clone()
	opts.Update(v.host.MinionOptions)
	v.job.layGrains(v.host, opts)
	return opts
}

// A conversation is the life of brine-minion on a host.
type conversation struct {
	*visit
	process *dial.Process
	started chan struct{} // closed once process is set
	noise   proc.Tail

	mu      sync.Mutex
	prompts int
	refusal error
}

func (v *visit) converse(ctx context.Context, in installation, order *value.Dict, answer conduit.Answerer) (*value.Dict, error) {
	words, terminal := []string{in.program, "minion", conduit.Flag}, dial.Pipes
	if v.host.Sudo {
		words = append([]string{"sudo", "-S", "-H", "-u", cmp.Or(v.host.SudoUser, "root"), "--"}, words...)
	}
	if v.host.Terminal {
		terminal = dial.Unaided
	}
	c := &conversation{visit: v, started: make(chan struct{})}
	var err error
	if c.process, err = v.conn.Start(v.portable(launch, words...), terminal, c); err != nil {
		return nil, err
	}
	close(c.started)
	defer c.process.Close()
	messages := conduit.NewReceiver(c.process.Stdout, v.job.options.MaxMessageSize, func(line string) { fmt.Fprintln(c, line) })
	result, err := conduit.Attend(ctx, messages, conduit.NewSender(c.process.Stdin), order, answer, v.job.log.With("host", v.host.ID))
	if errors.Is(err, io.EOF) {
		err = c.explainEnd()
	}
	return result, err
}

// Write takes all that is no message, and answers sudo's prompt in it.
func (c *conversation) Write(text []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, _ = c.noise.Write(text)
	if prompts := strings.Count(c.noise.String(), sudoPrompt); c.host.Sudo && prompts > c.prompts {
		c.prompts = prompts
		<-c.started
		c.answerSudo()
	}
	return len(text), nil
}

func (c *conversation) answerSudo() {
	switch {
	case c.host.Password == "":
		c.refusal = errors.New("Sudo password is required but not provided: give the host a passwd, or its user NOPASSWD") //nolint:staticcheck // Salt's words
	case c.conn.Doubted:
		c.refusal = errors.New("sudo wants the password, and a host whose key has changed does not get it")
	case c.prompts > 1:
		c.refusal = errors.New("sudo has refused the password of " + c.host.User)
	default:
		_, _ = io.WriteString(c.process.Stdin, c.host.Password+"\n") // a lost connection ends the conversation
		return
	}
	c.conn.Close()
}

func (c *conversation) explainEnd() error {
	status, err := c.process.Wait()
	c.mu.Lock()
	defer c.mu.Unlock()
	said := strings.TrimSpace(strings.ReplaceAll(c.noise.String(), sudoPrompt, ""))
	if strings.Contains(said, "must have a tty") {
		said += " (give the host `tty: true`)"
	}
	return cmp.Or(c.refusal, err, fmt.Errorf("%s ended with status %d before it had a result: %s", programName, status, cmp.Or(said, "it said nothing")))
}
