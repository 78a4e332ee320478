// Package audit keeps the trail of who did what. Each record holds the hash of
// the one before, so that none can be changed or removed unnoticed.
package audit

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/store"
)

// The kinds of record.
const (
	Job    = "job"
	Runner = "runner"
	Wheel  = "wheel"
	SSH    = "ssh"
	Key    = "key"
	Login  = "login"
	// API is for a request that salt-api refuses without asking the master.
	API = "api"
	// Trail is for what happens to the trail itself.
	Trail = "trail"
)

// The outcomes.
const (
	Started   = "started"
	Succeeded = "succeeded"
	Failed    = "failed"
	Refused   = "refused"
)

// maxFieldSize keeps a file that is sent as an argument out of the trail.
const maxFieldSize = 2048

// A Record is one thing that was done, or refused.
type Record struct {
	Time      time.Time `json:"time"`
	Kind      string    `json:"kind"`
	User      string    `json:"user"`
	Via       string    `json:"via"` // how the user was proven
	Address   string    `json:"address"`
	Action    string    `json:"action"`
	Target    string    `json:"target"`
	Arguments string    `json:"arguments"`
	JID       string    `json:"jid"`
	Outcome   string    `json:"outcome"`
	Detail    string    `json:"detail"`
	Master    string    `json:"master"`
}

// bounded returns r with a time that the store can hold, and no field past maxFieldSize.
func (r Record) bounded(now time.Time) Record {
	r.Time = now.UTC().Truncate(time.Microsecond)
	for _, field := range []*string{&r.User, &r.Via, &r.Address, &r.Action, &r.Target, &r.Arguments, &r.JID, &r.Detail} {
		if len(*field) > maxFieldSize {
			*field = fmt.Sprintf("%s... (%d bytes)", strings.ToValidUTF8((*field)[:maxFieldSize], ""), len(*field))
		}
	}
	return r
}

// A Link is a Record in its place. Its JSON is the body of an entry, and is what is hashed.
type Link struct {
	Chain string `json:"chain"`
	Seq   int64  `json:"seq"`
	Record
	Previous string `json:"previous"`
}

func hashOf(body string) string {
	sum := sha256.Sum256([]byte(body))
	return hex.EncodeToString(sum[:])
}

// chained returns records as the entries that follow head.
func chained(head store.AuditEntry, records []Record) ([]store.AuditEntry, error) {
	entries := make([]store.AuditEntry, len(records))
	for i, r := range records {
		body, err := json.Marshal(Link{Chain: head.Chain, Seq: head.Seq + 1, Record: r, Previous: head.Hash})
		if err != nil {
			return nil, err
		}
		head = store.AuditEntry{Chain: head.Chain, Seq: head.Seq + 1, Time: r.Time, Body: string(body), Hash: hashOf(string(body))}
		entries[i] = head
	}
	return entries, nil
}

// Read returns what an entry says.
func Read(e store.AuditEntry) (l Link, err error) {
	if err := json.Unmarshal([]byte(e.Body), &l); err != nil {
		return l, fmt.Errorf("record %d cannot be read: %w", e.Seq, err)
	}
	return l, nil
}
