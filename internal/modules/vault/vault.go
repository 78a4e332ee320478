// Package vault is the execution module for secrets in HashiCorp Vault.
package vault

import (
	"context"
	"errors"
	"fmt"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/pillar"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/vault"
)

type module struct {
	client *vault.Client
	mask   func(secret string)
}

// New returns the module's functions. Each value that they read or write is handed to mask.
func New(client *vault.Client, mask func(secret string)) []*fn.Function {
	m, doc := module{client, mask}, fn.Docs("vault")
	return []*fn.Function{
		fn.ReadOnly("read_secret", m.read, doc("Return a secret, or one of its keys.", "read_secret secret/db password")),
		fn.ReadOnly("list_secrets", m.list, doc("Return the names in a folder, under keys.", "list_secrets secret/")),
		fn.Acting("write_secret", m.write, doc("Replace a secret with the given keys.", "write_secret secret/db user=app")),
		fn.Acting("write_raw", m.writeRaw, doc("Replace a secret with a mapping.", `write_raw secret/db '{"user": "app"}'`)),
		fn.Acting("delete_secret", m.delete, doc("Delete a secret, or its latest version.", "delete_secret secret/db")),
		fn.Acting("destroy_secret", m.destroy, doc("Remove versions of a secret for good.", "destroy_secret secret/db 1 2")),
	}
}

func (m module) learn(v value.Value) {
	for _, secret := range pillar.Secrets(value.DictOf("all", v), []string{"*"}) {
		m.mask(secret)
	}
}

type pathArg struct {
	Path string `arg:"path,required" doc:"The path in Vault, beginning with its mount."`
}

type defaultArg struct {
	Default bind.Given `arg:"default" doc:"What to return if it is missing or denied. Other failures are still errors."`
}

func (a defaultArg) or(what string, err error) (value.Value, error) {
	if a.Default.Set && (errors.Is(err, vault.ErrNotFound) || errors.Is(err, vault.ErrDenied)) {
		return a.Default.Value, nil
	}
	return nil, fmt.Errorf("cannot %s: %w", what, err)
}

type readArgs struct {
	pathArg
	Key      *string `arg:"key" doc:"The one key to return."`
	Metadata bool    `arg:"metadata" doc:"In version 2 of the KV engine, return data and metadata."`
	defaultArg
}

func (m module) read(ctx context.Context, _ *fn.Job, a readArgs) (value.Value, error) {
	secret, whole, err := m.client.Read(ctx, a.Path)
	if err == nil && a.Key != nil && !secret.Has(*a.Key) {
		err = fmt.Errorf("the key '%s' of %s in Vault: %w", *a.Key, a.Path, vault.ErrNotFound)
	}
	if err != nil {
		return a.or("read the secret", err)
	}
	if a.Key != nil {
		m.learn(secret.Get(*a.Key))
		return secret.Get(*a.Key), nil
	}
	if m.learn(secret); a.Metadata {
		return whole, nil
	}
	return secret, nil
}

type listArgs struct {
	pathArg
	defaultArg
}

func (m module) list(ctx context.Context, _ *fn.Job, a listArgs) (value.Value, error) {
	names, err := m.client.List(ctx, a.Path)
	if err != nil {
		return a.or("list secrets", err)
	}
	return names, nil
}

type writeArgs struct {
	pathArg
	Data *value.Dict `arg:"kwargs,extra" doc:"The secret's keys and values."`
}

func (m module) write(ctx context.Context, job *fn.Job, a writeArgs) (value.Value, error) {
	return m.writeRaw(ctx, job, writeRawArgs(a))
}

type writeRawArgs struct {
	pathArg
	Data *value.Dict `arg:"raw,required" doc:"The secret's keys and values."`
}

func (m module) writeRaw(ctx context.Context, _ *fn.Job, a writeRawArgs) (value.Value, error) {
	m.learn(a.Data.Clone())
	answer, err := m.client.Write(ctx, a.Path, a.Data)
	if answer == nil {
		return err == nil, err
	}
	return answer, nil
}

func (m module) delete(ctx context.Context, _ *fn.Job, a pathArg) (bool, error) {
	err := m.client.Delete(ctx, a.Path)
	return err == nil, err
}

type destroyArgs struct {
	pathArg
	Versions []value.Value `arg:"args,rest" doc:"The versions' numbers."`
}

func (m module) destroy(ctx context.Context, _ *fn.Job, a destroyArgs) (bool, error) {
	err := m.client.Destroy(ctx, a.Path, a.Versions)
	return err == nil, err
}
