package ssh

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/value"
)

// ErrNoUser is the cause when a file's owner does not exist.
var ErrNoUser = errors.New("does not exist")

// Server is an SSH server, as a client addresses it.
type Server struct {
	Host string
	Port int // 0 for 22
}

// String gives the name under which OpenSSH files the server's keys.
func (s Server) String() string {
	if s.Port == 0 || s.Port == 22 {
		return s.Host
	}
	return "[" + s.Host + "]:" + strconv.Itoa(s.Port)
}

// hashed gives that name in the form of OpenSSH's HashKnownHosts.
func (s Server) hashed(salt []byte) string {
	mac := hmac.New(sha1.New, salt)
	mac.Write([]byte(strings.ToLower(s.String())))
	return "|1|" + base64.StdEncoding.EncodeToString(salt) + "|" + base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

// HostKey is a line of a known_hosts file.
type HostKey struct{ Hosts, Kind, Data string }

func parseHostKey(line string) (k HostKey, ok bool) {
	f := strings.Fields(line)
	if len(f) < 3 || f[0][0] == '#' || f[0][0] == '@' { // an authority or a revocation is nobody's key
		return k, false
	}
	_, err := base64.StdEncoding.DecodeString(f[2])
	return HostKey{f[0], f[1], f[2]}, err == nil
}

func (k HostKey) isOf(s Server) bool {
	if parts := strings.Split(k.Hosts, "|"); len(parts) == 4 {
		salt, _ := base64.StdEncoding.DecodeString(parts[2])
		return k.Hosts == s.hashed(salt)
	}
	names := strings.Split(strings.ToLower(k.Hosts), ",")
	return slices.Contains(names, strings.ToLower(s.String())) || k.Hosts == s.String()
}

// Digest is the argument that chooses how fingerprints are made.
type Digest struct {
	HashType string `arg:"fingerprint_hash_type" default:"sha256" doc:"The digest in fingerprints, such as md5."`
}

// of gives a key's digest as pairs of hexadecimal digits between colons.
func (f Digest) of(data string) (string, error) {
	raw, _ := base64.StdEncoding.DecodeString(data) // checked when it was read
	digest, err := files.Data(raw).Digest(strings.ToLower(f.HashType))
	var pairs []string
	for pair := range slices.Chunk([]byte(digest), 2) {
		pairs = append(pairs, string(pair))
	}
	return strings.Join(pairs, ":"), err
}

// matches also takes the form that ssh-keygen prints.
func (f Digest) matches(k HostKey, wanted string) bool {
	raw, _ := base64.StdEncoding.DecodeString(k.Data)
	sum := sha256.Sum256(raw)
	have, err := f.of(k.Data)
	return err == nil && strings.EqualFold(have, wanted) || wanted == "SHA256:"+base64.RawStdEncoding.EncodeToString(sum[:])
}

// Describe gives keys as results show them: a list, or None for none.
func (f Digest) Describe(keys []HostKey) (value.Value, error) {
	if keys == nil {
		return nil, nil
	}
	list := value.NewList()
	for _, k := range keys {
		fingerprint, err := f.of(k.Data)
		if err != nil {
			return nil, err
		}
		list.Append(value.DictOf("hostname", k.Hosts, "key", k.Data, "enc", k.Kind, "fingerprint", fingerprint))
	}
	return list, nil
}

// KnownHosts is a known_hosts file.
type KnownHosts struct {
	*machine.File
	attrs files.Attrs
}

// ReadKnownHosts returns a user's file, or with no user the machine's. path may name another.
func ReadKnownHosts(ctx context.Context, host *machine.View, user, path string) (KnownHosts, error) {
	attrs := files.Attrs{Mode: new(files.Mode(0o644))}
	if user != "" {
		owner, err := host.Accounts.User(ctx, user)
		if owner == nil {
			return KnownHosts{}, cmp.Or(err, fmt.Errorf("the user '%s' %w", user, ErrNoUser))
		}
		if attrs = (files.Attrs{UID: &owner.UID, GID: &owner.GID, Mode: new(files.Mode(0o600))}); !filepath.IsAbs(path) {
			path = filepath.Join(owner.Home, cmp.Or(path, ".ssh/known_hosts"))
		}
	}
	if path = cmp.Or(path, host.Path("/etc/ssh/ssh_known_hosts")); !filepath.IsAbs(path) {
		return KnownHosts{}, fmt.Errorf("without a user, config must be an absolute path, not '%s'", path)
	}
	file, err := host.Read(path)
	return KnownHosts{file, attrs}, err
}

// Keys returns a server's keys.
func (f KnownHosts) Keys(s Server) (keys []HostKey) {
	for _, line := range f.Lines {
		if k, ok := parseHostKey(line); ok && k.isOf(s) {
			keys = append(keys, k)
		}
	}
	return keys
}

// Remove returns what it takes to be rid of all a server's keys.
func (f KnownHosts) Remove(s Server) machine.Effects {
	return f.replace(s, func(HostKey) bool { return true }, nil)
}

// Record returns what it takes to have keys in place of the server's others of the same types.
func (f KnownHosts) Record(s Server, keys []HostKey) machine.Effects {
	return f.replace(s, func(old HostKey) bool {
		return slices.ContainsFunc(keys, func(k HostKey) bool { return k.Kind == old.Kind })
	}, keys)
}

func (f KnownHosts) replace(s Server, outdated func(HostKey) bool, keys []HostKey) machine.Effects {
	f.Lines = slices.DeleteFunc(f.Lines, func(line string) bool {
		k, ok := parseHostKey(line)
		return ok && k.isOf(s) && outdated(k)
	})
	for _, k := range keys {
		f.Lines = append(f.Lines, k.Hosts+" "+k.Kind+" "+k.Data)
	}
	return f.SaveAs(f.attrs)
}
