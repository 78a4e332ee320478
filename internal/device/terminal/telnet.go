package terminal

import (
	"bufio"
	"context"
	"io"

	"github.com/brine-project/brine/internal/device"
)

// Telnet's commands (RFC 854), and the two options that a command line needs.
const (
	telnetEndSub  = 240
	telnetSub     = 250
	telnetWill    = 251
	telnetWont    = 252
	telnetDo      = 253
	telnetDont    = 254
	telnetCommand = 255

	optionEcho      = 1
	optionNoGoAhead = 3
)

func connectTelnet(ctx context.Context, n *device.Network, l device.Login, s *settings) (*line, error) {
	if limit := s.connectTimeout(); limit > 0 {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, limit)
		defer cancel()
	}
	conn, err := n.Dial(ctx, l, 23)
	if err != nil {
		return nil, err
	}
	// What is typed is UTF-8, which never has the byte that would need escaping.
	return newLine(conn, &telnetReader{in: bufio.NewReaderSize(conn, 1024), out: conn}, func() { conn.Close() }), nil
}

// A telnetReader takes Telnet's commands out of a stream, and answers them.
type telnetReader struct {
	in     *bufio.Reader
	out    io.Writer
	agreed [optionNoGoAhead + 1]bool
}

func (t *telnetReader) Read(data []byte) (n int, err error) {
	for err == nil && n < len(data) && (n == 0 || t.in.Buffered() > 0) {
		var c byte
		if c, err = t.in.ReadByte(); err == nil && c == telnetCommand {
			err = t.obey()
		} else if err == nil {
			data[n] = c
			n++
		}
	}
	return n, err
}

func (t *telnetReader) obey() error {
	verb, err := t.in.ReadByte()
	if err != nil || verb < telnetSub || verb == telnetCommand {
		return err
	} else if verb == telnetSub {
		return t.skipSubnegotiation()
	}
	option, err := t.in.ReadByte()
	if err != nil {
		return err
	}
	answer := byte(telnetDont)
	switch wanted := option == optionEcho || option == optionNoGoAhead; {
	case verb == telnetDo:
		answer = telnetWont
	case verb != telnetWill || wanted && t.agreed[option]:
		return nil // to answer what is so already would start a loop
	case wanted:
		answer, t.agreed[option] = telnetDo, true
	}
	_, err = t.out.Write([]byte{telnetCommand, answer, option})
	return err
}

func (t *telnetReader) skipSubnegotiation() error {
	for escaped := false; ; {
		c, err := t.in.ReadByte()
		if err != nil || escaped && c == telnetEndSub {
			return err
		}
		escaped = !escaped && c == telnetCommand
	}
}
