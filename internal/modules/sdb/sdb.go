// Package sdb is the execution module that reads and writes sdb:// values.
package sdb

import (
	"context"
	"fmt"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/sdb"
	"github.com/brine-project/brine/internal/value"
)

// New returns the module's functions.
func New() []*fn.Function {
	doc := fn.Docs("sdb")
	return []*fn.Function{
		fn.ReadOnly("get", get, doc("Return the value behind an sdb:// URI; anything else is returned as it is.", "get sdb://osenv/TOKEN")),
		fn.Acting("set", set, doc("Store a value, or return False if the URI has no profile.", "set sdb://osenv/TOKEN abc")),
		fn.Acting("get_or_set_hash", getOrSetHash, doc("Return a value, first storing a random one if there is none.", "get_or_set_hash sdb://osenv/TOKEN")),
	}
}

type uriArg struct {
	URI value.Value `arg:"uri,required" doc:"sdb://PROFILE/KEY"`
}

// find looks for the profile in the options, and only then in the pillar.
func (a uriArg) find(ctx context.Context, job *fn.Job) (sdb.Ref, bool, error) {
	if ref, ok := sdb.Find(a.URI, job.Opts()); ok || !sdb.IsURI(a.URI) {
		return ref.For(job), ok, nil
	}
	pillar, err := job.Pillar(ctx)
	ref, ok := sdb.Find(a.URI, pillar)
	return ref.For(job), ok, err
}

type getArgs struct {
	uriArg
	Strict bool `arg:"strict" doc:"Fail for what is not a URI with a known profile."`
}

func get(ctx context.Context, job *fn.Job, a getArgs) (value.Value, error) {
	ref, ok, err := a.find(ctx, job)
	switch {
	case ok:
		return ref.Get(ctx)
	case err == nil && a.Strict:
		return nil, fmt.Errorf("%s is not sdb://PROFILE/KEY with a profile from the options or the pillar", value.Repr(a.URI))
	}
	return a.URI, err
}

type setArgs struct {
	uriArg
	Value string `arg:"value,required" doc:"What to store."`
}

func set(ctx context.Context, job *fn.Job, a setArgs) (value.Value, error) {
	ref, ok, err := a.find(ctx, job)
	if !ok {
		return false, err
	}
	return ref.Set(ctx, a.Value)
}

type getOrSetHashArgs struct {
	uriArg
	Length int    `arg:"length" default:"8" doc:"How many characters a new value has."`
	Chars  string `arg:"chars" default:"abcdefghijklmnopqrstuvwxyz0123456789!@#$%^&*(-_=+)" doc:"What it is drawn from."`
}

func getOrSetHash(ctx context.Context, job *fn.Job, a getOrSetHashArgs) (value.Value, error) {
	ref, ok, err := a.find(ctx, job)
	if !ok {
		return false, err
	}
	if old, err := ref.Get(ctx); err != nil || old != nil {
		return old, err
	}
	fresh, err := job.Call(ctx, "random.get_str", bind.Positional(a.Length, a.Chars))
	if err != nil {
		return nil, err
	}
	_, err = ref.Set(ctx, value.Str(fresh))
	return fresh, err
}
