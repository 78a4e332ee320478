package dial

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// ErrUnknownHost means that no known_hosts file has the server.
var ErrUnknownHost = errors.New("The host key needs to be accepted") //nolint:staticcheck // scripts search for Salt's words

// knownHosts is the files as they were first read, and what has been added since.
type knownHosts struct {
	checks sync.Map // by list of files, a func() (ssh.HostKeyCallback, error)
	lines  sync.Map // by file, a func() ([]string, error)
	added  sync.Map // by file and address, a func() (ssh.PublicKey, error)
}

// A hostKeyCheck judges one server's key.
type hostKeyCheck struct {
	dialer     *Dialer
	server     *server
	ownFiles   []string
	onFile     ssh.HostKeyCallback
	algorithms []string

	passed  bool
	changed bool // it passed, although another key is on file
	refusal error
}

func (d *Dialer) newHostKeyCheck(s *server) (_ *hostKeyCheck, err error) {
	c := &hostKeyCheck{dialer: d, server: s, ownFiles: s.paths(s.options.Find("userknownhostsfile").Words(), "~/.ssh/known_hosts", "~/.ssh/known_hosts2")}
	files := slices.Concat(c.ownFiles, s.paths(s.options.Find("globalknownhostsfile").Words(), "/etc/ssh/ssh_known_hosts"))
	c.onFile, err = once(&d.known.checks, fmt.Sprintf("%q", files), func() (ssh.HostKeyCallback, error) {
		return knownhosts.New(slices.DeleteFunc(files, func(name string) bool {
			_, err := os.Stat(name)
			return errors.Is(err, os.ErrNotExist)
		})...)
	})
	if err == nil {
		c.algorithms, err = c.preferKnown()
	}
	return c, err
}

// preferKnown asks first for the types of key that are on file, lest another pass for a changed
// one, and for a certificate only if an authority could vouch for it.
func (c *hostKeyCheck) preferKnown() ([]string, error) {
	nobody, err := ssh.NewPublicKey(make(ed25519.PublicKey, ed25519.PublicKeySize))
	if err != nil {
		return nil, err
	}
	var types []string
	var hasAuthority bool
	if mismatch, ok := errors.AsType[*knownhosts.KeyError](c.onFile(c.server.filedAs(), new(net.TCPAddr), nobody)); ok {
		for _, known := range mismatch.Want {
			if c.dialer.known.isAuthority(known) {
				hasAuthority = true
			} else if types = append(types, known.Key.Type()); known.Key.Type() == ssh.KeyAlgoRSA {
				types = append(types, ssh.KeyAlgoRSASHA256, ssh.KeyAlgoRSASHA512)
			}
		}
	}
	var certificates, known, others []string
	usual := slices.Concat([]string{ssh.KeyAlgoED25519}, ssh.SupportedAlgorithms().HostKeys) // OpenSSH's first choice
	for _, name := range choose(c.server.options.Get("hostkeyalgorithms"), usual, ssh.InsecureAlgorithms().HostKeys) {
		switch {
		case slices.Contains(types, name):
			known = append(known, name)
		case !strings.Contains(name, "-cert-"):
			others = append(others, name)
		case hasAuthority:
			certificates = append(certificates, name)
		}
	}
	if all := slices.Concat(certificates, known, others); len(all) > 0 {
		return all, nil
	}
	return nil, errors.New("HostKeyAlgorithms leaves no type of key that Brine knows")
}

func (k *knownHosts) isAuthority(key knownhosts.KnownKey) bool {
	lines, _ := once(&k.lines, key.Filename, func() ([]string, error) {
		text, err := os.ReadFile(key.Filename)
		return strings.Split(string(text), "\n"), err
	})
	return key.Line <= len(lines) && strings.HasPrefix(strings.TrimSpace(lines[key.Line-1]), "@cert-authority")
}

// verify is called again when the session's keys are renewed.
func (c *hostKeyCheck) verify(address string, _ net.Addr, key ssh.PublicKey) error {
	err := c.judge(address, key)
	if !c.passed {
		c.passed, c.refusal = err == nil, err
	}
	return err
}

func (c *hostKeyCheck) judge(address string, key ssh.PublicKey) error {
	err := c.onFile(address, new(net.TCPAddr), key)
	name, strictness := knownhosts.Normalize(address), c.server.options.Get("stricthostkeychecking")
	shown := fmt.Sprintf("%s has the %s key %s", name, key.Type(), ssh.FingerprintSHA256(key))
	mismatch, ok := errors.AsType[*knownhosts.KeyError](err)
	if err == nil {
		return nil
	} else if !ok {
		return fmt.Errorf("%w: %s: %w", ErrWrongHostKey, shown, err)
	}
	former := slices.DeleteFunc(mismatch.Want, c.dialer.known.isAuthority)
	switch {
	case len(former) == 0 && (isNo(strictness) || strictness == "accept-new"):
		return c.remember(name, key)
	case len(former) == 0 && c.dialer.Cure != nil && len(c.ownFiles) > 0:
		return fmt.Errorf("%w: %s. %s", ErrUnknownHost, shown, c.dialer.Cure(knownhosts.Line([]string{name}, key), c.ownFiles[0]))
	case len(former) == 0:
		return fmt.Errorf("%w: %s. Run salt-ssh with -i to trust it from now on", ErrUnknownHost, shown)
	}
	change := fmt.Sprintf("%s, and line %d of %s has another", shown, former[0].Line, former[0].Filename)
	if !isNo(strictness) {
		return fmt.Errorf("%w: %s. Someone may be posing as the host. If it was rebuilt, run: ssh-keygen -f %s -R '%s'",
			ErrWrongHostKey, change, former[0].Filename, name)
	}
	if !c.changed {
		c.changed = true
		c.dialer.log.Warn("A host key has changed, so the host gets no password and nothing is forwarded: " + change)
	}
	return nil
}

// remember files the first key that a new host shows, and holds it to that.
func (c *hostKeyCheck) remember(name string, key ssh.PublicKey) error {
	if len(c.ownFiles) == 0 || c.ownFiles[0] == os.DevNull {
		return nil
	}
	first, _ := once(&c.dialer.known.added, [2]string{c.ownFiles[0], name}, func() (ssh.PublicKey, error) {
		filed := name
		if isYes(c.server.options.Get("hashknownhosts")) {
			filed = knownhosts.HashHostname(name)
		}
		if err := appendLine(c.ownFiles[0], filed+" "+string(ssh.MarshalAuthorizedKey(key))); err != nil {
			c.dialer.log.Warn("The key of "+name+" is not remembered", "error", err)
		}
		return key, nil
	})
	if ssh.FingerprintSHA256(first) != ssh.FingerprintSHA256(key) {
		return fmt.Errorf("%w: %s has shown two keys", ErrWrongHostKey, name)
	}
	return nil
}

func appendLine(name, line string) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(name, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	last := []byte{'\n'}
	if info, err := file.Stat(); err == nil && info.Size() > 0 {
		_, _ = file.ReadAt(last, info.Size()-1)
	}
	if last[0] != '\n' {
		line = "\n" + line
	}
	_, err = file.WriteString(line)
	return errors.Join(err, file.Close())
}
