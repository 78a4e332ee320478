package python

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/host/scope"
	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/value"
)

// grace is how long past python_timeout the child has to report the time-out itself, with a line number.
const grace = 5 * time.Second

// interpreter is one child. It serves one goroutine at a time, whose requests may nest.
type interpreter struct {
	child    *exec.Cmd
	requests io.WriteCloser
	replies  *bufio.Scanner
	stderr   proc.Tail
	broken   error

	session      *session // whose plug-ins it has loaded
	opts, pillar *value.Dict
}

// server answers the child's requests, and returns errNoReply for those that it only listens to.
type server func(ctx context.Context, request *value.Dict) (value.Value, error)

var errNoReply = errors.New("no reply is expected")

func start(ctx context.Context, o options) (*interpreter, error) {
	program := proc.Which(ctx, o.Program)
	if program == "" {
		return nil, diag.Errorf(diag.Execution, diag.Pos{}, "it is written in Python, and this host has no program '%s'", o.Program).
			WithHint("install Python 3.9 or later, or name it in the option python_executable")
	}
	dir, err := unpack(o.Cachedir)
	if err != nil {
		return nil, fmt.Errorf("preparing Python's helpers: %w", err)
	}
	// Our folder takes the place of the working folder on the path, and comes before any Salt that is installed.
	// What salt-pip has installed comes next.
	const launch = "import sys, runpy; sys.path[:1] = [sys.argv.pop(), sys.argv.pop() + '/lib/python%d.%d/site-packages' % sys.version_info[:2]]; " +
		"runpy.run_module('brine', run_name='__main__')"
	in := &interpreter{child: exec.Command(program, "-B", "-c", launch, o.librariesDir(), dir)}
	in.child.Env, in.child.Stderr, in.child.WaitDelay = scope.Of(ctx).Env.Pairs(), &in.stderr, time.Second
	if self, err := os.Executable(); err == nil { // for salt.client
		in.child.Env = append(in.child.Env, programVariable+"="+self)
	}
	var replies io.Reader
	if in.requests, err = in.child.StdinPipe(); err == nil {
		replies, err = in.child.StdoutPipe()
	}
	if err == nil {
		err = in.child.Start()
	}
	if err != nil {
		return nil, err
	}
	in.replies = bufio.NewScanner(replies)
	in.replies.Buffer(nil, o.Largest)
	return in, nil
}

// ask makes a request, and serves the child's own until the answer comes.
func (in *interpreter) ask(ctx context.Context, request *value.Dict, patience time.Duration, serve server) (*value.Dict, error) {
	if err := in.send(request); err != nil {
		return nil, err
	}
	for {
		message, err := in.receive(ctx, patience)
		if err != nil || !message.Has("op") {
			return message, err
		}
		answer, err := serve(ctx, message)
		if err == nil {
			err = in.send(value.DictOf("ok", answer))
		}
		if err != nil && !errors.Is(err, errNoReply) {
			if err := in.send(value.DictOf("error", err.Error(), "argument", diag.KindOf(err) == diag.Argument)); err != nil {
				return nil, err
			}
		}
	}
}

func (in *interpreter) send(message *value.Dict) error {
	line, err := encodeLine(message)
	if err = errors.Join(in.broken, err); err != nil {
		return err
	}
	if _, err := io.WriteString(in.requests, line); err != nil {
		return in.abandon(nil)
	}
	return nil
}

func (in *interpreter) receive(ctx context.Context, patience time.Duration) (*value.Dict, error) {
	stuck := fmt.Errorf("Python was stuck for more than %s, which is the option python_timeout", patience) //nolint:staticcheck // a name
	if patience > 0 {
		var cancel func()
		ctx, cancel = context.WithTimeoutCause(ctx, patience+grace, stuck)
		defer cancel()
	}
	defer context.AfterFunc(ctx, func() { _ = in.child.Process.Kill() })()
	if !in.replies.Scan() {
		if errors.Is(in.replies.Err(), bufio.ErrTooLong) {
			return nil, in.abandon(errors.New("the answer from Python is larger than the option max_message_size allows"))
		}
		return nil, in.abandon(context.Cause(ctx))
	}
	parsed, err := json.Load(in.replies.Text(), nil)
	message, ok := decode(parsed).(*value.Dict)
	if !ok {
		return nil, in.abandon(fmt.Errorf("the answer from Python cannot be read: %w", err))
	}
	return message, nil
}

// abandon ends a child that can no longer be trusted to be in step. What it last printed says where it crashed.
func (in *interpreter) abandon(reason error) error {
	if in.broken == nil {
		in.close()
		if in.broken = reason; reason == nil {
			in.broken = fmt.Errorf("the Python interpreter ended (%s)\n%s", in.child.ProcessState, in.stderr.String())
		}
	}
	return in.broken
}

func (in *interpreter) close() {
	_ = in.requests.Close()
	impatient := time.AfterFunc(time.Second, func() { _ = in.child.Process.Signal(os.Kill) })
	defer impatient.Stop()
	_ = in.child.Wait() // how it ended matters only to abandon, which reads ProcessState
}
