package audit

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
)

// This file is for salt-key, salt-run and the like, which work without the master and only tell it what they did.

const (
	// UserField says, in a salt/key event, who changed the key. Readers of the bus do not get it.
	UserField = "brine_user"
	// SSHTag is the tag of the events that tell of the start and the end of a job over SSH.
	SSHTag = "brine/ssh"
	// APITag is the tag by which salt-api tells of a refusal of its own. Readers of the bus do not get it.
	APITag = "brine/api/refused"
	// leftFile, in pki_dir, has a line of JSON for each record that was made while the master was down.
	leftFile = "audit_pending"
)

// OfEvent returns the record that a local program's event stands for, if any.
func OfEvent(tag string, data *value.Dict) (r Record, ok bool) {
	const via = "local access"
	if tag == pki.KeyEventTag {
		return Record{Kind: Key, User: data.Text(UserField), Via: via, Action: data.Text("act"), Target: data.Text("id"), Outcome: Succeeded}, true
	}
	if tag == APITag {
		return Record{Kind: API, User: data.Text("user"), Address: data.Text("address"), Action: data.Text("route"), Outcome: Refused, Detail: data.Text("reason")}, true
	}
	if tag == SSHTag {
		return Record{
			Kind: SSH, User: data.Text("user"), Via: via, Action: data.Text("fun"), Target: data.Text("tgt"),
			Arguments: data.Text("arguments"), JID: data.Text("jid"), Outcome: data.Text("outcome"), Detail: data.Text("detail"),
		}, true
	}
	kind, function, _ := strings.Cut(data.Text("fun"), ".")
	r = Record{Kind: kind, User: data.Text("user"), Via: via, Action: function, JID: data.Text("jid")}
	switch tag {
	case jobs.Kind(kind).Tag(r.JID) + "/new":
		given := bind.Args{Positional: value.Listed(data.Get("fun_args"))}
		if last := len(given.Positional) - 1; last >= 0 {
			if keywords, ok := given.Positional[last].(*value.Dict); ok {
				given = bind.Args{Positional: given.Positional[:last], Keywords: keywords}
			}
		}
		r.Outcome, r.Arguments = Started, Arguments(function, given)
	case jobs.Kind(kind).Tag(r.JID) + "/ret":
		r.Outcome = OutcomeOf(data.Get("success") == true)
	}
	return r, r.Outcome != ""
}

// OutcomeOf returns Succeeded or Failed.
func OutcomeOf(succeeded bool) string {
	if succeeded {
		return Succeeded
	}
	return Failed
}

// Leave keeps the record of an event that no master has heard, for the next that starts.
func Leave(pkiDir, tag string, data *value.Dict) error {
	r, ok := OfEvent(tag, data)
	if !ok {
		return nil
	}
	line, err := json.Marshal(r.bounded(time.Now()))
	if err != nil {
		return err
	}
	dir, err := os.OpenRoot(pkiDir) // root must not follow a link of the master's user
	if errors.Is(err, fs.ErrNotExist) {
		return nil // no master has ever run here
	}
	if err != nil {
		return err
	}
	defer dir.Close()
	file, err := dir.OpenFile(leftFile, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(append(line, '\n'))
	return errors.Join(err, file.Chmod(0o644), file.Close()) // for the master's user; the folder is private
}

// Collect writes the records that were left. It must not be called beside Run.
func (w *Writer) Collect(ctx context.Context, pkiDir string) error {
	path := filepath.Join(pkiDir, leftFile)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for line := range bytes.Lines(text) {
		r := Record{Time: time.Now(), Kind: Trail, Action: "collect", Outcome: Failed}
		if fault := json.Unmarshal(line, &r); fault != nil {
			r.Detail = "a record that was left cannot be read: " + fault.Error()
		}
		w.mu.Lock()
		w.queue(r, r.Time)
		w.mu.Unlock()
	}
	if err := errors.Join(err, w.Flush(ctx)); err != nil {
		return err
	}
	return os.Remove(path)
}
