package notify

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// A daemon that Start has started has a pipe to it, on which it writes why it cannot go on, or nothing, and then a NUL.
const (
	// starterVariable holds the starter's process id, so that it means nothing to the daemon's own children.
	starterVariable = "BRINE_STARTER"
	starterPipe     = 3
)

// Start starts a daemon, and returns once that has called Ready, or has ended, or ctx has.
func Start(ctx context.Context, daemon *exec.Cmd) error {
	news, theirs, err := os.Pipe()
	if err != nil {
		return err
	}
	defer news.Close()
	daemon.ExtraFiles, daemon.Env = []*os.File{theirs}, append(daemon.Environ(), starterVariable+"="+strconv.Itoa(os.Getpid()))
	if err := errors.Join(daemon.Start(), theirs.Close()); err != nil {
		return err
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_ = daemon.Wait()                                     // its ProcessState tells
		_ = news.SetReadDeadline(time.Now().Add(time.Second)) // its children may have the pipe too
	}()
	defer context.AfterFunc(ctx, func() { news.Close() })()
	switch report, err := bufio.NewReader(news).ReadString(0); {
	case report == "\x00":
		return nil
	case err == nil:
		return errors.New(strings.TrimSuffix(report, "\x00"))
	}
	select {
	case <-ended:
		return fmt.Errorf("it ended before it was ready (%s): run it in the foreground to see why", daemon.ProcessState)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Failed tells Start why the daemon cannot go on, if that is still waiting.
func Failed(reason error) { tellStarter(reason.Error()) }

func tellStarter(report string) {
	if os.Getenv(starterVariable) != strconv.Itoa(os.Getppid()) {
		return
	}
	os.Unsetenv(starterVariable)
	pipe := os.NewFile(starterPipe, "starter")
	defer pipe.Close()
	fmt.Fprint(pipe, report, "\x00") // it may have stopped waiting
}
