package policy

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"

	"github.com/brine-project/brine/internal/host/proc"
)

// Program is the evaluator. It reads a Setup and then Questions as JSON, and writes an Answer to each.
const Program = "brine-policy"

// Setup gives the program its rules, by file name.
type Setup struct {
	Rules   map[string]string `json:"rules"`
	Offline bool              `json:"offline"`
}

// Question asks about some inputs of one subject.
type Question struct {
	Subject string           `json:"subject"`
	Shared  map[string]any   `json:"shared"`
	Inputs  []map[string]any `json:"inputs"`
}

// Answer has an Error, the Subjects that a Setup has rules for, or the Reasons against each input.
type Answer struct {
	Error    string     `json:"error,omitempty"`
	Subjects []string   `json:"subjects,omitempty"`
	Reasons  [][]string `json:"reasons,omitempty"`
}

type process struct {
	cmd      *exec.Cmd
	in, out  *os.File
	answers  *json.Decoder
	finished chan struct{}
}

func startProcess(ctx context.Context) (_ *process, err error) {
	program := proc.Companion(ctx, Program)
	if program == "" {
		return nil, fmt.Errorf("%s is neither beside this program nor in PATH: install it", Program)
	}
	theirIn, in, inErr := os.Pipe()
	out, theirOut, outErr := os.Pipe()
	defer theirIn.Close()
	defer theirOut.Close()
	p := &process{cmd: exec.Command(program), in: in, out: out, answers: json.NewDecoder(out), finished: make(chan struct{})}
	p.cmd.Stdin, p.cmd.Stdout = theirIn, theirOut
	if err = errors.Join(inErr, outErr); err == nil {
		err = p.cmd.Start()
	}
	if err != nil {
		in.Close()
		out.Close()
		return nil, err
	}
	go func() {
		_ = p.cmd.Wait() // an exchange reports that it has gone
		close(p.finished)
	}()
	return p, nil
}

func (p *process) alive() bool {
	select {
	case <-p.finished:
		return false
	default:
		return true
	}
}

func (p *process) stop() {
	_ = p.cmd.Process.Kill() // it may have ended
	p.in.Close()
	p.out.Close()
	<-p.finished
}

// exchange leaves the process useless if it fails.
func (p *process) exchange(ctx context.Context, message any) (answer Answer, err error) {
	defer context.AfterFunc(ctx, p.stop)()
	if err = json.NewEncoder(p.in).Encode(message); err == nil {
		err = p.answers.Decode(&answer)
	}
	if ctx.Err() != nil {
		return Answer{}, context.Cause(ctx)
	} else if err != nil {
		return Answer{}, fmt.Errorf("%s did not answer: %w", Program, err)
	}
	return answer, nil
}
