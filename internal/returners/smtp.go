package returners

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/smtp"
	"net/textproto"
	"os"
	"slices"
	"strings"
)

type mailServer struct {
	Host     string `arg:"host"`
	Port     string `arg:"port" default:"25"`
	Username string `arg:"username"`
	Password string `arg:"password"`
	TLS      bool   `arg:"tls"`
}

// send succeeds if the server takes the message for any of the recipients.
func (s mailServer) send(ctx context.Context, log *slog.Logger, from string, recipients []string, message string) error {
	conn, err := (&net.Dialer{Timeout: openPatience}).DialContext(ctx, "tcp", net.JoinHostPort(s.Host, s.Port))
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	client, err := s.greet(conn)
	if err == nil {
		err = client.Mail(from)
	}
	if err != nil {
		return err
	}
	var unknown []error
	for _, to := range recipients {
		if err := client.Rcpt(to); isFinal(err) {
			unknown = append(unknown, fmt.Errorf("%s: %w", to, err))
		} else if err != nil {
			return err
		}
	}
	if len(unknown) == len(recipients) {
		return errors.Join(unknown...)
	}
	if err := transmit(client, message); isFinal(err) {
		return Refusal{err}
	} else if err != nil {
		return err
	}
	if len(unknown) > 0 {
		log.Error("The mail server refused some of smtp.to", "error", errors.Join(unknown...))
	}
	_ = client.Quit() // the server has the message
	return nil
}

func isFinal(err error) bool {
	reply, ok := errors.AsType[*textproto.Error](err)
	return ok && reply.Code >= 500
}

func transmit(client *smtp.Client, message string) error {
	data, err := client.Data()
	if err != nil {
		return err
	}
	_, err = io.WriteString(data, message)
	return errors.Join(err, data.Close())
}

func (s mailServer) greet(conn net.Conn) (*smtp.Client, error) {
	client, err := smtp.NewClient(conn, s.Host)
	if name, _ := os.Hostname(); err == nil && name != "" {
		err = client.Hello(name)
	}
	if err == nil && s.TLS {
		err = client.StartTLS(&tls.Config{ServerName: s.Host})
	}
	if err == nil && s.Username != "" && s.Password != "" {
		err = client.Auth(&mailLogin{mailServer: s})
	}
	return client, err
}

// mailLogin is PLAIN, or LOGIN for the servers that have only that. Unlike smtp.PlainAuth, it leaves TLS to the option.
type mailLogin struct {
	mailServer
	answers []string
}

func (l *mailLogin) Start(server *smtp.ServerInfo) (string, []byte, error) {
	switch {
	case slices.Contains(server.Auth, "PLAIN"):
		return "PLAIN", []byte("\x00" + l.Username + "\x00" + l.Password), nil
	case slices.Contains(server.Auth, "LOGIN"):
		l.answers = []string{l.Username, l.Password}
		return "LOGIN", nil, nil
	}
	return "", nil, fmt.Errorf("the mail server offers the logins [%s], and neither PLAIN nor LOGIN: it may need smtp.tls", strings.Join(server.Auth, " "))
}

func (l *mailLogin) Next(_ []byte, more bool) ([]byte, error) {
	if !more {
		return nil, nil
	}
	if len(l.answers) == 0 {
		return nil, errors.New("the mail server asks for more than a name and a password")
	}
	answer := l.answers[0]
	l.answers = l.answers[1:]
	return []byte(answer), nil
}
