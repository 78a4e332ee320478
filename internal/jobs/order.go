package jobs

import (
	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/value"
)

// A Kind is a set of functions that run on a master.
type Kind string

// The kinds.
const (
	Runner Kind = "runner"
	Wheel  Kind = "wheel"
)

// Tag starts the tags of the events about one job of this kind.
func (k Kind) Tag(jid string) string {
	if k == Runner {
		return "salt/run/" + jid
	}
	return "salt/wheel/" + jid
}

// An Order is a job for the master itself.
type Order struct {
	Kind     Kind
	Function string
	Args     bind.Args
	User     string
	JID      string // "" for a new one
	// Metadata is kept with the job.
	Metadata *value.Dict
}

// A Result is how an Order ended.
type Result struct {
	JID string
	// Value is the function's result, or the text of Err.
	Value   value.Value
	Retcode int
	Err     error
	// Fields is the data of the event that announced it: fun, jid, user, fun_args, return and success.
	Fields *value.Dict
}
