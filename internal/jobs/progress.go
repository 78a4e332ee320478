package jobs

import "github.com/brine-project/brine/internal/value"

// ProgressField in a job asks linked minions to say which state they are on.
const ProgressField = "brine_progress"

// ProgressTag is the tag of the events by which they do. Each has a Progress as its data.
func ProgressTag(jid, minion string) string { return OwnTagPrefix + jid + "/progress/" + minion }

// Progress is the state that a minion is on: the Number-th of Total.
type Progress struct {
	State, Function string
	Number, Total   int
}

// Fields returns p as it travels.
func (p Progress) Fields() *value.Dict {
	return value.DictOf("state", p.State, "function", p.Function, "number", p.Number, "total", p.Total)
}

// ProgressOf undoes Fields.
func ProgressOf(fields *value.Dict) Progress {
	number, _ := fields.Get("number").(int)
	total, _ := fields.Get("total").(int)
	return Progress{fields.Text("state"), fields.Text("function"), number, total}
}
