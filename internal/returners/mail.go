package returners

import (
	"context"
	"errors"
	"fmt"
	"mime"
	"mime/quotedprintable"
	"net/mail"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/render"
	"github.com/brine-project/brine/internal/value"
)

type mailer struct {
	mailServer
	From     string   `arg:"from"`
	To       []string `arg:"to"`
	Subject  string   `arg:"subject" default:"Email from Salt"`
	Fields   []string `arg:"fields"`
	Template string   `arg:"template"`
	Renderer string   `arg:"renderer" default:"jinja"`
	GPGOwner string   `arg:"gpgowner"`

	job        *fn.Job
	sender     *mail.Address
	recipients []string
}

func openMail(_ context.Context, job *fn.Job, options *value.Dict) (_ Sink, err error) {
	m := &mailer{job: job}
	if err := bind.Decode(options, m); err != nil {
		return Sink{}, err
	}
	if m.Host == "" || m.From == "" || len(m.To) == 0 {
		return Sink{}, errors.New("set the options smtp.host, smtp.from and smtp.to")
	}
	m.sender = addressOf(m.From)
	for to := range strings.SplitSeq(strings.Join(m.To, ","), ",") {
		if to = strings.TrimSpace(to); to != "" {
			m.recipients = append(m.recipients, addressOf(to).Address)
		}
	}
	return oneByOne(m.write), nil
}

// addressOf leaves a local name, such as root, for the server to complete.
func addressOf(text string) *mail.Address {
	if address, err := mail.ParseAddress(text); err == nil {
		return address
	}
	return &mail.Address{Address: text}
}

func (m *mailer) write(ctx context.Context, r Record) error {
	ret := r.Data
	if r.Kind == Event {
		ret = ret.Dict("data")
	}
	subject, err := m.render(ctx, &diag.Source{Name: "smtp.subject", Text: m.Subject}, ret)
	if err != nil {
		return err
	}
	for field := range strings.SplitSeq(strings.Join(m.Fields, ","), ",") { // after rendering, as they are data
		if v, ok := ret.Lookup(strings.TrimSpace(field)); ok {
			subject += " " + value.Str(v)
		}
	}
	body, err := m.body(ctx, r, ret)
	if err == nil && m.GPGOwner != "" {
		body, err = m.encrypt(ctx, body)
	}
	if err != nil {
		return err
	}
	return m.send(ctx, m.job.Log, m.sender.Address, m.recipients, m.compose(r, subject, body))
}

func (m *mailer) render(ctx context.Context, source *diag.Source, ret *value.Dict) (string, error) {
	text, err := render.New(noImports{}, nil).Text(ctx, m.job, render.Request{Source: source, Context: ret.Copy(), Pipeline: m.Renderer})
	if err != nil && ctx.Err() == nil {
		return "", Refusal{err}
	}
	return text, err
}

type noImports struct{}

func (noImports) Read(context.Context, string, string) ([]byte, error) { return nil, os.ErrNotExist }

func (m *mailer) body(ctx context.Context, r Record, ret *value.Dict) (string, error) {
	field := func(name string) string { return value.Str(ret.Get(name)) }
	switch {
	case m.Template == "" && r.Kind == Event && !ret.Has("return"):
		return fmt.Sprintf("tag: %s\ndata: %s\n", r.Data.Text("tag"), value.Str(ret)), nil
	case m.Template == "":
		return fmt.Sprintf("id: %s\nfunction: %s\nfunction args: %s\njid: %s\nreturn: %s\n",
			field("id"), field("fun"), field("fun_args"), field("jid"), field("return")), nil
	}
	text, err := os.ReadFile(m.Template)
	if err != nil {
		return "", err
	}
	source, err := diag.NewSource(m.Template, text)
	if err != nil {
		return "", err
	}
	return m.render(ctx, source, ret)
}

func (m *mailer) encrypt(ctx context.Context, body string) (string, error) {
	owner, err := user.Lookup(m.GPGOwner)
	if err != nil {
		return "", fmt.Errorf("smtp.gpgowner: %w", err)
	}
	command := proc.Tool("gpg", "--homedir", filepath.Join(owner.HomeDir, ".gnupg"), "--batch", "--no-auto-key-locate", "--trust-model", "always", "--armor", "--encrypt")
	for _, to := range m.recipients {
		command.Args = append(command.Args, "--recipient", to)
	}
	command.Stdin = body
	return command.Output(ctx)
}

func (m *mailer) compose(r Record, subject, body string) string {
	const longestSubject = 200 // characters
	subject = fmt.Sprintf("%.*s", longestSubject, strings.Join(strings.Fields(subject), " "))
	from := m.sender.Address
	if m.sender.Name != "" {
		from = m.sender.String()
	}
	var message strings.Builder
	for _, header := range [][2]string{
		{"From", from}, {"To", strings.Join(m.recipients, ",\r\n ")}, {"Date", r.At.Format(time.RFC1123Z)},
		{"Subject", strings.ReplaceAll(mime.QEncoding.Encode("utf-8", subject), "?= =?", "?=\r\n =?")},
		{"Message-ID", fmt.Sprintf("<%.16x@brine.invalid>", r.Digest())},
		{"MIME-Version", "1.0"}, {"Content-Type", "text/plain; charset=utf-8"}, {"Content-Transfer-Encoding", "quoted-printable"},
	} {
		message.WriteString(header[0] + ": " + header[1] + "\r\n")
	}
	message.WriteString("\r\n")
	encoder := quotedprintable.NewWriter(&message)
	_, _ = encoder.Write([]byte(body)) // a Builder does not fail
	encoder.Close()
	return message.String()
}
