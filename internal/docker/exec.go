package docker

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/value"
)

// An Exec is a command to run in a container.
type Exec struct {
	Args, Env []string
	Stdin     string
}

// Output is how a command ended.
type Output struct {
	Stdout, Stderr string
	// Both has the two in the order in which they came.
	Both        string
	Status, PID int
}

// Exec runs a command to its end.
func (c *Client) Exec(ctx context.Context, container string, e Exec) (Output, error) {
	made, err := c.Post(ctx, Container.Path(container, "/exec"), nil, value.DictOf(
		"Cmd", value.Strings(e.Args), "Env", value.Strings(e.Env), "AttachStdin", e.Stdin != "", "AttachStdout", true, "AttachStderr", true))
	if err != nil {
		return Output{}, err
	}
	path := "/exec/" + made.Text("Id")
	stream, err := c.Open(ctx, Request{Method: http.MethodPost, Path: path + "/start", JSON: value.NewDict(0), Header: http.Header{"Connection": {"Upgrade"}, "Upgrade": {"tcp"}}})
	if err != nil {
		return Output{}, err
	}
	defer stream.Close()
	defer context.AfterFunc(ctx, func() { stream.Close() })()
	if e.Stdin != "" {
		input, ok := stream.(interface {
			io.Writer
			CloseWrite() error
		})
		if !ok {
			return Output{}, errors.New("the connection to Docker carries no input: a proxy between may not pass upgrades")
		}
		go func() { // a command that stops reading says why
			_, _ = io.WriteString(input, e.Stdin)
			_ = input.CloseWrite()
		}()
	}
	var stdout, stderr, both strings.Builder
	if err := copyOutput(stream, false, io.MultiWriter(&stdout, &both), io.MultiWriter(&stderr, &both)); err != nil {
		return Output{}, err
	}
	for ; ; time.Sleep(50 * time.Millisecond) { // it may close its output before it ends
		about, err := c.Get(ctx, path+"/json", nil)
		if err != nil || about.Get("Running") != true {
			status, _ := about.Get("ExitCode").(int)
			pid, _ := about.Get("Pid").(int)
			return Output{stdout.String(), stderr.String(), both.String(), status, pid}, err
		}
	}
}

// copyOutput takes apart the two streams that the daemon sends in frames, unless a terminal has joined them.
func copyOutput(from io.Reader, terminal bool, stdout, stderr io.Writer) error {
	if terminal {
		_, err := io.Copy(stdout, from)
		return err
	}
	for {
		var header [8]byte
		if _, err := io.ReadFull(from, header[:]); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		to := stdout
		if header[0] > 1 {
			to = stderr
		}
		if _, err := io.CopyN(to, from, int64(binary.BigEndian.Uint32(header[4:]))); err != nil {
			return err
		}
	}
}
