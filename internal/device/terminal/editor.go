package terminal

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/device/outline"
)

const (
	// quoteKey makes the next key an ordinary character.
	quoteKey = "\x16"
	endKey   = "\x04"
)

// An editor is one stay in configuration mode.
type editor struct {
	*Session
	change Change
	// name is the candidate's, where they have names.
	name       string
	transcript strings.Builder
	// touched says that something was sent which may have changed the running configuration.
	touched bool
}

func newEditor(s *Session, c Change) *editor {
	return &editor{Session: s, change: c, name: "brine" + strings.ToLower(rand.Text()[:8])}
}

// pushBlind is for a platform that shows no configuration, where any line must be taken to change something.
func (e *editor) pushBlind(ctx context.Context, edits []edit) (Result, error) {
	err := e.directly(ctx, nil, edits)
	return Result{Changed: e.touched, Output: e.transcript.String()}, err
}

func (e *editor) directly(ctx context.Context, running *outline.Node, edits []edit) error {
	err := e.load(ctx, running, edits)
	if err != nil {
		return errors.Join(err, e.leave(ctx, cmp.Or(e.platform.Abandon, e.platform.Leave)))
	}
	return e.leave(ctx, e.platform.Leave)
}

// throughCandidate leaves no candidate behind, and so no lock.
func (e *editor) throughCandidate(ctx context.Context, running *outline.Node, edits []edit, dry bool) (diff string, err error) {
	if err := e.enter(ctx); err != nil {
		return "", errors.Join(err, e.leave(ctx, e.platform.Leave))
	}
	if e.platform.Shared {
		if err := e.refuseOthersChanges(ctx); err != nil {
			return "", errors.Join(err, e.leave(ctx, e.platform.Leave))
		}
	}
	if err = e.load(ctx, running, edits); err == nil {
		diff, err = e.compare(ctx)
	}
	if err == nil && !dry && diff != "" {
		if err = e.commit(ctx); err == nil {
			return diff, e.leave(ctx, e.platform.Leave)
		}
	}
	if !e.Alive() {
		return diff, err
	}
	return diff, errors.Join(err, e.discard(ctx), e.leave(ctx, e.platform.Leave))
}

func (e *editor) refuseOthersChanges(ctx context.Context) error {
	diff, err := e.compare(ctx)
	if diff != "" {
		return &device.Rejected{Request: e.platform.Configure, Answer: "its candidate has someone's uncommitted changes; commit or revert them first"}
	}
	return err
}

func (e *editor) discard(ctx context.Context) error {
	err := e.enter(ctx)
	if err == nil {
		_, err = e.own(ctx, e.platform.Discard)
	}
	return err
}

func (e *editor) compare(ctx context.Context) (string, error) {
	err := e.enter(ctx)
	if err == nil && e.platform.Top != "" {
		_, err = e.own(ctx, e.platform.Top)
	}
	if err != nil {
		return "", err
	}
	command := e.platform.Compare
	if e.change.Replace {
		command = cmp.Or(e.platform.CompareReplace, command)
	}
	output, err := e.Show(ctx, command)
	if err != nil {
		return "", err
	}
	diff := e.withoutNoise(output)
	if differs := e.platform.Differs; differs.Given() && !slices.ContainsFunc(strings.Split(diff, "\n"), differs.Matches) {
		return "", nil
	}
	return diff, nil
}

func (e *editor) commit(ctx context.Context) error {
	command := e.platform.Commit
	if e.change.RevertIn > 0 {
		command = e.platform.CommitConfirmed
	} else if e.change.Replace {
		command = cmp.Or(e.platform.CommitReplace, command)
	}
	if e.change.Comment != "" {
		command += e.platform.CommitComment
	}
	e.touched = true
	got, err := e.own(ctx, command)
	if err == nil && e.platform.Committed.Given() && !e.platform.Committed.Matches(got.output) {
		err = &device.Rejected{Request: e.platform.Commit, Answer: e.complaint(got.output)}
	}
	if err != nil {
		return err // an earlier timed commit still waits
	}
	if e.history.unconfirmed = ""; e.change.RevertIn > 0 {
		e.history.unconfirmed = e.name
	}
	return nil
}

// enter does nothing in configuration mode. It is called for each line, as an exit too many would make the next an ordinary command.
func (e *editor) enter(ctx context.Context) error {
	if e.platform.Configure == "" || e.configuring() {
		return nil
	}
	got, err := e.own(ctx, e.platform.Configure)
	if err == nil && !e.configuring() {
		return &device.Rejected{Request: e.platform.Configure, Answer: cmp.Or(e.complaint(got.output), "it stayed at the prompt "+e.prompt)}
	}
	return err
}

func (e *editor) load(ctx context.Context, running *outline.Node, edits []edit) error {
	for _, edit := range edits {
		commands := make([]string, len(edit.lines))
		for i, line := range edit.lines {
			commands[i] = line.Text
		}
		if edit.replace && !e.platform.ReplacesNatively() {
			commands = outline.Steps(e.platform, running, e.foresee(running, edits[:1]))
		} else if edit.replace && e.platform.Clear != "" {
			if _, err := e.own(ctx, e.platform.Clear); err != nil {
				return err
			}
		}
		send := e.typeAll
		if e.isPasted(edit.lines) {
			send = e.paste
		}
		if err := send(ctx, commands); err != nil {
			return err
		}
	}
	return nil
}

