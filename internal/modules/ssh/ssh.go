// Package ssh is the execution module for OpenSSH's files of keys.
package ssh

import (
	"context"
	"errors"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/value"
)

type module struct{ host *machine.View }

// New returns the module's functions.
func New(host *machine.View) []*fn.Function {
	m := module{host}
	doc := fn.Docs("ssh")
	return []*fn.Function{
		fn.ReadOnly("auth_keys", m.listAuthorized, doc("Describe the keys that may log in as a user.", "auth_keys deploy")),
		fn.Acting("set_auth_key", m.authorize, doc("Let a key log in as a user.", "set_auth_key deploy AAAAC3Nz enc=ed25519")),
		fn.Acting("rm_auth_key", m.unauthorize, doc("Stop a key from logging in as a user.", "rm_auth_key deploy AAAAC3Nz")),
		fn.ReadOnly("get_known_host_entries", m.knownEntries, doc("Return a server's keys that are on file.", "get_known_host_entries root git.example.com")),
		fn.ReadOnly("check_known_host", m.checkKnown, doc("Say what ssh.set_known_host would do: add, update or exists.", "check_known_host root git.example.com")),
		fn.Acting("recv_known_host_entries", receiveEntries, doc("Ask a server for its keys.", "recv_known_host_entries git.example.com")),
		fn.Acting("set_known_host", m.setKnown, doc("Put a server's keys on file.", "set_known_host root git.example.com")),
		fn.Acting("rm_known_host", m.removeKnown, doc("Remove a server's keys.", "rm_known_host root git.example.com")),
	}
}

type serverArgs struct {
	User     string `arg:"user" doc:"Whose file it is; by default the machine's."`
	Hostname string `arg:"hostname,required" doc:"The server."`
}

type placeArgs struct {
	Config string `arg:"config" doc:"The file, if not the usual one."`
	Port   int    `arg:"port" doc:"The server's port, if not 22."`
}

type entriesArgs struct {
	serverArgs
	placeArgs
	Digest
}

func (m module) knownEntries(ctx context.Context, _ *fn.Job, a entriesArgs) (value.Value, error) {
	file, err := ReadKnownHosts(ctx, m.host, a.User, a.Config)
	if err != nil {
		return nil, err
	}
	return a.Describe(file.Keys(Server{a.Hostname, a.Port}))
}

type checkArgs struct {
	serverArgs
	Key         string `arg:"key" doc:"The key that it should have."`
	Fingerprint string `arg:"fingerprint" doc:"Or that key's fingerprint."`
	placeArgs
	Digest
}

func (m module) checkKnown(ctx context.Context, _ *fn.Job, a checkArgs) (string, error) {
	file, err := ReadKnownHosts(ctx, m.host, a.User, a.Config)
	if err != nil {
		return "", err
	}
	verdict := "add"
	for _, k := range file.Keys(Server{a.Hostname, a.Port}) {
		if verdict = "update"; a.Key+a.Fingerprint == "" || k.Data == a.Key || a.matches(k, a.Fingerprint) {
			return "exists", nil
		}
	}
	return verdict, nil
}

type receiveArgs struct {
	Hostname string `arg:"hostname,required" doc:"The server."`
	Enc      string `arg:"enc" doc:"Ask for this type of key alone."`
	Port     int    `arg:"port" doc:"The server's port, if not 22."`
	Hash     bool   `arg:"hash_known_hosts" default:"true" doc:"Hide the server's name."`
	Timeout  int    `arg:"timeout" default:"5" doc:"Seconds to wait."`
	Digest
}

func receiveEntries(ctx context.Context, _ *fn.Job, a receiveArgs) (value.Value, error) {
	keys, err := Wish{Enc: a.Enc, Hash: a.Hash, Timeout: a.Timeout}.Fetch(ctx, Server{a.Hostname, a.Port})
	if err != nil && !errors.Is(err, errSilent) {
		return nil, err
	}
	return a.Describe(keys)
}

type setArgs struct {
	serverArgs
	Wish
}

func (m module) setKnown(ctx context.Context, _ *fn.Job, a setArgs) (*value.Dict, error) {
	file, err := ReadKnownHosts(ctx, m.host, a.User, a.Config)
	if err != nil {
		return nil, err
	}
	server := Server{a.Hostname, a.Port}
	known := file.Keys(server)
	ok, keys, err := a.Satisfied(ctx, server, known)
	if ok || err != nil {
		texts := value.NewList()
		for _, k := range known {
			texts.Append(k.Data)
		}
		return value.DictOf("status", "exists", "keys", texts), err
	}
	if keys == nil {
		if keys, err = a.Fetch(ctx, server); err != nil {
			return nil, err
		}
	}
	result, err := a.Changes(known, keys)
	if err != nil {
		return nil, err
	}
	result.Set("status", "updated")
	return result, file.Record(server, keys).Apply(ctx)
}

// Changes describes a server's keys before and after.
func (f Digest) Changes(before, after []HostKey) (*value.Dict, error) {
	old, err := f.Describe(before)
	now, nowErr := f.Describe(after)
	return value.DictOf("old", old, "new", now), errors.Join(err, nowErr)
}

type removeArgs struct {
	serverArgs
	placeArgs
}

func (m module) removeKnown(ctx context.Context, _ *fn.Job, a removeArgs) (*value.Dict, error) {
	file, err := ReadKnownHosts(ctx, m.host, a.User, a.Config)
	if err != nil {
		return nil, err
	}
	return value.DictOf("status", "removed", "comment", a.Hostname+" is not in "+file.Path), file.Remove(Server{a.Hostname, a.Port}).Apply(ctx)
}
