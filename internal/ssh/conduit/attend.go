package conduit

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
	"strings"

	"github.com/brine-project/brine/internal/value"
)

// requestsAtOnce bounds the work that one host can give the master.
const requestsAtOnce = 8

// An Answerer stands for the master.
type Answerer func(ctx context.Context, command string, load *value.Dict) (value.Value, error)

// Attend gives the far end its order, answers its requests, and returns its Result.
func Attend(ctx context.Context, in *Receiver, out *Sender, order *value.Dict, answer Answerer, log *slog.Logger) (*value.Dict, error) {
	turns := make(chan struct{}, requestsAtOnce)
	for {
		message, err := in.Next()
		if err != nil {
			return nil, err
		}
		switch message.Text("kind") {
		case Hello:
			if own := Greeting().Text("version"); message.Text("version") != own {
				return nil, fmt.Errorf("the brine-minion for this host is of release %.20s, and this is %s: replace it (see ssh_programs_dir)", message.Text("version"), own)
			}
			if err := out.Send(Job, order); err != nil {
				return nil, err
			}
		case Request:
			turns <- struct{}{}
			go func() {
				reply(ctx, out, message, answer, log)
				<-turns
			}()
		case Log:
			log.Info("A host logged", "text", strings.TrimSpace(message.Text("text")))
		case Result:
			return message, nil
		}
	}
}

func reply(ctx context.Context, out *Sender, request *value.Dict, answer Answerer, log *slog.Logger) {
	var err error
	defer func() {
		if fault := recover(); fault != nil {
			log.Error("A host's request crashed", "stack", string(debug.Stack()))
			err = fmt.Errorf("the request crashed, which is a fault in Brine: %v", fault)
		}
		if err != nil { // if this fails too, the connection is lost, and Attend says so
			_ = out.Send(Reply, value.DictOf("number", request.Get("number"), "error", err.Error()))
		}
	}()
	content, err := answer(ctx, request.Text("cmd"), request.Dict("load").Clone())
	if err == nil {
		err = out.Send(Reply, value.DictOf("number", request.Get("number"), "reply", content))
	}
}
