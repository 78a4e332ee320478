// Package key is the wheel module that manages the keys of minions.
package key

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/keyring"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/target"
	"github.com/brine-project/brine/internal/value"
)

// New returns the module's functions.
func New() []*fn.Function {
	doc := fn.WheelDocs("key")
	return []*fn.Function{
		fn.ReadOnly("list", list, doc("List the keys in one state: accepted, unaccepted, rejected, denied or all.", "list match=pre")),
		fn.ReadOnly("list_all", listAll, doc("List all keys, by state.", "list_all")),
		fn.ReadOnly("name_match", nameMatch, doc("List the keys that match, by state.", "name_match 'web*'")),
		fn.ReadOnly("print", show, doc("Return the keys that match.", "print web1")),
		fn.ReadOnly("key_str", show, doc("The same as key.print.", "key_str web1")),
		fn.ReadOnly("master_key_str", showOwn, doc("Return the master's public key.", "master_key_str")),
		fn.ReadOnly("finger", finger, doc("Return the fingerprints of the keys that match.", "finger '*'")),
		fn.ReadOnly("finger_master", fingerOwn, doc("Return that of the master's public key.", "finger_master")),
		fn.Acting("accept", accept, doc("Accept the pending keys that match.", "accept web1")),
		fn.Acting("accept_dict", accept, doc("Accept keys that are listed by state.", "accept_dict '{minions_pre: [web1]}'")),
		fn.Acting("reject", reject, doc("Reject the pending keys that match.", "reject web1")),
		fn.Acting("reject_dict", reject, doc("Reject keys that are listed by state.", "reject_dict '{minions_pre: [web1]}'")),
		fn.Acting("delete", remove, doc("Delete the keys that match.", "delete web1")),
		fn.Acting("delete_dict", remove, doc("Delete keys that are listed by state.", "delete_dict '{minions: [web1]}'")),
		fn.Acting("gen", generate, doc("Make a pair of keys, and return it.", "gen")),
		fn.Acting("gen_accept", generateAccepted, doc("Make a pair, accept its public key and return it; or nothing, if the id has one.", "gen_accept web1")),
	}
}

// local stands in for the state of the master's own keys.
const local = "local"

type matchArgs struct {
	Match value.Value `arg:"match,required" doc:"Globs of ids; or a mapping of states to lists of ids."`
}

func (a matchArgs) takes(state pki.State, id string) bool {
	if byState, ok := a.Match.(*value.Dict); ok {
		return slices.Contains(target.IDs(byState.Get(string(state))), id)
	}
	return keyring.Matches(strings.Join(target.IDs(a.Match), ","), id)
}

func find(job *fn.Job, states []pki.State, a matchArgs) (keyring.Ring, []keyring.Group, error) {
	ring, err := keyring.Open(job.Opts())
	if err != nil {
		return ring, nil, err
	}
	groups, err := ring.Find(states, a.takes)
	return ring, groups, err
}

func byState(groups []keyring.Group, keepEmpty bool) *value.Dict {
	all := value.NewDict(len(groups))
	for _, g := range groups {
		if keepEmpty || len(g.IDs) > 0 {
			all.Set(string(g.State), value.Strings(g.IDs))
		}
	}
	return all
}

type stateArgs struct {
	State string `arg:"match,required" doc:"The state; its first letters are enough."`
}

func list(ctx context.Context, job *fn.Job, a stateArgs) (*value.Dict, error) {
	states, err := keyring.StatesNamed(a.State)
	if err != nil {
		return nil, err
	}
	if len(states) > 1 {
		return listAll(ctx, job, fn.NoArgs{})
	}
	_, groups, err := find(job, states, matchArgs{"*"})
	return byState(groups, true), err
}

func listAll(_ context.Context, job *fn.Job, _ fn.NoArgs) (*value.Dict, error) {
	_, groups, err := find(job, pki.States(), matchArgs{"*"})
	all := byState(groups, true)
	all.Set(local, value.NewList(pki.MasterPair+".pem", pki.MasterPair+".pub"))
	return all, err
}

func nameMatch(_ context.Context, job *fn.Job, a matchArgs) (*value.Dict, error) {
	_, groups, err := find(job, pki.States(), a)
	return byState(groups, false), err
}

// describe gives what detail makes of each key's text, by state and id.
func describe(job *fn.Job, a matchArgs, detail func(text string) (string, error)) (*value.Dict, error) {
	ring, groups, err := find(job, pki.States(), a)
	all := value.NewDict(0)
	for _, g := range groups {
		details := value.NewDict(len(g.IDs))
		for _, id := range g.IDs {
			text, err := ring.Registry().Read(g.State, id)
			if err == nil {
				text, err = detail(text)
			}
			if err != nil {
				return nil, fmt.Errorf("the key of %s: %w", id, err)
			}
			details.Set(id, text)
		}
		if details.Len() > 0 {
			all.Set(string(g.State), details)
		}
	}
	return all, err
}

func describeOwn(job *fn.Job, detail func(text string) (string, error)) (*value.Dict, error) {
	const name = pki.MasterPair + ".pub"
	data, err := os.ReadFile(filepath.Join(job.Opts().Text("pki_dir"), name))
	if err != nil {
		return nil, err
	}
	text, err := detail(string(data))
	return value.DictOf(local, value.DictOf(name, text)), err
}

func whole(text string) (string, error) { return text, nil }

func show(_ context.Context, job *fn.Job, a matchArgs) (*value.Dict, error) {
	return describe(job, a, whole)
}

func showOwn(_ context.Context, job *fn.Job, _ fn.NoArgs) (*value.Dict, error) {
	return describeOwn(job, whole)
}

type hashArgs struct {
	HashType string `arg:"hash_type" doc:"The digest; by default the master's hash_type."`
}

func (a hashArgs) fingerprint(job *fn.Job) func(string) (string, error) {
	return func(text string) (string, error) {
		return pki.Fingerprint(text, cmp.Or(a.HashType, job.Opts().Text("hash_type")))
	}
}

type fingerArgs struct {
	matchArgs
	hashArgs
}

func finger(_ context.Context, job *fn.Job, a fingerArgs) (*value.Dict, error) {
	all, err := describe(job, a.matchArgs, a.fingerprint(job))
	if err != nil || !a.takes(local, pki.MasterPair+".pub") {
		return all, err
	}
	own, err := describeOwn(job, a.fingerprint(job))
	all.Update(own)
	return all, err
}

func fingerOwn(_ context.Context, job *fn.Job, a hashArgs) (*value.Dict, error) {
	return describeOwn(job, a.fingerprint(job))
}
