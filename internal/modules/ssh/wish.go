package ssh

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha1"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/proc"
)

// Wish says which keys of a server are to be known.
type Wish struct {
	Fingerprint string `arg:"fingerprint" doc:"What the server's key must hash to: digits between colons, or SHA256:... as ssh-keygen prints it."`
	Key         string `arg:"key" doc:"The key's base64 text. Without it, the server is asked."`
	Port        int    `arg:"port" doc:"The server's port, if not 22."`
	Enc         string `arg:"enc" doc:"The key's type, such as ssh-ed25519."`
	Config      string `arg:"config" doc:"The file; by default the user's .ssh/known_hosts, or /etc/ssh/ssh_known_hosts."`
	Hash        bool   `arg:"hash_known_hosts" default:"true" doc:"Hide the server's name in the file."`
	Timeout     int    `arg:"timeout" default:"5" doc:"Seconds to wait for the server."`
	Digest
}

// Satisfied reports whether known, the keys on file, will do. With neither key
// nor fingerprint that takes asking the server, whose keys are then returned.
func (w Wish) Satisfied(ctx context.Context, s Server, known []HostKey) (ok bool, fetched []HostKey, err error) {
	if w.Key != "" && (w.Fingerprint != "" || w.Enc == "") {
		return false, nil, errors.New("give either key and enc, or fingerprint")
	}
	if known != nil && w.Key == "" && w.Fingerprint == "" {
		fetched, err = w.Fetch(ctx, s)
	}
	return slices.ContainsFunc(known, func(k HostKey) bool {
		return k.Data == strings.TrimSpace(w.Key) || w.matches(k, w.Fingerprint) || slices.ContainsFunc(fetched, func(live HostKey) bool { return live.Data == k.Data })
	}), fetched, err
}

// Fetch returns the lines to record: the given key, or those of the server's that fit the fingerprint.
func (w Wish) Fetch(ctx context.Context, s Server) (keys []HostKey, err error) {
	if err := machine.Word("a host name", s.Host); err != nil {
		return nil, err
	}
	var lines []string
	if w.Key == "" {
		lines, err = w.scan(ctx, s)
	} else {
		lines, err = w.given(s)
	}
	if err != nil {
		return nil, err
	}
	for _, line := range lines {
		if k, ok := parseHostKey(line); ok && (w.Fingerprint == "" || w.matches(k, w.Fingerprint)) {
			if k.Hosts = s.String(); w.Hash {
				k.Hosts = s.hashed([]byte(rand.Text()[:sha1.Size]))
			}
			keys = append(keys, k)
		}
	}
	if keys == nil {
		return nil, fmt.Errorf("no key of %s has the fingerprint %s (as %s)", s, w.Fingerprint, w.HashType)
	}
	return keys, nil
}

// given is scan for a key that the wish spells out.
func (w Wish) given(s Server) ([]string, error) {
	kind, err := fullKind(w.Enc)
	line := strings.Join([]string{s.Host, kind, strings.TrimSpace(w.Key)}, " ")
	if _, ok := parseHostKey(line); !ok || len(strings.Fields(line)) != 3 {
		return nil, cmp.Or(err, errors.New("key must be just the base64 text of a public key, and enc its type"))
	}
	return []string{line}, nil
}

var errSilent = errors.New("gave no host key")

func (w Wish) scan(ctx context.Context, s Server) ([]string, error) {
	args := []string{"ssh-keyscan", "-T", strconv.Itoa(w.Timeout), "-p", strconv.Itoa(cmp.Or(s.Port, 22))}
	if w.Enc != "" {
		args = append(args, "-t", w.Enc)
	}
	result, err := proc.Tool(append(args, s.Host)...).Run(ctx)
	lines := slices.DeleteFunc(machine.Lines(result.Stdout), func(line string) bool { return strings.HasPrefix(line, "#") })
	if err == nil && len(lines) == 0 {
		err = fmt.Errorf("%s %w. %s", s, errSilent, strings.TrimSpace(result.Stderr))
	}
	return lines, err
}
