package pkgrepo

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/modules/file/source"
)

const (
	trustedKeys = "/etc/apt/trusted.gpg.d"
	armorHeader = "-----BEGIN PGP PUBLIC KEY BLOCK-----"
)

// key plans to store a request's signing key: when its line changes, or the
// keyring that signed-by names is missing. A host that is in order fetches nothing.
func (a aptSources) key(ctx context.Context, req Request, line aptLine, changing bool) (machine.Effects, error) {
	if req.KeyURL == "" && req.KeyText == "" && len(req.KeyID) == 0 {
		return nil, nil
	}
	ids, err := keyIDs(req.KeyID)
	if err != nil {
		return nil, err
	}
	if len(ids) > 0 && req.KeyServer == "" && req.KeyURL+req.KeyText == "" {
		return nil, errors.New("keyid needs a keyserver")
	}
	keyring, missing := line.option("signed-by"), false
	if filepath.IsAbs(keyring) {
		info, err := a.Host.FS.Stat(keyring)
		if _, assumed := machine.Assumed[bool](a.Host, "keyring "+keyring); err != nil {
			return nil, err
		} else if !assumed {
			missing = !info.Exists()
		}
	}
	if !changing && !missing {
		return nil, nil
	}
	if !missing && (!filepath.IsAbs(keyring) || req.AptKey && proc.Which(ctx, "apt-key") != "") {
		keyring = a.trustedKeyring(ids, line.uri)
	}
	return machine.Effects{a.Host.Change("keyring "+keyring, true, func(ctx context.Context) error {
		key, err := a.fetchKey(ctx, req, ids)
		if err == nil {
			key, err = keyringData(key, keyring)
		}
		if err != nil {
			return fmt.Errorf("getting the signing key: %w", err)
		}
		return a.writeKey(ctx, keyring, key)
	})}, nil
}

// writeKey stores a key where the package manager's unprivileged parts can read it.
func (r Repos) writeKey(ctx context.Context, path string, key []byte) error {
	return machine.Effects{
		files.MakeDir{FS: r.Host.FS, Path: filepath.Dir(path), Attrs: files.Attrs{Mode: new(files.Mode(0o755))}},
		files.Write{FS: r.Host.FS, Path: path, Content: files.Data(key), Attrs: files.Attrs{Mode: new(files.Mode(0o644))}},
	}.Apply(ctx)
}

// trustedKeyring names the file for keys that vouch for every source.
func (a aptSources) trustedKeyring(ids []string, uri string) string {
	name := strings.Join(ids, "-")
	if name == "" {
		name = fmt.Sprintf("%.8x", sha256.Sum256([]byte(uri))) // the URI may hold a password
	}
	return a.Host.Path(trustedKeys + "/brine-" + name + ".gpg")
}

func keyIDs(texts []string) ([]string, error) {
	ids := make([]string, len(texts))
	for i, text := range texts {
		ids[i] = strings.TrimPrefix(strings.ToUpper(strings.ReplaceAll(text, " ", "")), "0X")
		if len(ids[i]) < 8 || strings.Trim(ids[i], "0123456789ABCDEF") != "" {
			return nil, fmt.Errorf("the keyid '%s' is not eight or more hexadecimal digits", text)
		}
	}
	return ids, nil
}

func (a aptSources) fetchKey(ctx context.Context, req Request, ids []string) ([]byte, error) {
	switch {
	case req.KeyText != "":
		return []byte(req.KeyText), nil
	case req.KeyURL != "":
		return a.download(ctx, req, req.KeyURL)
	}
	var keys []byte
	for _, id := range ids {
		address, err := lookupURL(req.KeyServer, id)
		var answer []byte
		if err == nil {
			answer, err = a.download(ctx, req, address)
		}
		if err == nil {
			answer, err = onlyKey(ctx, answer, id)
		}
		if err != nil {
			return nil, err
		}
		keys = append(keys, answer...)
	}
	return keys, nil
}

