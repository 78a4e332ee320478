package dial

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
)

// A login offers one server the keys and the password.
type login struct {
	dialer *Dialer
	server *server
	check  *hostKeyCheck
	agent  net.Conn
	// notes say what was tried, and what could not be.
	notes []string
}

func (d *Dialer) newLogin(s *server, check *hostKeyCheck) *login {
	return &login{dialer: d, server: s, check: check}
}

func (l *login) close() {
	if l.agent != nil {
		l.agent.Close()
	}
}

func (l *login) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(l.notes, text) {
		l.notes = append(l.notes, text)
	}
}

func (l *login) denial(err error) error {
	if !strings.Contains(err.Error(), "unable to authenticate") { // the library has no type for it
		l.note("%s", strings.TrimPrefix(err.Error(), "ssh: handshake failed: "))
	}
	return fmt.Errorf("%w for %s: %s", ErrDenied, l.server, cmp.Or(strings.Join(l.notes, "; "), "there is no key or password that it would take"))
}

func (l *login) methods() (methods []ssh.AuthMethod) {
	options := l.server.options
	for name := range strings.SplitSeq(cmp.Or(options.Get("preferredauthentications"), "publickey,password,keyboard-interactive"), ",") {
		switch {
		case name == "publickey" && !isNo(options.Get("pubkeyauthentication")):
			methods = append(methods, ssh.PublicKeysCallback(l.signers))
		case l.server.Password == "":
		case name == "password" && !isNo(options.Get("passwordauthentication")):
			methods = append(methods, ssh.PasswordCallback(l.password))
		case name == "keyboard-interactive" && !isNo(options.Get("kbdinteractiveauthentication")):
			methods = append(methods, ssh.KeyboardInteractive(l.answer))
		}
	}
	return methods
}

func (l *login) password() (string, error) {
	if l.check.changed {
		return "", errors.New("a host whose key has changed gets no password")
	}
	l.note("tried the password")
	return l.server.Password, nil
}

func (l *login) answer(_, _ string, questions []string, echoed []bool) (answers []string, err error) {
	if len(questions) == 0 {
		return nil, nil
	} else if len(questions) > 1 || echoed[0] {
		return nil, fmt.Errorf("it asks for more than a password: %q", questions)
	}
	password, err := l.password()
	return []string{password}, err
}

// signers returns the keys in files, each after its certificates, and then the agent's.
func (l *login) signers() (signers []ssh.Signer, _ error) {
	s, held := l.server, l.agentKeys()
	own := s.paths(s.options.Each("identityfile"), "~/.ssh/id_rsa", "~/.ssh/id_ecdsa", "~/.ssh/id_ed25519")
	for _, name := range slices.Concat(own, s.spareKeys) {
		signer, err := once(&l.dialer.keys, [2]string{name, s.Passphrase}, func() (ssh.Signer, error) { return readKey(name, s.Passphrase) })
		if public := readPublic(strings.TrimSuffix(name, ".pub") + ".pub"); err != nil && public != nil {
			if i := slices.IndexFunc(held, hasKey(public)); i >= 0 {
				signer, err = held[i], nil
			}
		}
		if err == nil {
			l.note("tried the key %s", name)
			signers = append(append(signers, certified(signer, append(s.paths(s.options.Each("certificatefile")), name+"-cert.pub"))...), signer)
		} else if !errors.Is(err, fs.ErrNotExist) || s.options.Get("identityfile") != "" {
			l.note("cannot use the key %s: %v", name, err)
		}
	}
	for _, signer := range held {
		if !isYes(s.options.Get("identitiesonly")) && !slices.ContainsFunc(signers, hasKey(signer.PublicKey())) {
			l.note("tried the agent's keys")
			signers = append(signers, signer)
		}
	}
	return signers, nil
}

func hasKey(key ssh.PublicKey) func(ssh.Signer) bool {
	return func(s ssh.Signer) bool { return slices.Equal(s.PublicKey().Marshal(), key.Marshal()) }
}

func (s *server) agentSocket() string {
	socket := s.options.Get("identityagent")
	if socket == "" || socket == "SSH_AUTH_SOCK" {
		return os.Getenv("SSH_AUTH_SOCK")
	}
	return strings.Join(s.paths([]string{os.ExpandEnv(socket)}), "")
}

func (l *login) agentKeys() (held []ssh.Signer) {
	socket := l.server.agentSocket()
	if socket == "" {
		return nil
	}
	var err error
	if l.agent == nil {
		l.agent, err = net.Dial("unix", socket)
	}
	if err == nil {
		held, err = agent.NewClient(l.agent).Signers()
	}
	if err != nil {
		l.note("cannot ask the agent: %v", err)
	}
	return held
}

func readKey(name, passphrase string) (ssh.Signer, error) {
	text, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	signer, err := ssh.ParsePrivateKey(text)
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); !locked {
		return signer, err
	} else if passphrase == "" {
		return nil, errors.New("it has a passphrase: give priv_passwd, or add it to the agent")
	}
	return ssh.ParsePrivateKeyWithPassphrase(text, []byte(passphrase))
}

// readPublic returns nil unless the file has a key or a certificate.
func readPublic(name string) ssh.PublicKey {
	text, _ := os.ReadFile(name)
	key, _, _, _, _ := ssh.ParseAuthorizedKey(text)
	return key
}

func certified(signer ssh.Signer, files []string) (signers []ssh.Signer) {
	for _, name := range files {
		if certificate, ok := readPublic(name).(*ssh.Certificate); ok {
			if s, err := ssh.NewCertSigner(certificate, signer); err == nil { // else it is another key's
				signers = append(signers, s)
			}
		}
	}
	return signers
}
