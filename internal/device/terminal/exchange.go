package terminal

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/device/platform"
)

const (
	// settleTime is how long a device must be silent before a doubtful prompt is believed.
	settleTime = time.Second
	// wakeTime is how long a device may be silent at first before it gets a key, which a console server waits for.
	wakeTime = 5 * time.Second
	// expectWindow is how far back an expected pattern may reach from new output.
	expectWindow = 4096
)

var errClosed = errors.New("the device closed the connection")

// A request is something typed, and how to tell that the device has answered it.
type request struct {
	text string
	// opening and listening type nothing, and raw no line end. hidden text is not echoed, and is named in no error.
	opening, listening, raw, hidden bool
	// anyHost believes a prompt with another host's name at once, and wary none until the device is silent.
	anyHost, wary bool
	timeout       time.Duration
	// expect, if set, ends the exchange in place of the prompt; quiet does so beside it.
	expect func(output string) bool
	quiet  time.Duration
	// answer is asked about each line at which the output pauses.
	answer func(line string) (string, bool)
}

// A reply is what the device showed, in its three parts.
type reply struct{ echo, output, prompt string }

func (r reply) String() string { return joinLines(r.echo, r.output, r.prompt) }

func joinLines(parts ...string) (text string) {
	for _, part := range parts {
		if text != "" && part != "" {
			text += "\n"
		}
		text += part
	}
	return text
}

// An exchange is a request under way.
type exchange struct {
	request
	session *Session
	screen  screen
	read    int
	// echoStart and outputStart are places on the screen, once echoed. searched is where to look on for the echo.
	echoed                           bool
	echoStart, outputStart, searched int
	// answered is the start of the last line that was answered, plus 1.
	answered int
}

// exchange closes the session if it fails, as the device is then at an unknown point.
func (s *Session) exchange(ctx context.Context, r request) (reply, error) {
	if !r.opening {
		limit := cmp.Or(r.timeout, s.settings.commandTimeout())
		var cancel func()
		ctx, cancel = context.WithTimeoutCause(ctx, limit, fmt.Errorf("the device did not finish within %v", limit))
		defer cancel()
	}
	defer context.AfterFunc(ctx, s.Close)()
	e := &exchange{request: r, session: s, echoed: r.opening || r.listening || r.raw}
	err := e.run()
	if err == nil {
		return e.finish(), nil
	}
	s.Close()
	return reply{}, e.explain(cmp.Or(context.Cause(ctx), err))
}

func (e *exchange) run() error {
	line := e.session.line
	if err := e.begin(); err != nil {
		return err
	}
	pause := time.NewTimer(wakeTime)
	defer pause.Stop()
	for {
		select {
		case <-line.arrived:
		case <-line.closed:
		case <-pause.C:
			if done, err := e.afterSilence(); done || err != nil {
				return err
			}
			continue
		}
		closed, output := line.isClosed(), line.take()
		if len(output) > 0 {
			if done, err := e.afterOutput(output); done || err != nil {
				return err
			}
			pause.Reset(cmp.Or(e.quiet, settleTime))
		}
		if closed {
			return errClosed
		}
	}
}

func (e *exchange) begin() error {
	if e.opening || e.listening {
		return nil
	}
	e.session.line.take() // log messages since the last prompt
	if !e.raw {
		return e.press(e.text, true)
	}
	// The echo of a long text must be read while it is sent. A failure shows as the end of the output.
	go func() { _ = e.press(e.text, false) }()
	return nil
}

func (e *exchange) press(keys string, enter bool) error {
	if enter {
		keys += e.session.settings.enterKey()
	}
	if _, err := io.WriteString(e.session.line.keys, keys); err != nil {
		return errClosed
	}
	return nil
}

func (e *exchange) afterOutput(output []byte) (done bool, _ error) {
	s := e.session
	if e.read += len(output); e.read > s.settings.MaxOutput {
		return false, fmt.Errorf("the device sent more than %d bytes (the option max_output)", s.settings.MaxOutput)
	}
	fresh := e.screen.lineStart
	e.screen.write(output)
	e.findEcho()
	last := e.screen.lastLine()
	if !e.raw && s.platform.Pager.Matches(last) {
		e.screen.dropLastLine()
		return false, e.press(" ", false)
	}
	if e.echoed && !e.raw && e.answer != nil && e.answered != e.screen.lineStart+1 {
		if text, known := e.answer(last); known {
			e.answered = e.screen.lineStart + 1
			return false, e.press(text, true)
		}
	}
	if e.expect != nil {
		from := max(e.outputStart, max(fresh, len(e.screen.text)-len(output))-expectWindow)
		return e.echoed && !e.atPrompt() && e.expect(string(e.screen.text[from:])) || e.sureOfPrompt() && e.expected(), nil
	}
	return e.sureOfPrompt(), nil
}

