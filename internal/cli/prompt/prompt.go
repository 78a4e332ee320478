// Package prompt asks the operator a question, which Ctrl-C leaves unanswered.
package prompt

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
)

// ErrNoAnswer means that the input ended first.
var ErrNoAnswer = errors.New("there was no answer")

// A Prompter writes questions to Out, and reads answers from In, which may be nil. It
// takes no more than each answer's line, as the command may read the rest.
type Prompter struct {
	In  io.Reader
	Out io.Writer
}

// Attended reports whether the answers come from a terminal.
func (p Prompter) Attended() bool {
	file, ok := p.In.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Ask returns the answer, without its line end.
func (p Prompter) Ask(ctx context.Context, question string) (string, error) {
	fmt.Fprint(p.Out, question)
	return await(ctx, p.readLine)
}

// AskSecret is Ask for an answer that a terminal does not show.
func (p Prompter) AskSecret(ctx context.Context, question string) (string, error) {
	defer fmt.Fprintln(p.Out)
	if !p.Attended() {
		return p.Ask(ctx, question)
	}
	fd := int(p.In.(*os.File).Fd())
	echoing, err := term.GetState(fd)
	if err != nil {
		return "", err
	}
	fmt.Fprint(p.Out, question)
	secret, err := await(ctx, func() (string, error) {
		typed, err := term.ReadPassword(fd)
		return string(typed), err
	})
	return secret, errors.Join(err, term.Restore(fd, echoing))
}

// Confirm asks a question of yes or no. An empty line stands for usual.
func (p Prompter) Confirm(ctx context.Context, question string, usual bool) (bool, error) {
	answer, err := p.Ask(ctx, question)
	answer = strings.ToLower(strings.TrimSpace(answer))
	return err == nil && (strings.HasPrefix(answer, "y") || answer == "" && usual), err
}

func (p Prompter) readLine() (string, error) {
	var line []byte
	for next := make([]byte, 1); p.In != nil; line = append(line, next[0]) {
		if _, err := io.ReadFull(p.In, next); err != nil {
			break
		} else if next[0] == '\n' {
			return strings.TrimSuffix(string(line), "\r"), nil
		}
	}
	if len(line) == 0 {
		return "", ErrNoAnswer
	}
	return string(line), nil
}

// await leaves read behind when ctx ends: a read of a terminal cannot be called off, and the command is about to exit.
func await(ctx context.Context, read func() (string, error)) (string, error) {
	type answer struct {
		text string
		err  error
	}
	given := make(chan answer, 1)
	go func() {
		text, err := read()
		given <- answer{text, err}
	}()
	select {
	case a := <-given:
		if ctx.Err() == nil {
			return a.text, a.err
		}
	case <-ctx.Done():
	}
	return "", context.Cause(ctx)
}
