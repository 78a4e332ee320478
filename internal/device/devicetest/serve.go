package devicetest

import (
	"bufio"
	"bytes"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"

	"golang.org/x/crypto/ssh"
)

// hostKey is every scripted device's.
var hostKey = sync.OnceValue(func() ssh.Signer {
	_, key, _ := ed25519.GenerateKey(nil) // the system's randomness does not fail
	signer, _ := ssh.NewSignerFromKey(key)
	return signer
})

func (d *Device) accept() {
	for {
		conn, err := d.listener.Accept()
		if err != nil {
			return
		}
		d.locked(func() { d.connections[conn] = true })
		go func() {
			defer d.locked(func() { delete(d.connections, conn) })
			defer conn.Close()
			if d.script.Telnet {
				d.serveTelnet(conn)
			} else {
				d.serveSSH(conn)
			}
		}()
	}
}

func (d *Device) locked(do func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	do()
}

func (d *Device) admits(user, password string) bool {
	if user != d.script.Username || password != d.script.Password {
		return false
	}
	d.locked(func() { d.logins++ })
	return true
}

func (d *Device) admitsKey(c ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
	if !bytes.Equal(key.Marshal(), d.script.Key.Marshal()) || !d.admits(c.User(), d.script.Password) {
		return nil, errors.New("denied")
	}
	return nil, nil
}

func (d *Device) serveSSH(conn net.Conn) {
	settings := &ssh.ServerConfig{PasswordCallback: func(c ssh.ConnMetadata, password []byte) (*ssh.Permissions, error) {
		if !d.admits(c.User(), string(password)) {
			return nil, errors.New("denied")
		}
		return nil, nil
	}}
	if d.script.Key != nil {
		settings.PublicKeyCallback = d.admitsKey
	}
	settings.AddHostKey(hostKey())
	_, channels, requests, err := ssh.NewServerConn(conn, settings)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	offered, open := <-channels
	if !open {
		return
	}
	channel, asked, err := offered.Accept()
	if err != nil {
		return
	}
	for request := range asked {
		_ = request.Reply(request.Type == "shell" || request.Type == "pty-req", nil)
		if request.Type == "shell" {
			go ssh.DiscardRequests(asked)
			d.converse(newConsole(channel))
			return
		}
	}
}

func (d *Device) serveTelnet(conn net.Conn) {
	c := newConsole(conn)
	c.print("\xff\xfb\x01\xff\xfb\x03\xff\xfd\x18\xff\xfa\x18\x01\xff\xf0\nUser Access Verification\n\n")
	for range 3 {
		if d.admits(c.ask("Username: ", true), c.ask("Password: ", false)) {
			d.converse(c)
			return
		}
		c.print("% Login invalid\n\n")
	}
}

// A console is the device's end of a terminal.
type console struct {
	in  *bufio.Reader
	out io.Writer
	// gone says that the other end is.
	gone bool
}

func newConsole(stream io.ReadWriter) *console {
	return &console{in: bufio.NewReaderSize(stream, 256), out: stream}
}

func (c *console) print(text string) {
	if _, err := io.WriteString(c.out, strings.ReplaceAll(text, "\n", "\r\n")); err != nil {
		c.gone = true
	}
}

func (c *console) key() byte {
	const telnetCommand = 0xff
	key, err := c.in.ReadByte()
	for ; err == nil && key == telnetCommand; key, err = c.in.ReadByte() {
		_, _ = c.in.Discard(2)
	}
	if err != nil {
		c.gone = true
		return '\n'
	}
	return key
}

const (
	endKey   = "\x04"
	quoteKey = 0x16
)

// ask reads a line. An endKey at its start is one by itself.
func (c *console) ask(prompt string, echo bool) string {
	c.print(prompt)
	var line []byte
	shown := 0
	for key := c.key(); key != '\n'; key = c.key() {
		if key == endKey[0] && len(line) == 0 {
			return endKey
		} else if key == quoteKey {
			line = append(line, c.key())
		} else if key != '\r' {
			line = append(line, key)
		}
		if echo && c.in.Buffered() == 0 {
			c.print(string(line[shown:]))
			shown = len(line)
		}
	}
	if echo {
		c.print(string(line[shown:]) + "\n")
	} else {
		c.print("\n")
	}
	return string(line)
}

// page stops after each screenful, and rubs its prompt out as IOS does.
func (c *console) page(text, more string) {
	const rows = 23
	for lines := strings.SplitAfter(text, "\n"); len(lines) > 0 && !c.gone; lines = lines[min(rows, len(lines)):] {
		c.print(strings.Join(lines[:min(rows, len(lines))], ""))
		if len(lines) > rows {
			c.print(more)
			c.key()
			back := strings.Repeat("\b", len(more))
			c.print(back + strings.Repeat(" ", len(more)) + back)
		}
	}
}

func (c *console) misbehave(fault Fault) {
	switch fault {
	case Hang:
		for !c.gone {
			c.key()
		}
	case Flood:
		for lines := strings.Repeat("%LINK-3-UPDOWN: Interface Tunnel1, changed state to down\n", 500); !c.gone; {
			c.print(lines)
		}
	case Drop:
		c.gone = true
	case Ask:
		answer, password := c.ask("Proceed? [y/n]: ", true), c.ask("Password: ", false)
		c.print(fmt.Sprintf("answered %s, with a password of %d characters\n", answer, len(password)))
	}
}