func (e *exchange) expected() bool { return e.expect(string(e.screen.text[e.outputStart:])) }

func (e *exchange) afterSilence() (done bool, _ error) {
	switch {
	case e.opening && e.read == 0:
		return false, e.press("", true)
	case e.expect != nil:
		return e.expected(), nil
	}
	return e.quiet > 0 || e.atPrompt(), nil
}

// findEcho looks for the start of what was typed, or for its end, as a line editor may scroll a long line.
// What comes before it is left over from an earlier command.
func (e *exchange) findEcho() {
	const enough = 12
	first, _, _ := strings.Cut(strings.ReplaceAll(e.text, quoteKey, ""), "\n")
	if first = strings.TrimSpace(first); e.hidden {
		first = ""
	}
	head, tail := []byte(first[:min(enough, len(first))]), []byte(first[max(len(first)-enough, 0):])
	for !e.echoed && e.searched < e.screen.lineStart {
		line, _, _ := bytes.Cut(e.screen.text[e.searched:], []byte("\n"))
		start := e.searched
		e.searched += len(line) + 1
		if bytes.Contains(line, head) || bytes.Contains(line, tail) || e.session.settings.NoEcho {
			e.echoed, e.echoStart, e.outputStart = true, start, e.searched
			if !bytes.Contains(line, head) && !bytes.Contains(line, tail) {
				e.outputStart = start
			}
		}
	}
}

func (e *exchange) atPrompt() bool { return e.session.platform.Prompt.Matches(e.screen.lastLine()) }

// sureOfPrompt guards against output that pauses at something like a prompt.
func (e *exchange) sureOfPrompt() bool {
	s := e.session
	if e.wary || !e.atPrompt() || !e.echoed && !s.settings.NoEcho {
		return false
	}
	return e.anyHost || hostIn(e.screen.lastLine()) == s.host || e.opening
}

// hostIn returns the part of a prompt that no mode changes. IOS shortens a long name while configuring.
func hostIn(prompt string) string {
	const enough = 12
	if end := strings.IndexAny(prompt, "(>#$%: "); end >= 0 {
		prompt = prompt[:end]
	}
	return prompt[:min(enough, len(prompt))]
}

func (e *exchange) finish() (r reply) {
	s := e.session
	if s.prompt = ""; e.atPrompt() {
		s.prompt = e.screen.lastLine()
		s.host, r.prompt = hostIn(s.prompt), s.prompt
		e.screen.dropLastLine()
	}
	if !e.hidden {
		r.echo = tidy(e.screen.text[e.echoStart:e.outputStart])
	}
	r.output = tidy(e.screen.text[e.outputStart:])
	r.extendPrompt(s.platform.AbovePrompt)
	return r
}

// extendPrompt moves the lines that a device puts above each prompt, such as {master:0}, out of the output.
func (r *reply) extendPrompt(above platform.Pattern) {
	for r.prompt != "" && r.output != "" {
		start := strings.LastIndexByte(r.output, '\n') + 1
		if !above.Matches(strings.TrimSpace(r.output[start:])) {
			return
		}
		r.output, r.prompt = strings.TrimRight(r.output[:start], "\n"), r.output[start:]+"\n"+r.prompt
	}
}

func (e *exchange) explain(err error) error {
	const shown = 200
	doing := "after '" + strings.ReplaceAll(e.text, quoteKey, "") + "'"
	if e.opening {
		doing = "waiting for the prompt of " + e.session.platform.Name
	} else if e.hidden || e.raw || e.listening {
		doing = "after the input"
	}
	seen := tidy(e.screen.text[max(len(e.screen.text)-shown, e.outputStart):])
	if seen == "" || e.hidden {
		return fmt.Errorf("%s: %w", doing, err)
	}
	return fmt.Errorf("%s: %w; its last line was %q", doing, err, seen[strings.LastIndexByte(seen, '\n')+1:])
}