func (e *editor) typeAll(ctx context.Context, commands []string) error {
	for _, command := range commands {
		if err := e.enter(ctx); err != nil {
			return err
		}
		e.touched = e.touched || !e.platform.HasCandidate()
		if err := e.typeOne(ctx, command); err != nil {
			return err
		}
	}
	return nil
}

func (e *editor) typeOne(ctx context.Context, command string) error {
	keys := e.keysFor(command)
	if first, rest, isBanner := strings.Cut(keys, "\n"); isBanner {
		return e.typeBanner(ctx, first, rest)
	}
	got, err := e.send(ctx, request{text: keys, timeout: e.change.Timeout})
	if err != nil || e.platform.ExitStatus == "" {
		return err
	}
	return e.checkStatus(ctx, command, got.output)
}

// typeBanner sends the text only once the device waits for it, or its lines would be commands.
func (e *editor) typeBanner(ctx context.Context, first, rest string) error {
	got, err := e.send(ctx, request{text: first, quiet: settleTime})
	if err != nil {
		return err
	} else if got.prompt != "" {
		return &device.Rejected{Request: first, Answer: cmp.Or(got.output, "it did not wait for the banner's text")}
	}
	got, err = e.exchange(ctx, request{text: strings.ReplaceAll(rest+"\n", "\n", e.settings.enterKey()), raw: true, wary: true})
	e.transcript.WriteString("\n" + got.String())
	return err
}

func (e *editor) keysFor(command string) string {
	if head, mark, _ := e.platform.Banners.Find(command); mark == outline.BannerMark {
		text := strings.TrimSuffix(command[len(head):], mark)
		free := strings.IndexFunc(bannerMarks, func(c rune) bool { return !strings.ContainsRune(text, c) })
		if mark = "\x03"; free >= 0 {
			mark = bannerMarks[free : free+1]
		}
		return strings.TrimSuffix(head, outline.BannerMark) + mark + text + mark
	}
	if strings.Contains(command, "\n") {
		return command
	}
	return e.quoted(command)
}

// bannerMarks are tried in turn, as a device takes the two characters of outline.BannerMark for a mark and a letter.
const bannerMarks = "^~@%&|`$*=+;"

func (e *editor) checkStatus(ctx context.Context, command, output string) error {
	status, err := e.Show(ctx, e.platform.ExitStatus)
	if err != nil || status == "0" {
		return err
	}
	return &device.Rejected{Request: command, Answer: joinLines(output, "exit status "+status)}
}

func (s *Session) isPasted(lines []outline.Line) bool {
	return slices.ContainsFunc(lines, func(l outline.Line) bool { return s.platform.PasteWhen.Matches(l.Text) })
}

func (e *editor) paste(ctx context.Context, lines []string) error {
	ready := func(output string) bool {
		return e.platform.PasteReady.Matches(output) || e.rejection("", output) != nil
	}
	if _, err := e.send(ctx, request{text: e.platform.Paste, expect: ready}); err != nil {
		return err
	}
	enter := e.settings.enterKey()
	_, err := e.send(ctx, request{text: strings.Join(lines, enter) + enter + endKey, raw: true, timeout: e.settings.commitTimeout()})
	if rejected, ok := errors.AsType[*device.Rejected](err); ok {
		complaints := slices.DeleteFunc(strings.Split(rejected.Answer, "\n"), func(line string) bool { return !e.platform.IsError(line) })
		return &device.Rejected{Request: e.platform.Paste, Answer: strings.Join(complaints, "\n")}
	}
	return err
}

// own sends one of the platform's commands.
func (e *editor) own(ctx context.Context, command string) (reply, error) {
	wait := e.change.RevertIn.Round(time.Second)
	command = strings.NewReplacer(
		"{session}", e.name,
		"{comment}", e.change.Comment,
		"{minutes}", fmt.Sprint(math.Ceil(e.change.RevertIn.Minutes())),
		"{hh:mm:ss}", fmt.Sprintf("%02d:%02d:%02d", int(wait.Hours()), int(wait.Minutes())%60, int(wait.Seconds())%60),
	).Replace(command)
	return e.send(ctx, request{text: command, timeout: e.settings.commitTimeout()})
}

func (e *editor) send(ctx context.Context, r request) (reply, error) {
	got, err := e.order(ctx, r)
	e.transcript.WriteString(got.String())
	return got, err
}

func (s *Session) configuring() bool { return s.platform.ConfigPrompt.Matches(s.prompt) }

// leave types a command until the session is out of configuration mode. A session that cannot get out is of no more use.
func (s *Session) leave(ctx context.Context, command string) error {
	const deepest = 8
	for depth := 0; s.Alive() && s.configuring(); depth++ {
		if depth == deepest {
			s.Close()
			return fmt.Errorf("'%s' does not lead out of the configuration mode at %s", command, s.prompt)
		}
		got, err := s.exchange(ctx, request{text: command, answer: s.platform.Questions.For})
		if err != nil {
			return err
		} else if s.rejection(command, got.output) != nil { // FortiOS has abort only among fields
			command = s.platform.Leave
		}
	}
	return nil
}