// download gets a file afresh, as a key at one address may have been replaced.
func (r Repos) download(ctx context.Context, req Request, address string) ([]byte, error) {
	ref := source.Ref{URL: address, Saltenv: req.Saltenv, SkipVerify: true}
	r.Sources.Discard(req.Job, ref)
	return r.Sources.Read(ctx, req.Job, ref)
}

// lookupURL is where a server of the HTTP Keyserver Protocol has a key.
func lookupURL(server, id string) (string, error) {
	if !strings.Contains(server, "://") {
		server = "hkp://" + server
	}
	address, err := url.Parse(server)
	if err != nil {
		return "", fmt.Errorf("the keyserver is no address: %w", err)
	}
	if address.Scheme == "hkp" && address.Port() == "" {
		address.Host = net.JoinHostPort(address.Hostname(), "11371")
	}
	return strings.Replace(address.Scheme, "hkp", "http", 1) + "://" + address.Host + "/pks/lookup?op=get&options=mr&search=0x" + id, nil
}

// onlyKey has gpg pick one key out of a server's answer, which may hold any.
func onlyKey(ctx context.Context, answer []byte, id string) ([]byte, error) {
	home, err := os.MkdirTemp("", "brine-gpg-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(home)
	gpg := []string{"gpg", "--batch", "--no-autostart", "--homedir", home}
	load := proc.Tool(slices.Concat(gpg, []string{"--import"})...)
	load.Stdin = string(answer)
	if _, err := load.Run(ctx); err != nil { // it complains of the missing agent; the export tells
		return nil, err
	}
	key, err := proc.Tool(slices.Concat(gpg, []string{"--armor", "--export", "0x" + id})...).Output(ctx)
	if err == nil && key == "" {
		err = fmt.Errorf("the server's answer does not hold the key %s", id)
	}
	return []byte(key), err
}

// keyringData gives keys the form that apt expects of a file: armored for .asc, and otherwise binary.
func keyringData(keys []byte, path string) ([]byte, error) {
	binary, armored := keys, bytes.Contains(keys, []byte(armorHeader))
	if armored {
		binary = dearmor(string(keys))
	}
	// A key begins with a packet of type 6, in the old or the new framing (RFC 4880, 4.2).
	if len(binary) == 0 || binary[0]&0xfc != 0x98 && binary[0] != 0xc6 {
		return nil, errors.New("it is not an OpenPGP public key")
	}
	if filepath.Ext(path) != ".asc" {
		return binary, nil
	}
	if !armored {
		return nil, fmt.Errorf("it is binary, so %s must end in .gpg instead", path)
	}
	return keys, nil
}

// dearmor decodes every block of a text, or returns nil.
func dearmor(text string) (binary []byte) {
	for _, block := range strings.Split(text, armorHeader)[1:] {
		block, _, _ = strings.Cut(block, "-----END")
		var encoded strings.Builder
		for line := range strings.Lines(block) {
			line = strings.TrimSpace(line)
			if isChecksum := len(line) == 5 && line[0] == '='; !isChecksum && !strings.Contains(line, ":") {
				encoded.WriteString(line)
			}
		}
		data, err := base64.StdEncoding.DecodeString(encoded.String())
		if err != nil {
			return nil
		}
		binary = append(binary, data...)
	}
	return binary
}

// dropKeys plans to stop trusting keys.
func (a aptSources) dropKeys(ctx context.Context, texts []string) (machine.Effects, error) {
	ids, err := keyIDs(texts)
	if len(ids) == 0 {
		return nil, err
	}
	effects := machine.Effects{files.Remove{FS: a.Host.FS, Path: a.trustedKeyring(ids, "")}}
	if proc.Which(ctx, "apt-key") != "" { // only it knows the keys that came from elsewhere
		for _, id := range ids {
			effects = append(effects, machine.Run(proc.Tool("apt-key", "del", id)))
		}
	}
	return effects, nil
}
