package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/coder/websocket"

	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/value"
)

// Each message begins with the number of its channel.
const (
	stdinChannel = iota
	stdoutChannel
	stderrChannel
	statusChannel
)

// heartbeat keeps load balancers from closing the connection of a quiet command.
const heartbeat = 20 * time.Second

// An Exec is a command to run in a pod.
type Exec struct {
	Pod       Ref
	Container string
	Args      []string
	// Stdin may be nil. The command is not told of its end, which only newer servers could do.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Exec runs a command, and returns its exit status. It does not wait for Stdin to end.
func (c *Client) Exec(ctx context.Context, e Exec) (int, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	conn, err := c.dial(ctx, e)
	if HasStatus(err, http.StatusUnauthorized) && c.credentials.forget() {
		conn, err = c.dial(ctx, e)
	}
	if err != nil {
		return 0, err
	}
	defer func() { _ = conn.CloseNow() }() // the server has usually closed it
	go func() {
		for pause(ctx, heartbeat) && conn.Ping(ctx) == nil { //nolint:revive // the condition does the work
		}
	}()
	if e.Stdin != nil {
		go func() { _, _ = io.Copy(input{ctx, conn}, struct{ io.Reader }{e.Stdin}) }() // a lost connection ends the reading too
	}
	return receive(ctx, conn, map[byte]io.Writer{stdoutChannel: e.Stdout, stderrChannel: e.Stderr})
}

func (c *Client) dial(ctx context.Context, e Exec) (*websocket.Conn, error) {
	path, err := e.Pod.path()
	header, headerErr := c.credentials.header(ctx)
	if err := errors.Join(err, headerErr); err != nil {
		return nil, err
	}
	query := url.Values{"command": e.Args, "container": {e.Container}, "stdin": {strconv.FormatBool(e.Stdin != nil)}, "stdout": {"true"}, "stderr": {"true"}}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	conn, response, err := websocket.Dial(ctx, c.Server+path+"/exec?"+query.Encode(), &websocket.DialOptions{ //nolint:bodyclose // the library does
		HTTPClient: c.http, HTTPHeader: header, Subprotocols: []string{"v5.channel.k8s.io", "v4.channel.k8s.io"},
	})
	if err != nil && response != nil && response.StatusCode >= http.StatusBadRequest {
		return nil, refusalIn(response)
	} else if err != nil {
		return nil, err
	}
	conn.SetReadLimit(1 << 24)
	return conn, nil
}

type input struct {
	ctx  context.Context
	conn *websocket.Conn
}

func (in input) Write(data []byte) (int, error) {
	return len(data), in.conn.Write(in.ctx, websocket.MessageBinary, append([]byte{stdinChannel}, data...))
}

func receive(ctx context.Context, conn *websocket.Conn, outputs map[byte]io.Writer) (int, error) {
	var status []byte
	for {
		_, message, err := conn.Read(ctx)
		switch {
		case err != nil && len(status) > 0:
			return exitStatus(status)
		case err != nil:
			return 0, fmt.Errorf("the connection to the pod ended before the command did: %w", err)
		case len(message) < 2:
		case message[0] == statusChannel:
			status = append(status, message[1:]...)
		case outputs[message[0]] != nil:
			if _, err := outputs[message[0]].Write(message[1:]); err != nil {
				return 0, err
			}
		}
	}
}

func exitStatus(text []byte) (int, error) {
	parsed, _ := json.Load(string(text), nil)
	status := AsDict(parsed)
	if status.Text("status") == "Success" {
		return 0, nil
	}
	for _, cause := range value.Listed(status.Dict("details").Get("causes")) {
		if AsDict(cause).Text("reason") == "ExitCode" {
			return strconv.Atoi(AsDict(cause).Text("message"))
		}
	}
	return 0, errors.New(cmp.Or(status.Text("message"), string(text)))
}
