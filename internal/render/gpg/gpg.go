// Package gpg decrypts armoured PGP messages with the gpg program, the only
// thing that can read a modern GnuPG home.
package gpg

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/value"
)

const (
	begin = "-----BEGIN PGP MESSAGE-----"
	end   = "-----END PGP MESSAGE-----"

	mostRemembered = 16 << 20 // bytes of messages and plaintexts
)

// ErrRefused means that gpg ran, but gave no plaintext.
var ErrRefused = errors.New("gpg refused it")

// ReplaceMessages passes each message in text through decrypt. If there was
// one, final newlines are dropped, and a result that is not UTF-8 is Bytes.
func ReplaceMessages(text string, decrypt func(message string) (string, error)) (value.Value, error) {
	var out strings.Builder
	rest := text
	for {
		before, opened, _ := strings.Cut(rest, begin)
		body, after, closed := strings.Cut(opened, end)
		if !closed {
			break
		}
		// A message on a command line, or in a quoted string, has its line breaks spelt out.
		plain, err := decrypt(begin + strings.ReplaceAll(body, `\n`, "\n") + end)
		if err != nil {
			return nil, err
		}
		out.WriteString(before + plain)
		rest = after
	}
	if len(rest) == len(text) {
		return text, nil
	}
	result := strings.TrimRight(out.String()+rest, "\n")
	if !utf8.ValidString(result) {
		return value.Bytes(result), nil
	}
	return result, nil
}

// Keyring decrypts each message once, and remembers the result in memory. Its
// zero value is ready, and it is safe for concurrent use.
type Keyring struct {
	mu    sync.Mutex
	known map[request]*result
	size  int
}

type request struct{ home, message string }

type result struct {
	mu    sync.Mutex // held while gpg runs, so that others wait instead of repeating the work
	plain string
}

// Decrypt returns the plaintext of one message, using the keys in the folder home. Failures are not remembered.
func (k *Keyring) Decrypt(ctx context.Context, home, message string) (string, error) {
	r := k.resultFor(request{home, message})
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.plain != "" {
		return r.plain, nil
	}
	command := proc.Tool("gpg", "--homedir", home, "--batch", "--no-tty", "--quiet", "--decrypt")
	command.Stdin, command.Daemonizes = message, true // it starts gpg-agent
	ran, err := command.Run(ctx)
	if err != nil {
		return "", err
	}
	if ran.Stdout == "" {
		return "", fmt.Errorf("%w: %s", ErrRefused, strings.Join(strings.Fields(ran.Stderr), " "))
	}
	r.plain = ran.Stdout
	return r.plain, nil
}

func (k *Keyring) resultFor(key request) *result {
	k.mu.Lock()
	defer k.mu.Unlock()
	r, ok := k.known[key]
	if !ok {
		if k.size += 2 * len(key.message); k.known == nil || k.size > mostRemembered {
			k.known, k.size = map[request]*result{}, 2*len(key.message)
		}
		r = &result{}
		k.known[key] = r
	}
	return r
}
