package nornir

import (
	"github.com/brine-project/brine/internal/value"
)

// Shape says how results are returned.
type Shape struct {
	// Details is nil for the function's own choice, which the function fills in.
	Details *bool `arg:"add_details,keyword" doc:"Give each result with changed, diff, failed, exception and the retries."`
	ByHost  bool  `arg:"to_dict,keyword" default:"true" doc:"Return a mapping by host and task, not a list."`
	Table
}

// Of shapes the results of a run.
func (s Shape) Of(visits []*Visit) value.Value {
	details := orZero(s.Details)
	switch {
	case s.Wanted():
		return s.Table.Of(Rows(visits, true))
	case !s.ByHost:
		return value.From(Rows(visits, details))
	}
	byHost := value.NewDict(len(visits))
	for _, v := range visits {
		if len(v.Results) > 0 {
			byHost.Set(v.Host.Name(), v.byTask(details))
		}
	}
	return byHost
}

func (v *Visit) byTask(details bool) *value.Dict {
	byTask := value.NewDict(len(v.Results))
	for _, r := range v.Results {
		if !details {
			byTask.Set(r.Name, r.shown())
			continue
		}
		row := v.Details(r)
		row.Delete("name")
		row.Delete("host")
		byTask.Set(r.Name, row)
	}
	return byTask
}

// Rows lists all results, each with its host and name.
func Rows(visits []*Visit, details bool) []*value.Dict {
	var rows []*value.Dict
	for _, v := range visits {
		for _, r := range v.Results {
			if details {
				rows = append(rows, v.Details(r))
			} else {
				rows = append(rows, value.DictOf("host", v.Host.Name(), "name", r.Name, "result", r.shown()))
			}
		}
	}
	return rows
}

// Details returns all that is known of one of the visit's results.
func (v *Visit) Details(r Result) *value.Dict {
	var exception value.Value
	if r.Err != nil {
		exception = r.Err.Error()
	}
	row := value.DictOf("result", r.shown(), "changed", r.Changed, "diff", r.Diff, "failed", r.Err != nil, "exception", exception, "name", r.Name)
	row.Update(r.More)
	row.Update(value.DictOf("connection_retry", v.tries.Connect, "task_retry", v.tries.Task, "host", v.Host.Name()))
	return row
}

func (r Result) shown() value.Value {
	if r.Value == nil && r.Err != nil {
		return r.Err.Error()
	}
	return r.Value
}
