package engines

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/serializers"
	"github.com/brine-project/brine/internal/value"
)

const (
	maxLine = 1 << 20
	// maxRemembered bounds the tags whose last data onchange keeps.
	maxRemembered = 10_000
)

type scriptArgs struct {
	Command  string        `arg:"cmd,required"`
	Format   string        `arg:"output" default:"json"`
	Interval time.Duration `arg:"interval" default:"1"`
	OnChange bool          `arg:"onchange"`
}

// A script is a program that prints an event on each line.
type script struct {
	scriptArgs
	Needs
	last map[string]*value.Dict
}

func runScript(ctx context.Context, args *value.Dict, needs Needs) error {
	a, err := Bind[scriptArgs]("script", args)
	if err != nil {
		return err
	}
	words, err := proc.Split(a.Command)
	if err != nil || len(words) == 0 {
		return cmp.Or(err, errors.New("cmd is empty"))
	}
	s := script{a, needs, map[string]*value.Dict{}}
	for {
		err := s.run(ctx, words)
		if !errors.As(err, new(*exec.ExitError)) && err != nil {
			return err
		}
		if err != nil && ctx.Err() == nil {
			s.Log.Error("An engine's script failed", "cmd", words[0], "error", err)
		}
		if !pause(ctx, s.Interval) {
			return nil
		}
	}
}

func (s script) run(ctx context.Context, words []string) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	child := exec.CommandContext(ctx, words[0], words[1:]...)
	child.Env = proc.Inherited(ctx)
	child.Cancel, child.WaitDelay = func() error { return child.Process.Signal(syscall.SIGTERM) }, 2*time.Second
	output, err := child.StdoutPipe()
	if err != nil {
		return err
	}
	child.Stderr = child.Stdout
	if err := child.Start(); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { output.Close() })() // its own children may hold the pipe open
	if err := s.fireAll(ctx, output); err != nil {
		stop()
		_ = child.Wait() // it ends because it was told to
		return err
	}
	return child.Wait()
}

func (s script) fireAll(ctx context.Context, output io.Reader) error {
	lines := bufio.NewScanner(output)
	lines.Buffer(nil, maxLine)
	for lines.Scan() {
		if err := s.fire(ctx, lines.Bytes()); err != nil && ctx.Err() == nil {
			s.Log.Error("A line of an engine's script is passed over", "line", fmt.Sprintf("%.200s", lines.Text()), "error", err)
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("the script printed a line of more than %d bytes", maxLine)
	}
	return lines.Err()
}

func (s script) fire(ctx context.Context, line []byte) error {
	source, err := diag.NewSource("the script's output", line)
	if err != nil || strings.TrimSpace(source.Text) == "" {
		return err
	}
	parsed, err := serializers.Deserialize(s.Format, source, nil)
	if err != nil {
		return err
	}
	fields, _ := parsed.(*value.Dict)
	tag, data := fields.Text("tag"), fields.Dict("data").Clone()
	if event.CheckTag(tag) != nil || data.Len() == 0 && value.Truthy(fields.Get("data")) {
		return errors.New("it must be a mapping with a tag and, under data, another mapping")
	}
	if data.Len() > 0 && !data.Has("id") {
		data.Set("id", s.ID)
	}
	if last, known := s.last[tag]; known && value.Equal(last, data) {
		return nil
	}
	if err := s.Fire(ctx, tag, data); err != nil || !s.OnChange {
		return err
	}
	if len(s.last) >= maxRemembered {
		clear(s.last)
	}
	s.last[tag] = data
	return nil
}
