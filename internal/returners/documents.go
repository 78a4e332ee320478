package returners

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/value"
)

// documents says where in Elasticsearch each record goes, and in what shape.
type documents struct {
	Ignored     []string `arg:"functions_blacklist"`
	Dated       bool     `arg:"index_date"`
	ReturnType  string   `arg:"doc_type" default:"default"`
	EventIndex  string   `arg:"master_event_index" default:"salt-master-event-cache"`
	EventType   string   `arg:"master_event_doc_type" default:"default"`
	JobIndex    string   `arg:"master_job_cache_index" default:"salt-master-job-cache"`
	JobType     string   `arg:"master_job_cache_doc_type" default:"default"`
	CountStates bool     `arg:"states_count"`
	OrderStates bool     `arg:"states_order_output"`
	JoinStates  bool     `arg:"states_single_index"`
}

// A document without a source is not to be sent.
type document struct {
	index, mappingType, id string
	source                 *value.Dict
}

func (o documents) documentOf(r Record) document {
	id, date := fmt.Sprintf("%.16x", r.Digest()), ""
	if o.Dated {
		date = r.At.Format("-2006.01.02")
	}
	switch r.Kind {
	case Event:
		return document{o.EventIndex + date, o.EventType, id, r.Data}
	case Job:
		return document{o.JobIndex, o.JobType, r.Data.Text("jid"), value.DictOf("jid", r.Data.Get("jid"), "load", r.Data)}
	}
	function, result := jobs.FunctionNames(r.Data), r.Data.Get("return")
	if result == nil || slices.Contains(o.Ignored, function) {
		return document{}
	}
	// A minion chooses the function's name, and must not reach another index with it.
	index, counts := fmt.Sprintf("salt-%.100s", regexp.MustCompile(`\W`).ReplaceAllString(strings.ToLower(function), "_")), value.NewDict(0)
	if slices.Contains([]string{"state.apply", "state.highstate", "state.sls"}, function) {
		states, ran := result.(*value.Dict)
		if o.JoinStates {
			index = "salt-state_apply"
		}
		if o.CountStates {
			counts = countStates(states)
		}
		if !ran {
			result = value.DictOf("return", result)
		} else if o.OrderStates {
			result, date = numbered(states), date+"-ordered"
		}
	}
	retcode := 1
	if r.Data.Has("retcode") {
		retcode = jobs.Retcode(r.Data)
	}
	return document{index + date, o.ReturnType, id, value.DictOf(
		"@timestamp", r.At.UTC().Format("2006-01-02T15:04:05.000000-07:00"), "success", retcode == 0, "retcode", retcode,
		"minion", r.Data.Get("id"), "fun", function, "jid", r.Data.Get("jid"), "counts", counts, "data", undotted(result),
	)}
}

func countStates(states *value.Dict) *value.Dict {
	failed := 0
	for _, key := range states.Names() {
		if states.Dict(key).Get("result") == false {
			failed++
		}
	}
	return value.DictOf("succeeded", states.Len()-failed, "failed", failed)
}

// numbered puts each state's place in the run before its key.
func numbered(states *value.Dict) *value.Dict {
	ordered, width := value.NewDict(states.Len()), len(fmt.Sprint(states.Len()))
	for _, key := range states.Names() {
		state, parts := states.Dict(key).Clone(), strings.Split(key, "_|-")
		state.Set("_func", parts[0]+"."+parts[len(parts)-1])
		ordered.Set(fmt.Sprintf("%0*.0f_|-%s", width, number(state.Get("__run_num__")), key), state)
	}
	return ordered
}

// undotted keeps Elasticsearch from reading a key as a path.
func undotted(v value.Value) value.Value {
	if items, listed := value.Sequence(v); listed {
		list := value.NewList()
		for _, item := range items {
			list.Append(undotted(item))
		}
		return list
	}
	mapping, ok := v.(*value.Dict)
	if !ok {
		return v
	}
	plain := value.NewDict(mapping.Len())
	for key, item := range mapping.All() {
		if name, _ := key.(string); strings.Contains(name, ".") {
			plain.Set("_orig_key", name)
			key = strings.ReplaceAll(name, ".", "_")
		}
		plain.Set(key, undotted(item))
	}
	return plain
}
