package master

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/brine-project/brine/internal/doctor"
	"github.com/brine-project/brine/internal/pki"
)

const keysSubject = "minions' keys"

func (e exam) minionKeys() {
	keys, ids := pki.Registry{Dir: e.Opts.Text("pki_dir")}, map[pki.State][]string{}
	for _, state := range pki.States() {
		var err error
		if ids[state], err = keys.List(state); err != nil && !errors.Is(err, fs.ErrNotExist) {
			e.Note(doctor.Failed, keysSubject, "give "+keys.Dir+" to the daemon's user, and run this as that user or as root", "%v", err)
			return
		}
	}
	var damaged []string
	for _, id := range ids[pki.Accepted] {
		text, err := keys.Read(pki.Accepted, id)
		if err == nil {
			_, err = pki.ParsePublic(text)
		}
		if err != nil {
			damaged = append(damaged, id)
		}
	}
	e.Pass(keysSubject, "accepted: %d, rejected: %d", len(ids[pki.Accepted]), len(ids[pki.Rejected]))
	e.noteKeys(doctor.Failed, damaged, "accepted, and unreadable or not a key",
		"give the file to the daemon's user; or run 'salt-key -d ID', restart that minion, and accept it again")
	e.noteKeys(doctor.Warned, ids[pki.Pending], "waiting to be accepted",
		"compare 'salt-key -f ID' with 'brine-minion doctor' on that host, and run 'salt-key -a ID'")
	e.noteKeys(doctor.Warned, ids[pki.Denied], "denied, as the id already has another key",
		"give one of two hosts another id; for a host that was rebuilt, run 'salt-key -d ID', restart its minion, and accept it again")
}

func (e exam) noteKeys(verdict doctor.Verdict, ids []string, what, cure string) {
	e.noteIDs(verdict, keysSubject, atMost(ids), what, cure)
}

func (e exam) noteIDs(verdict doctor.Verdict, subject string, ids []string, what, cure string) {
	if len(ids) > 0 {
		e.Note(verdict, subject, cure, "%s: %s", what, strings.Join(ids, ", "))
	}
}

func atMost(items []string) []string {
	const most = 10
	if len(items) > most {
		return append(items[:most:most], fmt.Sprintf("and %d more", len(items)-most))
	}
	return items
}
